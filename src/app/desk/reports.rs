//! What screens and reports read: who is in, punches, shifts and totals.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};

use super::{Desk, Direction, Period, PersonId, PunchRow, Shift, ShiftRow, Total};
use crate::attendance::{calendar, folded};
use crate::store::{Db, Fact, people, punches, shifts};

/// Someone who is in.
#[derive(Clone, Debug)]
pub struct Present {
    pub person: PersonId,
    pub name: String,
    pub since: Timestamp,
}

/// What one total covers, for each person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Grouping {
    Day,
    /// Monday to Sunday
    Week,
    /// The whole period
    Person,
}

/// Everyone's names, or just the one that is needed.
struct Names(HashMap<PersonId, String>);

impl Names {
    fn load(db: &Db, person: Option<&PersonId>) -> Result<Names> {
        Ok(Names(match person {
            Some(id) => people::find(db, id)?.into_iter().map(|person| (person.id, person.name)).collect(),
            None => people::names(db)?.into_iter().collect(),
        }))
    }

    fn of(&self, id: &PersonId) -> String {
        self.0.get(id).cloned().unwrap_or_default()
    }
}

impl Desk {
    /// Everyone whose last punch is an in, no longer ago than the longest shift; by name. Punches that wait count too.
    pub fn who_is_in(&self, now: Timestamp) -> Result<Vec<Present>> {
        let longest = self.settings.longest_shift();
        // Someone who came before the clock went back is in the building too.
        let (span, waiting) = (now - longest..now + longest, self.store.waiting()?);
        let open = self.store.read(|db| {
            let (mut open, unstored) =
                (shifts::open(db, &span)?, HashSet::<_>::from_iter(waiting.iter().filter_map(Fact::person)));
            open.retain(|(id, ..)| !unstored.contains(id));
            for person in unstored.into_iter().filter_map(|id| people::find(db, id).transpose()) {
                let person = person?;
                let history = self.history(db, &waiting, &person.id, now, false)?;
                let last = history.counting().next_back().filter(|last| last.direction == Direction::In);
                open.extend(last.filter(|last| span.contains(&last.at)).map(|last| (person.id, person.name, last.at)));
            }
            Ok(open)
        })?;
        let mut present: Vec<_> =
            open.into_iter().map(|(person, name, since)| Present { person, name, since }).collect();
        present.sort_by_cached_key(|present| folded(&present.name));
        Ok(present)
    }

    /// The last `limit` punches of the period, oldest first, with those that were voided.
    pub fn punches(&self, period: Period, person: Option<&PersonId>, limit: u32) -> Result<Vec<PunchRow>> {
        let (span, person) = (period.instants(self.zone())?, self.known(person)?);
        self.store.read(|db| {
            let names = Names::load(db, person.as_ref())?;
            let found = punches::during(db, &span, person.as_ref(), limit)?;
            Ok(found.into_iter().map(|punch| PunchRow { name: names.of(&punch.person), punch }).collect())
        })
    }

    /// Hands `visit` each shift that starts in the period, in order, without holding them all.
    pub fn each_shift(
        &self,
        period: Period,
        person: Option<&PersonId>,
        now: Timestamp,
        mut visit: impl FnMut(ShiftRow) -> Result<()>,
    ) -> Result<()> {
        let (span, person) = (period.instants(self.zone())?, self.known(person)?);
        self.store.read(|db| {
            let names = Names::load(db, person.as_ref())?;
            shifts::each(db, &span, person.as_ref(), |shift| visit(self.shift_row(shift, &names, now)?))
        })
    }

    /// The shifts that start in the period, in order.
    pub fn shifts(&self, period: Period, person: Option<&PersonId>, now: Timestamp) -> Result<Vec<ShiftRow>> {
        let mut rows = Vec::new();
        self.each_shift(period, person, now, |row| {
            rows.push(row);
            Ok(())
        })?;
        Ok(rows)
    }

    /// The latest shifts with a missing or flagged punch, newest first.
    pub fn shifts_needing_attention(&self, now: Timestamp, limit: u32) -> Result<Vec<ShiftRow>> {
        self.attention_in(Period::default(), None, now, limit)
    }

    /// As [`Desk::shifts_needing_attention`], for some days or one person.
    pub fn attention_in(
        &self,
        period: Period,
        person: Option<&PersonId>,
        now: Timestamp,
        limit: u32,
    ) -> Result<Vec<ShiftRow>> {
        let (span, person) = (period.instants(self.zone())?, self.known(person)?);
        self.store.read(|db| {
            let names = Names::load(db, person.as_ref())?;
            let found = shifts::unsettled(db, &span, person.as_ref(), now - self.settings.longest_shift(), limit)?;
            found.into_iter().map(|shift| self.shift_row(shift, &names, now)).collect()
        })
    }

    /// Each person's totals, by id and then by day. A shift counts wholly on the day it starts.
    pub fn totals(&self, period: Period, person: Option<&PersonId>, by: Grouping) -> Result<Vec<Total>> {
        let mut sums: HashMap<PersonId, Vec<Total>> = HashMap::new();
        self.each_length(period, person, |day, id, minutes| {
            let day = match by {
                Grouping::Day => Some(day),
                Grouping::Week => Some(calendar::monday(day)),
                Grouping::Person => None,
            };
            let own = match sums.get_mut(id) {
                Some(own) => own,
                None => sums.entry(PersonId::stored(id)).or_default(),
            };
            let index = own.binary_search_by_key(&day, |total| total.day).unwrap_or_else(|index| {
                let person = PersonId::stored(id);
                own.insert(index, Total { person, name: String::new(), day, minutes: 0, shifts: 0, unpaired: 0 });
                index
            });
            own[index].minutes += minutes.unwrap_or(0);
            own[index].shifts += 1;
            own[index].unpaired += u32::from(minutes.is_none());
        })?;
        let names = self.store.read(|db| Names::load(db, person))?;
        let mut sums: Vec<_> = sums.into_iter().collect();
        sums.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(sums.into_iter().flat_map(|(_, own)| own).map(|sum| Total { name: names.of(&sum.person), ..sum }).collect())
    }

    /// The minutes worked on each day, Monday first, of the week that holds `day`: one person's, or everyone's.
    pub fn week_minutes(&self, day: Date, person: Option<&PersonId>) -> Result<[(Date, i64); 7]> {
        let mut week = std::array::from_fn(|index| (calendar::monday(day).saturating_add((index as i8).days()), 0));
        self.each_length(Period::week_of(day), person, |day, _, minutes| {
            week[day.weekday().to_monday_zero_offset() as usize].1 += minutes.unwrap_or(0);
        })?;
        Ok(week)
    }

    fn each_length(
        &self,
        period: Period,
        person: Option<&PersonId>,
        mut visit: impl FnMut(Date, &str, Option<i64>),
    ) -> Result<()> {
        let (span, person) = (period.instants(self.zone())?, self.known(person)?);
        self.store.read(|db| match &person {
            None => shifts::each_length(db, &span, |start, id, minutes| visit(self.day_of(start), id, minutes)),
            Some(id) => shifts::each(db, &span, Some(id), |shift| {
                visit(self.day_of(shift.start()), id.as_str(), shift.minutes());
                Ok(())
            }),
        })
    }

    fn shift_row(&self, shift: Shift, names: &Names, now: Timestamp) -> Result<ShiftRow> {
        let open = shift.second.is_none()
            && shift.first.runs_at(now, self.settings.longest_shift())
            && self.punch_after(&shift.first)?.is_none();
        let name = names.of(&shift.first.person);
        Ok(ShiftRow::new(shift, name, open, self.zone()))
    }
}
