//! The punch rules, and corrections.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use rusqlite::Connection;

use super::{Actor, Desk, Direction, Flag, Method, Period, Person, PersonId, Punch};
use crate::attendance::{calendar, one_line};
use crate::store::{people, punches};

const MAX_REASON_CHARS: usize = 500;

/// What an operator gives with a punch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry<'a> {
    /// Places the punch by this time, also among earlier ones. None: now.
    pub at: Option<Timestamp>,
    /// None: out if a shift is running then, otherwise in.
    pub direction: Option<Direction>,
    pub reason: Option<&'a str>,
}

/// What to change in a punch. With neither, a flagged punch is confirmed as it is.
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
}

impl Desk {
    /// A person's own punch, at the kiosk or a reader.
    pub fn punch(&self, id: &PersonId, method: Method, now: Timestamp) -> Result<Punched> {
        self.record(id, method, Entry::default(), now)
    }

    /// An operator's punch for someone, under the same rules.
    pub fn enter_punch(&self, id: &PersonId, entry: Entry, now: Timestamp) -> Result<Punched> {
        self.record(id, Method::Operator, entry, now)
    }

    /// The person says that the punch they just made went the wrong way.
    pub fn reverse_punch(&self, number: i64, now: Timestamp) -> Result<Punched> {
        self.store.write(|db| {
            let old = self.counting_punch(number)?;
            let (turned, clock_jump) = (old.direction.opposite(), old.clock_jump);
            let new = Punch { clock_jump, ..self.successor(&old, old.at, turned)? };
            let punch = self.replace(db, old, new, "the person said that it went the wrong way")?;
            self.answer(db, punch, false, now)
        })
    }

    /// Voids a punch, which is kept, and records its corrected form.
    pub fn correct_punch(&self, number: i64, change: Correction, reason: &str) -> Result<Punch> {
        let reason = one_line(reason, "reason", MAX_REASON_CHARS)?;
        self.counting_punch(number)?;
        self.store.write(|db| {
            let old = self.counting_punch(number)?;
            let new = self.successor(&old, change.at.unwrap_or(old.at), change.direction.unwrap_or(old.direction))?;
            self.replace(db, old, new, &reason)
        })
    }

    /// Stops a punch from counting. It is kept.
    pub fn void_punch(&self, number: i64, reason: &str) -> Result<Punch> {
        let reason = one_line(reason, "reason", MAX_REASON_CHARS)?;
        self.counting_punch(number)?;
        self.store.write(|db| {
            let mut punch = self.counting_punch(number)?;
            punches::void(db, &mut punch, &reason, self.settings.longest_shift())?;
            self.log("void punch", Some(&punch.person), &format!("{}: {reason}", self.describe(&punch)))?;
            Ok(punch)
        })
    }

    /// The punch with this number, unless it has been voided.
    pub fn counting_punch(&self, number: i64) -> Result<Punch> {
        let punch = self.store.read(|db| punches::find(db, number))?;
        let punch = punch.with_context(|| format!("there is no punch {number}"))?;
        ensure!(punch.void_reason.is_none(), "punch {number} has already been corrected or voided");
        Ok(punch)
    }

    /// The person's next counting punch.
    pub fn punch_after(&self, punch: &Punch) -> Result<Option<Punch>> {
        self.store.read(|db| punches::after(db, &punch.person, punch.place))
    }

    /// Whether anyone has punched here outside a script. An operator's punches do not count.
    pub fn has_live_punches(&self) -> Result<bool> {
        self.store.read(punches::any_live)
    }

