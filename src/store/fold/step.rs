//! Adds a few facts to a store, and folds again only what they touch.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use rusqlite::{Connection, params};
use uuid::Uuid;

use super::person::{self, Use};
use super::rows::{AUDIT, PEOPLE, PUNCHES, SHIFTS, SITE, Sink, TEMPLATES, TOMBSTONES, USES};
use super::{put_entry, put_punch, put_shift, put_site};
use crate::attendance::{Direction, PersonId, Punch, pair};
use crate::store::facts::check::CheckKey;
use crate::store::facts::door::{Door, Residue};
use crate::store::facts::table::{self, Stored};
use crate::store::facts::{Event, Fact, Tombstone};
use crate::store::sql::{Seconds, first, rows, run};
use crate::store::{punches, tombstones};

/// Facts being added. The derived tables are right again after [`Step::finish`].
pub struct Step<'a> {
    sql: &'a Connection,
    door: &'a mut Door,
    key: Option<&'a CheckKey>,
    site: bool,
    people: BTreeSet<PersonId>,
    voids: BTreeSet<PersonId>,
    erases: bool,
}

impl<'a> Step<'a> {
    pub fn new(sql: &'a Connection, door: &'a mut Door, key: Option<&'a CheckKey>) -> Step<'a> {
        Step { sql, door, key, site: false, people: BTreeSet::new(), voids: BTreeSet::new(), erases: false }
    }

    /// Adds a fact that this door makes now. One that is not `vouched` gets no tag.
    pub fn make(&mut self, fact: Fact, now_ms: i64, secret: Option<&[u8]>, vouched: bool) -> Result<()> {
        let fact = self.door.sign(fact, now_ms);
        self.add(fact, secret, vouched)
    }

    /// Adds a fact that the store does not hold, or what tombstones leave of it.
    pub fn add(&mut self, fact: Fact, secret: Option<&[u8]>, vouched: bool) -> Result<()> {
        let marks = [Some(Tombstone::Text(fact.uid)), fact.subject.as_ref().map(|it| Tombstone::person(it.uid))];
        let mut buried = HashSet::new();
        for mark in marks.into_iter().flatten() {
            buried.extend(tombstones::holds(self.sql, mark)?.then_some(mark));
        }
        let Some(fact) = fact.remains(|mark| buried.contains(&mark)) else { return Ok(()) };
        (self.door.fact, self.door.stamp) = (self.door.fact + 1, self.door.stamp.max(fact.stamp));
        let ordinal = self.door.ordinals(&fact).map(|last| {
            *last += 1;
            *last
        });
        let stored = Stored::new(self.door.fact, ordinal, fact, self.key.filter(|_| vouched));
        secret.map_or(Ok(()), |secret| table::add_secret(self.sql, stored.number, secret))?;
        self.insert(&stored)
    }

    /// Gives a fact that is here the secret that it lacks, which the fold then keeps or drops.
    pub fn complete(&mut self, fact: &Fact, secret: &[u8]) -> Result<()> {
        if let Some(number) = table::number_of(self.sql, fact.uid)? {
            table::add_secret(self.sql, number, secret)?;
            self.touch(fact);
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        if self.erases {
            self.erase()?;
        }
        let (sink, mut unwanted) = (Sink::writing(self.sql), Vec::new());
        self.voids.iter().try_for_each(|id| self.refold_voids(id))?;
        if self.site {
            run(self.sql, "DELETE FROM site", [])?;
            unwanted = put_site(self.sql, &mut sink.open(&SITE)?)?;
        }
        for id in &self.people {
            let templates = || {
                let query = "SELECT id, since FROM templates WHERE person = ? ORDER BY since";
                rows::<(Uuid, i64)>(self.sql, query, [id], |row| row.try_into())
            };
            let before = templates()?;
            run(self.sql, "DELETE FROM people WHERE id = ?", [id])?;
            run(self.sql, "DELETE FROM templates WHERE person = ?", [id])?;
            unwanted.extend(person::put(self.sql, id, &mut sink.open(&PEOPLE)?, &mut sink.open(&TEMPLATES)?)?);
            let after = templates()?;
            if before != after {
                self.door.templates = self.door.fact;
            }
            // A kiosk follows tombstones. A record that went without one makes it read all again.
            for (record, _) in before.into_iter().filter(|(record, _)| after.iter().all(|(kept, _)| kept != record)) {
                if !tombstones::holds(self.sql, Tombstone::Record(record))? {
                    self.door.epoch = rand::random();
                }
            }
        }
        drop_secrets(self.sql, self.door, &unwanted)
    }

    fn insert(&mut self, stored: &Stored) -> Result<()> {
        let (fact, sink) = (&stored.fact, Sink::writing(self.sql));
        stored.insert(&mut *self.sql.prepare_cached(table::INSERT)?)?;
        self.door.tally.add(stored.digest);
        let Some(event) = fact.event() else {
            self.touch(fact);
            return Ok(());
        };
        if let Some((id, used)) = fact.person().zip(Use::of(fact, &event)) {
            self.note_use(id, used)?;
        }
        match event {
            Event::Punch(_) => self.insert_punch(stored)?,
            Event::Log { action, detail } => put_entry(stored, &action, &detail, &mut sink.open(&AUDIT)?)?,
            Event::Tombstone(mark) => {
                sink.open(&TOMBSTONES)?.put(params![stored.number, mark.to_bytes()], String::new)?;
                (self.erases, self.door.templates) = (self.erases || mark.erases(), stored.number);
                let query = "SELECT person FROM templates WHERE id = ?";
                self.people.extend(first(self.sql, query, [mark.record()], |row| row.get::<_, PersonId>(0))?);
            }
            _ => self.touch(fact),
        }
        Ok(())
    }

    fn touch(&mut self, fact: &Fact) {
        self.site |= fact.subject.is_none();
        self.people.extend(fact.person().cloned());
        self.voids.extend(fact.person().filter(|_| fact.kind == "voided").cloned());
    }

    fn insert_punch(&mut self, stored: &Stored) -> Result<()> {
        let Some(punch) = stored.fact.punch() else { return Ok(()) };
        let standing = table::standing(self.sql, Some(&punch.person))?;
        if standing.iter().all(|stored| stored.fact.kind != "added") {
            self.people.insert(punch.person.clone());
        }
        let void_reason = person::voids(standing.iter().map(|stored| &stored.fact)).remove(&punch.uid);
        let punch = Punch { number: stored.ordinal.unwrap_or(0), void_reason, ..punch };
        put_punch(&punch, stored.number, &mut Sink::writing(self.sql).open(&PUNCHES)?)?;
        self.pair_around(punch)
    }

    fn note_use(&self, id: &PersonId, used: Use) -> Result<()> {
        let last = first(self.sql, "SELECT stamp, at, service FROM uses WHERE person = ?", [id], |row| {
            Ok(Use { stamp: row.get(0)?, at: row.get::<_, Seconds>(1)?.0, service: row.get(2)? })
        })?;
        if last < Some(used) {
            run(self.sql, "DELETE FROM uses WHERE person = ?", [id])?;
            used.put(id, &mut Sink::writing(self.sql).open(&USES)?)?;
        }
        Ok(())
    }

    fn refold_voids(&self, id: &PersonId) -> Result<()> {
        let mut voids = person::voids(table::standing(self.sql, Some(id))?.iter().map(|stored| &stored.fact));
        for punch in punches::select(self.sql, "person = ?", [id])? {
            let void_reason = voids.remove(&punch.uid);
            if void_reason != punch.void_reason {
                run(
                    self.sql,
                    "UPDATE punches SET void_reason = ? WHERE number = ?",
                    params![void_reason, punch.number],
                )?;
                self.pair_around(Punch { void_reason, ..punch })?;
            }
        }
        Ok(())
    }

    /// An in pairs only with the out right after it, so a change reaches no further than an in before and an out after.
    fn pair_around(&self, punch: Punch) -> Result<()> {
        let opening = punches::before(self.sql, &punch)?.filter(|other| other.direction == Direction::In);
        let closing = punches::next_after(self.sql, &punch)?.filter(|other| other.direction == Direction::Out);
        let touched: Vec<Punch> = opening.into_iter().chain([punch]).chain(closing).collect();
        for punch in &touched {
            run(self.sql, "DELETE FROM shifts WHERE start = ? AND first = ?", [punch.place, punch.number])?;
        }
        let mut shifts = Sink::writing(self.sql).open(&SHIFTS)?;
        pair(touched.into_iter().filter(Punch::counts)).iter().try_for_each(|shift| put_shift(shift, &mut shifts))
    }

    /// Takes out all that tombstones name. No index leads there, so it reads every fact.
    fn erase(&mut self) -> Result<()> {
        let marks = tombstones::after(self.sql, 0)?;
        let is_buried = |mark| marks.contains(&mark);
        let mut numbers = Vec::new();
        let mut all = self.sql.prepare("SELECT number, uid, subject FROM facts")?;
        // A row that cannot be read is the doctor's to report, and no reason to keep the others.
        for fact in all.query_map([], |row| Ok(<(i64, Uuid, Option<Uuid>)>::try_from(row).ok()))? {
            numbers.extend(fact?.filter(|&(_, uid, subject)| Fact::is_touched(uid, subject, is_buried)).map(|it| it.0));
        }
        let mut people = BTreeSet::new();
        for number in numbers {
            let Some(stored) = table::get(self.sql, number)? else { continue };
            let remains = stored.fact.clone().remains(is_buried);
            if remains.as_ref() != Some(&stored.fact) {
                people.extend(stored.fact.person().cloned());
                self.remove(&stored)?;
                let key = self.key.filter(|_| stored.check(self.key) == Some(true));
                remains.map_or(Ok(()), |fact| self.insert(&Stored::new(number, stored.ordinal, fact, key)))?;
            }
        }
        for id in people {
            run(self.sql, "DELETE FROM uses WHERE person = ?", [&id])?;
            let facts = [table::standing(self.sql, Some(&id))?, table::punches_of(self.sql, &id)?].concat();
            let last = facts.iter().filter_map(|stored| Use::of(&stored.fact, &stored.fact.event()?)).max();
            last.map_or(Ok(()), |last| self.note_use(&id, last))?;
            self.voids.insert(id.clone());
            self.people.insert(id);
        }
        Ok(())
    }

    fn remove(&mut self, stored: &Stored) -> Result<()> {
        run(self.sql, "DELETE FROM facts WHERE number = ?", [stored.number])?;
        run(self.sql, "DELETE FROM secrets WHERE fact = ?", [stored.number])?;
        self.door.tally.remove(stored.digest);
        self.door.note_deletion(Residue::Anything);
        if stored.fact.is_log() {
            run(self.sql, "DELETE FROM audit WHERE number = ?", [stored.ordinal])?;
        } else if let Some(punch) = punches::select(self.sql, "number = ?", [stored.ordinal])?.pop() {
            run(self.sql, "DELETE FROM punches WHERE number = ?", [punch.number])?;
            self.pair_around(Punch { void_reason: Some(String::new()), ..punch })?;
        }
        Ok(())
    }
}

pub fn drop_secrets(sql: &Connection, door: &mut Door, facts: &[i64]) -> Result<()> {
    for fact in facts {
        run(sql, "DELETE FROM secrets WHERE fact = ?", [fact])?;
        door.note_deletion(Residue::Secrets);
    }
    Ok(())
}
