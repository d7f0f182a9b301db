//! Recording and correcting punches.

use anyhow::{Context, Result, ensure};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::{Actor, Desk, Direction, Method, Person, PersonId, Punch, Verified};
use crate::attendance::clocking::{History, Rules, Ruling};
use crate::attendance::{Basis, Doubt, calendar, one_line};
use crate::store::{self, Db, Draft, Event, Fact, punches, site};

const MAX_REASON_CHARS: usize = 500;
/// How far round a punch its person's others are read: past both ends of its day, and to the end of the longest shift
/// that may start on it.
const LOOK_BACK: SignedDuration = SignedDuration::from_hours(27);
const LOOK_AHEAD: SignedDuration = SignedDuration::from_hours(27 + 72);

/// What an operator gives with a punch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry<'a> {
    /// Places the punch by this time, also among earlier ones. None: now.
    pub at: Option<Timestamp>,
    /// None: out if a shift is running then, otherwise in.
    pub direction: Option<Direction>,
    pub reason: Option<&'a str>,
}

/// What to change in a punch. With neither, a flagged punch is approved as it is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Correction {
    pub at: Option<Timestamp>,
    pub direction: Option<Direction>,
}

/// The answer to a punch. It is on disk by the time this exists.
#[derive(Clone, Debug)]
pub struct Punched {
    pub person: Person,
    pub punch: Punch,
    /// Nothing was recorded, because `punch` is within the double-punch window.
    pub repeat: bool,
    /// Of the shifts that start or end on the punch's day.
    pub minutes_today: i64,
    /// The in before this one, if it never got an out.
    pub missed_out: Option<Timestamp>,
}

impl Punched {
    /// Such as "Checked in at 08:57".
    pub fn words(&self, zone: &TimeZone) -> String {
        let checked = if self.repeat { "You already checked" } else { "Checked" };
        format!("{checked} {} at {}", self.punch.direction, zone.to_datetime(self.punch.at).strftime("%H:%M"))
    }

    /// Whether the store could not take it at once, so that it waits in the journal.
    pub fn is_waiting(&self) -> bool {
        self.punch.number == 0
    }
}

impl Desk {
    /// A person's own punch, by one means. Where the site asks for two, it is flagged for an operator to approve.
    pub fn punch(&self, id: &PersonId, method: Method, now: Timestamp) -> Result<Punched> {
        self.record(id, method, self.settings.require_pin.then_some(Doubt::OneFactor), Entry::default(), now)
    }

    /// The punch of someone who has given their PIN: after their hand or finger, or with [`Method::Pin`] alone.
    pub fn punch_with_pin(&self, verified: &Verified, method: Method, now: Timestamp) -> Result<Punched> {
        match method {
            Method::Hand | Method::Finger => self.record(verified.person(), method, None, Entry::default(), now),
            Method::Pin | Method::Operator => self.punch(verified.person(), Method::Pin, now),
        }
    }

    /// An operator's punch for someone, under the same rules.
    pub fn enter_punch(&self, id: &PersonId, entry: Entry, now: Timestamp) -> Result<Punched> {
        self.record(id, Method::Operator, None, entry, now)
    }

    /// The person, who has shown who they are, says that the punch they just made went the wrong way.
    pub fn reverse_punch(&self, punch: &Punch, now: Timestamp) -> Result<Punched> {
        self.record_soon(&punch.person, |db, person, waiting| {
            let history = self.history(db, waiting, &person.id, punch.at, true)?;
            let old = history.counting().find(|other| other.uid == punch.uid).cloned();
            let old = old.context("that punch has already been corrected or voided")?;
            let new = self.successor(&old, old.at, old.direction.opposite());
            let new = Punch { clock_jump: old.clock_jump, doubt: old.doubt, ..new };
            let (drafts, new) = self.replacement(&person, &old, new, "the person said that it went the wrong way");
            let history = history.without(&old).with(new.clone());
            Ok((drafts, self.answer(person, &history, new, false, now)))
        })
    }

    /// Voids a punch, which is kept, and records its corrected form.
    pub fn correct_punch(&self, number: i64, change: Correction, reason: &str) -> Result<Punch> {
        let reason = one_line(reason, "reason", MAX_REASON_CHARS)?;
        self.counting_punch(number)?;
        self.store.write(|db| {
            let old = self.counting_punch(number)?;
            let mut new = self.successor(&old, change.at.unwrap_or(old.at), change.direction.unwrap_or(old.direction));
            if new.at != old.at {
                self.history(db, &[], &old.person, new.at, true)?.without(&old).take_free_place(&mut new);
            }
            let (drafts, new) = self.replacement(&self.person(&old.person)?, &old, new, &reason);
            db.record_all(drafts)?;
            Ok(punches::stored(db, &new)?.unwrap_or(new))
        })
    }

    /// Stops a punch from counting. It is kept.
    pub fn void_punch(&self, number: i64, reason: &str) -> Result<Punch> {
        let reason = one_line(reason, "reason", MAX_REASON_CHARS)?;
        self.counting_punch(number)?;
        self.store.write(|db| {
            let punch = self.counting_punch(number)?;
            let person = &self.person(&punch.person)?;
            db.record(Draft::about(
                person,
                Event::Voided { punch: punch.uid, reason: reason.clone(), successor: None },
            ))?;
            db.log("void punch", Some(person.into()), &format!("{}: {reason}", self.describe(&punch)))?;
            Ok(Punch { void_reason: Some(reason), ..punch })
        })
    }

    /// The punch with this number, unless it has been voided.
    pub fn counting_punch(&self, number: i64) -> Result<Punch> {
        let punch = self.store.read(|db| punches::find(db, number))?;
        let punch = punch.with_context(|| format!("there is no punch {number}"))?;
        ensure!(punch.counts(), "punch {number} has already been corrected or voided");
        Ok(punch)
    }

