//! Adds to one store the people and history that only another has, as restoring a backup needs.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use jiff::SignedDuration;
use rusqlite::types::Value;
use rusqlite::{Connection, Row, params, params_from_iter};
use serde::Serialize;

use super::punches::{self, COLUMNS};
use super::{people, pins, rows, run};
use crate::attendance::{PersonId, Punch, folded};

/// How much was added.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Merged {
    pub people: usize,
    pub punches: usize,
}

/// Copies into `db` what it lacks of `from`, apart from templates. Where both hold a thing, `db` keeps its own, but a
/// punch voided or a consent withdrawn in either stays so.
pub fn merge_history(db: &Connection, from: &Connection, longest_shift: SignedDuration) -> Result<Merged> {
    let people = merge_people(db, from)?;
    if pins::hash(db, None)?.is_none() {
        pins::set_hash(db, None, pins::hash(from, None)?.as_deref())?;
    }
    copy(from, "SELECT text FROM notices", db, "INSERT OR IGNORE INTO notices (text) VALUES (?)")?;
    copy(
        from,
        "SELECT uid, person, given_at, withdrawn_at, text FROM consents JOIN notices ON notice = number",
        db,
        "INSERT INTO consents (uid, person, given_at, withdrawn_at, notice)
         SELECT ?, ?, ?, ?, number FROM notices WHERE text = ?
         ON CONFLICT (uid) DO UPDATE SET withdrawn_at = coalesce(withdrawn_at, excluded.withdrawn_at)",
    )?;
    merge_log(db, from)?;
    Ok(Merged { people, punches: merge_punches(db, from, longest_shift)? })
}

fn merge_people(db: &Connection, from: &Connection) -> Result<usize> {
    let own: HashMap<_, _> = people::all(db)?.into_iter().map(|one| (one.id.as_str().to_lowercase(), one)).collect();
    for other in people::all(from)? {
        let Some(own) = own.get(&other.id.as_str().to_lowercase()) else { continue };
        ensure!(
            own.uid == other.uid || (own.id == other.id && folded(&own.name) == folded(&other.name)),
            "{} is {} here, but {} is {} in the backup; rename or erase the person here first",
            own.id,
            own.name,
            other.id,
            other.name
        );
    }
    // Time unused carries over from one store's service clock to the other's.
    copy(
        from,
        "SELECT id, uid, name, active, pin, added_at, used_at, service - used_service FROM people, desk",
        db,
        "INSERT OR IGNORE INTO people SELECT ?, ?, ?, ?, ?, ?, ?, service - ? FROM desk",
    )
}

fn merge_log(db: &Connection, from: &Connection) -> Result<()> {
    let own: HashSet<[u8; 16]> = rows(db, "SELECT uid FROM audit", [], |row| row.get(0))?.into_iter().collect();
    let sql = "SELECT uid, at, actor, action, person, detail FROM audit ORDER BY number";
    type Entry = ([u8; 16], i64, String, String, Option<PersonId>, String);
    for (uid, at, actor, action, person, detail) in rows::<Entry>(from, sql, [], |row| row.try_into())? {
        if !own.contains(&uid) {
            let values = params![uid, at, actor, action, person, detail];
            run(db, "INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)?;
        }
    }
    Ok(())
}

fn merge_punches(db: &Connection, from: &Connection, longest_shift: SignedDuration) -> Result<usize> {
    let all = format!("SELECT {} FROM punches ORDER BY number", COLUMNS.join(", "));
    // Punches salvaged from a damaged file come without their shifts.
    let paired: bool = from.query_one("SELECT EXISTS (SELECT 1 FROM shifts)", [], |row| row.get(0))?;
    if paired && punches::select(db, "true LIMIT 1", [])?.is_empty() {
        // On a new machine, punches keep their numbers and shifts the pairing they had.
        copy(from, "SELECT * FROM shifts", db, "INSERT INTO shifts VALUES (?, ?, ?, ?, ?, ?)")?;
        return copy(from, &all, db, &format!("INSERT INTO punches VALUES ({})", COLUMNS.map(|_| "?").join(", ")));
    }
    let mut added = 0;
    for number in differing(db, from)? {
        let Some(mut other) = punches::find(from, number)? else { continue };
        match (twin(db, &other)?, &other.void_reason) {
            (Some(mut own), Some(reason)) if own.void_reason.is_none() => {
                punches::void(db, &mut own, reason, longest_shift)?;
            }
            (Some(_), _) => {}
            (None, _) => {
                punches::take_free_place(db, &mut other)?;
                punches::add(db, &mut other, longest_shift)?;
                added += 1;
            }
        }
    }
    Ok(added)
}

/// The numbers of the punches in `from` that `db` may lack or not have voided. A backup shares nearly all its punches
/// and their numbers with the store, so one pass over both spares a search for each.
fn differing(db: &Connection, from: &Connection) -> Result<Vec<i64>> {
    const SQL: &str = "SELECT number, uid, void_reason IS NOT NULL FROM punches ORDER BY number";
    let brief = |row: &Row| <(i64, [u8; 16], bool)>::try_from(row);
    let (mut own, mut others) = (db.prepare(SQL)?, from.prepare(SQL)?);
    let mut own = own.query_map([], brief)?;
    let (mut next, mut numbers) = (own.next().transpose()?, Vec::new());
    for other in others.query_map([], brief)? {
        let (number, uid, voided) = other?;
        while next.is_some_and(|(own_number, ..)| own_number < number) {
            next = own.next().transpose()?;
        }
        if !next.is_some_and(|(_, own_uid, own_voided)| own_uid == uid && (own_voided || !voided)) {
            numbers.push(number);
        }
    }
    Ok(numbers)
}

/// The same punch in `db`, where an earlier merge may have moved it within its second.
fn twin(db: &Connection, punch: &Punch) -> Result<Option<Punch>> {
    let filter = "person = ?1 AND place BETWEEN ?2 - 999 AND ?2 + 999 AND uid = ?3";
    Ok(punches::select(db, filter, params![punch.person, punch.place, punch.uid.as_bytes()])?.pop())
}

/// Runs `insert` on `db` with each row of `select` on `from`, and returns how many rows changed.
fn copy(from: &Connection, select: &str, db: &Connection, insert: &str) -> Result<usize> {
    let (mut select, mut insert) = (from.prepare(select)?, db.prepare(insert)?);
    let width = select.column_count();
    let found =
        select.query_map([], |row| (0..width).map(|column| row.get(column)).collect::<Result<Vec<Value>, _>>())?;
    found.map(|values| Ok(insert.execute(params_from_iter(values?))?)).sum()
}
