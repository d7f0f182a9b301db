//! Leaving, withdrawing consent and retention: the ways in which a person's templates end while their hours stay.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::{Actor, Desk, Person, PersonId};
use crate::attendance::counted;
use crate::store::templates::{self, Rows};
use crate::store::{Db, Draft, Event, Kind, people, site};

/// The most that one look at the clock counts for: a long weekend with the kiosk off. So a wrong clock, however wrong,
/// brings no destruction forward by more than this.
const LONGEST_STEP_SECONDS: i64 = 4 * DAY_SECONDS;
/// The service clock is read no more often, since each reading is kept for good.
const SHORTEST_STEP_SECONDS: i64 = DAY_SECONDS / 2;
const DAY_SECONDS: i64 = 24 * 3600;

/// Someone whose templates have gone unused for the retention time, by the calendar.
#[derive(Clone, Debug)]
pub struct Overdue {
    pub person: Person,
    pub last_used: Timestamp,
}

impl Desk {
    /// For someone who has left: they cannot punch, and their templates are destroyed. Their hours stay.
    pub fn deactivate(&self, id: &PersonId) -> Result<Person> {
        self.end_use(id, "deactivate", |_, _| Ok(Event::Deactivated))
    }

    /// Destroys the person's templates. They can go on with a PIN.
    pub fn withdraw_consent(&self, id: &PersonId) -> Result<Person> {
        self.end_use(id, "withdraw consent", |db, person| {
            let standing = people::consents(db, &person.id)?.into_iter().filter(|consent| consent.withdrawn.is_none());
            Ok(Event::Withdrew { consents: standing.map(|consent| consent.uid).collect() })
        })
    }

    fn end_use(&self, id: &PersonId, action: &str, why: impl FnOnce(&Db, &Person) -> Result<Event>) -> Result<Person> {
        let person = self.change_person(id, |db, person| {
            db.record(Draft::about(person, why(db, person)?))?;
            log_destruction(db, person, action, end_templates(db, person, None)?)
        })?;
        self.purge().map(|()| person)
    }

    /// Destroys the templates that have gone unused for the retention time, both by the calendar and by the time that
    /// calls to this have seen pass. The kiosk calls it at its start and every hour. Returns whose they were.
    pub fn run_retention(&self) -> Result<Vec<Overdue>> {
        if self.actor == Actor::Script || !self.store.exists() {
            return Ok(Vec::new());
        }
        self.store.write(|db| {
            let last = site::service(db)?;
            let step = last.read_at.map(|at| db.now().duration_since(at).as_secs());
            if step.is_some_and(|step| step.abs() < SHORTEST_STEP_SECONDS) {
                return Ok(());
            }
            let seconds = last.seconds + step.unwrap_or(0).clamp(-LONGEST_STEP_SECONDS, LONGEST_STEP_SECONDS);
            db.record(Draft::of_site(Event::Service { readings: last.readings + 1, seconds }))
        })?;
        self.expire(true)
    }

    /// Those due by the calendar alone, as after a long closure or under a wrong clock.
    pub fn overdue(&self) -> Result<Vec<Overdue>> {
        self.unused(false)
    }

    /// Destroys the templates of [`Desk::overdue`], for an operator who has checked the clock.
    pub fn expire_overdue(&self) -> Result<Vec<Overdue>> {
        self.expire(false)
    }

    fn expire(&self, witnessed: bool) -> Result<Vec<Overdue>> {
        if self.unused(witnessed)?.is_empty() {
            return Ok(Vec::new());
        }
        self.destroying(|db| {
            let due = self.unused(witnessed)?;
            for Overdue { person, .. } in &due {
                log_destruction(db, person, "retention", templates::destroy(db, Rows::Of(&person.id), None)?)?;
            }
            Ok(due)
        })
    }

    fn unused(&self, witnessed: bool) -> Result<Vec<Overdue>> {
        let seconds = i64::from(self.settings.retention_days) * DAY_SECONDS;
        let found = self.store.read(|db| {
            let service = witnessed.then(|| site::service(db)).transpose()?.map(|service| service.seconds - seconds);
            people::unused_since(db, db.now() - SignedDuration::from_secs(seconds), service)
        })?;
        found.into_iter().map(|(id, last_used)| Ok(Overdue { person: self.person(&id)?, last_used })).collect()
    }
}

/// Destroys a person's templates of one kind or of all, and any that a backup or another door may yet bring. Counts them.
pub(in crate::app) fn end_templates(db: &Db, person: &Person, kind: Option<Kind>) -> Result<usize> {
    let destroyed = templates::destroy(db, Rows::Of(&person.id), kind)?;
    db.record(Draft::about(person, Event::Revoked { kind })).map(|()| destroyed)
}

fn log_destruction(db: &Db, person: &Person, action: &str, destroyed: usize) -> Result<()> {
    db.log(action, Some(person.into()), &format!("{} destroyed", counted(destroyed as u64, "template", "templates")))
}