    fn record(&self, id: &PersonId, method: Method, entry: Entry, now: Timestamp) -> Result<Punched> {
        let reason = entry.reason.filter(|reason| !reason.trim().is_empty());
        let reason = reason.map(|reason| one_line(reason, "reason", MAX_REASON_CHARS)).transpose()?;
        // The last shifts of someone who has left may still need completing.
        let person = if entry.at.is_some() { self.person(id)? } else { self.active_person(id)? };
        self.store.write(|db| {
            let mut punch = self.draft(person.id, entry.at.unwrap_or(now), Direction::In, method)?;
            (punch.typed, punch.reason) = (entry.at.is_some(), reason);
            if !punch.typed {
                self.follow_clock(db, &mut punch)?;
            }
            punches::take_free_place(db, &mut punch)?;
            let before = punches::before(db, &punch.person, punch.place)?;
            let after = punches::after(db, &punch.person, punch.place)?;
            if let Some(repeated) = [&before, &after].into_iter().flatten().find(|other| {
                other.at.duration_since(punch.at).abs() < self.settings.double_punch_window()
                    && entry.direction.is_none_or(|direction| direction == other.direction)
            }) {
                return self.answer(db, repeated.clone(), true, punch.at);
            }
            let running = before.is_some_and(|before| before.runs_at(punch.at, self.settings.longest_shift()));
            punch.direction = entry.direction.unwrap_or(if running { Direction::Out } else { Direction::In });
            punches::add(db, &mut punch, self.settings.longest_shift())?;
            match method {
                Method::Hand | Method::Finger => people::mark_used(db, &punch.person)?,
                Method::Operator => {
                    let why = punch.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
                    self.log("punch", Some(&punch.person), &(self.describe(&punch) + &why))?;
                }
                Method::Pin => {}
            }
            let at = punch.at;
            self.answer(db, punch, false, at)
        })
    }

    /// Keeps a clocked punch after the person's last, and flags it, if the clock has gone back.
    fn follow_clock(&self, db: &Connection, punch: &mut Punch) -> Result<()> {
        let Some(ahead) = punches::last_clocked_from(db, &punch.person, punch.place, punch.scripted)? else {
            return Ok(());
        };
        if ahead.place - punch.place <= self.settings.longest_shift().as_millis() as i64 {
            punch.clock_jump = ahead.at > punch.at;
            punch.place = ahead.place + 1;
        } else {
            // One clock was wrong by more than a shift. Following a punch from next year would spoil every punch until
            // then, so this one goes by its own time, and only the first after the leap is flagged.
            punch.clock_jump = !punches::clocked_since(db, &punch.person, punch.place, ahead.number)?;
        }
        Ok(())
    }

    fn draft(&self, person: PersonId, at: Timestamp, direction: Direction, method: Method) -> Result<Punch> {
        let punch = Punch::new(self.store.kiosk_id()?, person, at, direction, method);
        Ok(Punch { scripted: self.actor == Actor::Script, ..punch })
    }

    fn successor(&self, old: &Punch, at: Timestamp, direction: Direction) -> Result<Punch> {
        let new = self.draft(old.person.clone(), at, direction, old.method)?;
        let (place, typed) = if new.at == old.at { (old.place, old.typed) } else { (new.place, true) };
        Ok(Punch { place, typed, scripted: new.scripted || old.scripted, replaces: Some(old.uid), ..new })
    }

    fn replace(&self, db: &Connection, mut old: Punch, mut new: Punch, reason: &str) -> Result<Punch> {
        punches::void(db, &mut old, reason, self.settings.longest_shift())?;
        if new.at != old.at {
            punches::take_free_place(db, &mut new)?;
        }
        new.reason = Some(reason.to_owned());
        punches::add(db, &mut new, self.settings.longest_shift())?;
        let detail = format!("{} became {}: {reason}", self.describe(&old), self.describe(&new));
        self.log("correct punch", Some(&new.person), &detail)?;
        Ok(new)
    }

    fn answer(&self, db: &Connection, punch: Punch, repeat: bool, now: Timestamp) -> Result<Punched> {
        let today = self.day_of(punch.at);
        let recent = Period::days(self.day_of(punch.at - self.settings.longest_shift()), today);
        let shifts = self.shifts(recent, Some(&punch.person), now)?;
        let todays = shifts.iter().filter(|row| row.shift.punches().any(|each| self.day_of(each.at) == today));
        let minutes_today = todays.filter_map(|row| match row.flags.contains(&Flag::Open) {
            true => Some(row.shift.minutes_until(now)),
            false => row.shift.minutes(),
        });
        let before =
            punches::before(db, &punch.person, punch.place)?.filter(|before| before.direction == Direction::In);
        let missed_out = before.filter(|_| punch.direction == Direction::In).map(|before| before.at);
        let (person, minutes_today) = (self.person(&punch.person)?, minutes_today.sum());
        Ok(Punched { person, punch, repeat, minutes_today, missed_out })
    }

    fn describe(&self, punch: &Punch) -> String {
        format!("{} at {}", punch.direction, calendar::local(punch.at, self.zone()))
    }
}
