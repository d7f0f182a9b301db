//! Leaving, withdrawing consent, erasure and retention: every way in which a person's templates end.

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::Connection;

use super::{Actor, Desk, Person, PersonId};
use crate::app::vault;
use crate::attendance::counted;
use crate::store::{self, people, punches, templates};

/// The most that one look at the clock counts for: a long weekend with the kiosk off. So a wrong clock, however wrong,
/// brings no destruction forward by more than this.
const LONGEST_STEP_SECONDS: i64 = 4 * DAY_SECONDS;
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
        let id = &self.person(id)?.id;
        self.destroying(|db| {
            people::set_active(db, id, false)?;
            self.end_templates(db, id, "deactivate")
        })?;
        self.person(id)
    }

    /// Destroys the person's templates. They can go on with a PIN.
    pub fn withdraw_consent(&self, id: &PersonId) -> Result<Person> {
        let id = &self.person(id)?.id;
        self.destroying(|db| {
            people::withdraw_consents(db, id)?;
            self.end_templates(db, id, "withdraw consent")
        })?;
        self.person(id)
    }

    /// What to tell the operator before [`Desk::erase`].
    pub fn erasure_warning(&self, id: &PersonId) -> Result<String> {
        let Person { id, name, .. } = self.person(id)?;
        let punches = counted(self.store.read(|db| punches::count(db, &id))?.into(), "punch", "punches");
        Ok(format!(
            "Erasing {name} ({id}) also removes their recorded hours ({punches}), here and in the kiosk's backups. It \
             cannot be undone. If payroll or the law still needs the hours, export them first."
        ))
    }

    /// Removes the person and all about them from the store, its log and the kiosk's backups.
    pub fn erase(&self, id: &PersonId) -> Result<()> {
        let id = self.person(id)?.id;
        self.destroying(|db| {
            templates::retire_person(db, id.as_str())?;
            store::erase_person(db, id.as_str())?;
            self.log("erase", None, "")
        })
    }

    /// Destroys the templates that have gone unused for the retention time, both by the calendar and by the time that
    /// calls to this have seen pass. The kiosk calls it at its start and every hour. Returns whose they were.
    pub fn run_retention(&self) -> Result<Vec<Overdue>> {
        if self.actor == Actor::Script || !self.store.exists() {
            return Ok(Vec::new());
        }
        self.store.write(|db| people::advance_service(db, LONGEST_STEP_SECONDS))?;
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
            due.iter().try_for_each(|due| self.end_templates(db, &due.person.id, "retention"))?;
            Ok(due)
        })
    }

    fn unused(&self, witnessed: bool) -> Result<Vec<Overdue>> {
        let seconds = i64::from(self.settings.retention_days) * DAY_SECONDS;
        let found = self.store.read(|db| people::unused_for(db, seconds, witnessed))?;
        found.into_iter().map(|(id, last_used)| Ok(Overdue { person: self.person(&id)?, last_used })).collect()
    }

    fn end_templates(&self, db: &Connection, id: &PersonId, action: &str) -> Result<()> {
        let destroyed = templates::destroy(db, id.as_str(), None)? as u64;
        self.log(action, Some(id), &format!("{} destroyed", counted(destroyed, "template", "templates")))
    }

    /// A write after which the deleted bytes must go too.
    fn destroying<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let result = self.store.write(work)?;
        vault::purge(&self.home, &self.store)?;
        Ok(result)
    }
}
