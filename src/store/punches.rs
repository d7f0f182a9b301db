//! Punches. Adding or voiding one pairs its neighbours again, so the shifts are always those of the punches.

use std::ops::Range;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, Row, params};
use uuid::Uuid;

use super::{Seconds, rows, run, shifts};
use crate::attendance::{Direction, PersonId, Punch};

/// The columns that [`punch`] reads, for the table named `table`.
pub(super) fn columns(table: &str) -> String {
    COLUMNS.map(|column| format!("{table}.{column}")).join(", ")
}

#[rustfmt::skip]
pub(super) const COLUMNS: [&str; 14] = [
    "number", "uid", "kiosk", "person", "at", "place", "direction", "method",
    "typed", "scripted", "clock_jump", "reason", "replaces", "void_reason",
];

/// The punch whose columns start at `from`.
pub(super) fn punch(row: &Row, from: usize) -> rusqlite::Result<Punch> {
    Ok(Punch {
        number: row.get(from)?,
        uid: Uuid::from_bytes(row.get(from + 1)?),
        kiosk: Uuid::from_bytes(row.get(from + 2)?),
        person: row.get(from + 3)?,
        at: row.get::<_, Seconds>(from + 4)?.0,
        place: row.get(from + 5)?,
        direction: row.get(from + 6)?,
        method: row.get(from + 7)?,
        typed: row.get(from + 8)?,
        scripted: row.get(from + 9)?,
        clock_jump: row.get(from + 10)?,
        reason: row.get(from + 11)?,
        replaces: row.get::<_, Option<_>>(from + 12)?.map(Uuid::from_bytes),
        void_reason: row.get(from + 13)?,
    })
}

pub(super) fn select(db: &Connection, filter: &str, params: impl rusqlite::Params) -> Result<Vec<Punch>> {
    rows(db, &format!("SELECT {} FROM punches WHERE {filter}", COLUMNS.join(", ")), params, |row| punch(row, 0))
}

pub fn find(db: &Connection, number: i64) -> Result<Option<Punch>> {
    Ok(select(db, "number = ?", [number])?.pop())
}

/// The person's last counting punch before `place`.
pub fn before(db: &Connection, person: &PersonId, place: i64) -> Result<Option<Punch>> {
    let filter = "person = ? AND place < ? AND void_reason IS NULL ORDER BY place DESC LIMIT 1";
    Ok(select(db, filter, params![person, place])?.pop())
}

/// The person's first counting punch after `place`.
pub fn after(db: &Connection, person: &PersonId, place: i64) -> Result<Option<Punch>> {
    let filter = "person = ? AND place > ? AND void_reason IS NULL ORDER BY place LIMIT 1";
    Ok(select(db, filter, params![person, place])?.pop())
}

/// Of the person's counting punches at `place` or later that took their time from the same kind of clock, real or
/// scripted, the one recorded last.
pub fn last_clocked_from(db: &Connection, person: &PersonId, place: i64, scripted: bool) -> Result<Option<Punch>> {
    let filter = "person = ? AND place >= ? AND void_reason IS NULL AND NOT typed AND scripted = ?
                  ORDER BY +number DESC LIMIT 1";
    Ok(select(db, filter, params![person, place, scripted])?.pop())
}

/// Whether a clocked punch of the person's that lies before `place` was recorded after punch `number`.
pub fn clocked_since(db: &Connection, person: &PersonId, place: i64, number: i64) -> Result<bool> {
    let filter = "person = ? AND place < ? AND NOT typed ORDER BY place DESC LIMIT 1";
    Ok(select(db, filter, params![person, place])?.pop().is_some_and(|punch| punch.number > number))
}

/// Voided punches too, by time; one person's in their own order. With a `limit`, the last so many.
pub fn during(db: &Connection, span: &Range<Timestamp>, person: Option<&PersonId>, limit: u32) -> Result<Vec<Punch>> {
    let filter = match person {
        Some(_) => "person = ?3 AND +at >= ?1 AND +at < ?2 ORDER BY place DESC, number DESC LIMIT ?4",
        None => "at >= ?1 AND at < ?2 ORDER BY at DESC, number DESC LIMIT ?4",
    };
    let mut punches = select(db, filter, params![Seconds(span.start), Seconds(span.end), person, limit])?;
    punches.reverse();
    Ok(punches)
}

pub fn count(db: &Connection, person: &PersonId) -> Result<u32> {
    Ok(db.query_one("SELECT count(*) FROM punches WHERE person = ?", [person], |row| row.get(0))?)
}

/// Whether anyone has punched at a kiosk outside a script.
pub fn any_live(db: &Connection) -> Result<bool> {
    Ok(!select(db, "NOT scripted AND method != 'operator' LIMIT 1", [])?.is_empty())
}

/// Puts `punch` after the person's others of the same second.
pub fn take_free_place(db: &Connection, punch: &mut Punch) -> Result<()> {
    let next_second = (punch.place.div_euclid(1000) + 1) * 1000;
    if let Some(last) = before(db, &punch.person, next_second)? {
        punch.place = punch.place.max(last.place + 1);
    }
    Ok(())
}

/// Records `punch`, whose place no other counting punch of the person has, and gives it its number.
pub fn add(db: &Connection, punch: &mut Punch, longest_shift: SignedDuration) -> Result<()> {
    insert(db, punch)?;
    pair_around(db, punch, longest_shift)
}

/// Stops `punch` from counting, and keeps it.
pub fn void(db: &Connection, punch: &mut Punch, reason: &str, longest_shift: SignedDuration) -> Result<()> {
    run(db, "UPDATE punches SET void_reason = ? WHERE number = ?", params![reason, punch.number])?;
    punch.void_reason = Some(reason.to_owned());
    pair_around(db, punch, longest_shift)
}

/// Records `punch` and leaves pairing it to the caller.
pub fn insert(db: &Connection, punch: &mut Punch) -> Result<()> {
    let values = params![
        punch.uid.as_bytes(),
        punch.kiosk.as_bytes(),
        punch.person,
        Seconds(punch.at),
        punch.place,
        punch.direction.as_str(),
        punch.method.as_str(),
        punch.typed,
        punch.scripted,
        punch.clock_jump,
        punch.reason,
        punch.replaces.map(Uuid::into_bytes),
        punch.void_reason,
    ];
    run(db, "INSERT INTO punches VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)?;
    punch.number = db.last_insert_rowid();
    Ok(())
}

/// An in pairs only with the out right after it, so a change reaches no further than an in before and an out after.
fn pair_around(db: &Connection, punch: &Punch, longest_shift: SignedDuration) -> Result<()> {
    let opening = before(db, &punch.person, punch.place)?.filter(|other| other.direction == Direction::In);
    let closing = after(db, &punch.person, punch.place)?.filter(|other| other.direction == Direction::Out);
    let touched: Vec<Punch> = opening.into_iter().chain([punch.clone()]).chain(closing).collect();
    touched.iter().try_for_each(|punch| shifts::remove_started_by(db, punch))?;
    let counting = touched.into_iter().filter(|punch| punch.void_reason.is_none());
    crate::attendance::pair(counting, longest_shift).iter().try_for_each(|shift| shifts::insert(db, shift))
}