    /// The person's next counting punch.
    pub fn punch_after(&self, punch: &Punch) -> Result<Option<Punch>> {
        self.store.read(|db| punches::after(db, punch))
    }

    /// Whether anyone has punched here outside a script. An operator's punches do not count.
    pub fn has_live_punches(&self) -> Result<bool> {
        self.store.read(punches::any_live)
    }

    /// How many punches wait for the store to take them.
    pub fn waiting_punches(&self) -> Result<usize> {
        Ok(self.store.waiting()?.iter().filter_map(Fact::punch).count())
    }

    fn record(
        &self,
        id: &PersonId,
        method: Method,
        doubt: Option<Doubt>,
        entry: Entry,
        now: Timestamp,
    ) -> Result<Punched> {
        let reason = entry.reason.filter(|reason| !reason.trim().is_empty());
        let reason = reason.map(|reason| one_line(reason, "reason", MAX_REASON_CHARS)).transpose()?;
        self.record_soon(id, |db, person, waiting| {
            // The last shifts of someone who has left may still need completing.
            ensure!(
                person.active || entry.at.is_some(),
                "{} ({id}) is deactivated; reactivate them first",
                person.name
            );
            let punch = Punch {
                basis: entry.direction.map_or(Basis::Inferred, |_| Basis::Stated),
                typed: entry.at.is_some(),
                reason: reason.clone(),
                doubt,
                ..self.draft(&person.id, entry.at.unwrap_or(now), entry.direction.unwrap_or(Direction::In), method)
            };
            let (at, history) = (punch.at, self.history(db, waiting, &person.id, punch.at, punch.typed)?);
            let punch = match history.rule(punch, self.rules()) {
                Ruling::Repeat(repeated) => return Ok((Vec::new(), self.answer(person, &history, repeated, true, at))),
                Ruling::Record(punch) => punch,
            };
            let service = matches!(method, Method::Hand | Method::Finger).then(|| site::service(db)).transpose()?;
            let mut drafts = vec![Draft::of_punch(&person, punch.clone(), service.map(|service| service.seconds))];
            if method == Method::Operator {
                let why = punch.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
                drafts.push(Draft::log("punch", Some((&person).into()), &(self.describe(&punch) + &why)));
            }
            Ok((drafts, self.answer(person, &history.with(punch.clone()), punch, false, at)))
        })
    }

    /// Records what `decide` returns without waiting for the store, and gives the punch its number if it has one.
    fn record_soon(
        &self,
        id: &PersonId,
        decide: impl Fn(&Db, Person, &[Fact]) -> Result<(Vec<Draft>, Punched)>,
    ) -> Result<Punched> {
        if !self.store.exists() {
            self.person(id)?;
        }
        let mut punched = self.store.record_soon(|db| {
            let waiting = self.store.waiting()?;
            decide(db, self.person(id)?, &waiting)
        })?;
        // The punch is safe, whatever this finds.
        if let Ok(Some(stored)) = self.store.read(|db| punches::stored(db, &punched.punch)) {
            punched.punch = stored;
        }
        Ok(punched)
    }

    /// A time that is `typed` is placed among its neighbours. One from the clock may have to follow any later punch.
    pub(super) fn history(
        &self,
        db: &Db,
        waiting: &[Fact],
        id: &PersonId,
        at: Timestamp,
        typed: bool,
    ) -> Result<History> {
        let span = at - LOOK_BACK..if typed { at + LOOK_AHEAD } else { Timestamp::MAX };
        Ok(History::new(store::with_waiting(punches::around(db, id, span)?, waiting, id)))
    }

    fn rules(&self) -> Rules {
        Rules { double_punch_window: self.settings.double_punch_window(), longest_shift: self.settings.longest_shift() }
    }

    fn draft(&self, person: &PersonId, at: Timestamp, direction: Direction, method: Method) -> Punch {
        let punch = Punch::new(person.clone(), at, direction, method, self.settings.longest_shift_hours);
        Punch { scripted: self.actor == Actor::Script, ..punch }
    }

    fn successor(&self, old: &Punch, at: Timestamp, direction: Direction) -> Punch {
        let new = self.draft(&old.person, at, direction, old.method);
        let (place, typed) = if new.at == old.at { (old.place, old.typed) } else { (new.place, true) };
        Punch {
            place,
            typed,
            basis: Basis::Stated,
            scripted: new.scripted || old.scripted,
            replaces: Some(old.uid),
            ..new
        }
    }

    fn replacement(&self, person: &Person, old: &Punch, new: Punch, reason: &str) -> (Vec<Draft>, Punch) {
        let new = Punch { reason: Some(reason.to_owned()), ..new };
        let detail = format!("{} became {}: {reason}", self.describe(old), self.describe(&new));
        let drafts = vec![
            Draft::about(person, Event::Voided { punch: old.uid, reason: reason.to_owned(), successor: Some(new.uid) }),
            Draft::of_punch(person, new.clone(), None),
            Draft::log("correct punch", Some(person.into()), &detail),
        ];
        (drafts, new)
    }

    fn answer(&self, person: Person, history: &History, punch: Punch, repeat: bool, now: Timestamp) -> Punched {
        let minutes_today = history.minutes_on(self.day_of(punch.at), self.zone(), now, self.rules());
        Punched { person, missed_out: history.missed_out(&punch), punch, repeat, minutes_today }
    }

    fn describe(&self, punch: &Punch) -> String {
        format!("{} at {}", punch.direction, calendar::local(punch.at, self.zone()))
    }
}
