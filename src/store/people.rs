//! The roster, consents, and when each person's templates were last used.

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Connection, Row, params};
use serde::Serialize;
use uuid::Uuid;

use super::{Seconds, rows, run};
use crate::attendance::{Name, Person, PersonId};

/// An agreement to be enrolled, with the notice that was shown.
#[derive(Clone, Debug, Serialize)]
pub struct Consent {
    pub given: Timestamp,
    pub withdrawn: Option<Timestamp>,
    pub notice: String,
}

const SELECT: &str = "SELECT id, uid, name, active, pin IS NOT NULL,
    (SELECT count(*) FROM templates WHERE person = people.id AND kind = 'hand' AND id NOT IN (SELECT mark FROM retired)),
    (SELECT count(*) FROM templates WHERE person = people.id AND kind = 'finger' AND id NOT IN (SELECT mark FROM retired))
    FROM people";

fn person(row: &Row) -> rusqlite::Result<Person> {
    Ok(Person {
        id: row.get(0)?,
        uid: Uuid::from_bytes(row.get(1)?),
        name: row.get(2)?,
        active: row.get(3)?,
        has_pin: row.get(4)?,
        hands: row.get(5)?,
        fingers: row.get(6)?,
    })
}

/// The person with this id, in either letter case.
pub fn find(db: &Connection, id: &PersonId) -> Result<Option<Person>> {
    Ok(rows(db, &format!("{SELECT} WHERE id = ? COLLATE NOCASE"), [id], person)?.pop())
}

/// Everyone, by id.
pub fn all(db: &Connection) -> Result<Vec<Person>> {
    rows(db, &format!("{SELECT} ORDER BY id"), [], person)
}

pub fn any(db: &Connection) -> Result<bool> {
    Ok(db.query_one("SELECT EXISTS (SELECT 1 FROM people)", [], |row| row.get(0))?)
}

/// Everyone's id and name.
pub fn names(db: &Connection) -> Result<Vec<(PersonId, String)>> {
    rows(db, "SELECT id, name FROM people", [], |row| Ok((row.get(0)?, row.get(1)?)))
}

pub fn insert(db: &Connection, id: &PersonId, name: &Name) -> Result<()> {
    let sql = "INSERT INTO people (id, uid, name, added_at, used_at, used_service)
               SELECT ?, ?, ?, unixepoch(), unixepoch(), service FROM desk";
    run(db, sql, params![id, Uuid::new_v4().as_bytes(), name.as_str()]).map(drop)
}

pub fn rename(db: &Connection, id: &PersonId, name: &Name) -> Result<()> {
    run(db, "UPDATE people SET name = ? WHERE id = ?", params![name.as_str(), id]).map(drop)
}

pub fn set_active(db: &Connection, id: &PersonId, active: bool) -> Result<()> {
    run(db, "UPDATE people SET active = ? WHERE id = ?", params![active, id]).map(drop)
}

/// Starts the person's retention time again.
pub fn mark_used(db: &Connection, id: &PersonId) -> Result<()> {
    let sql = "UPDATE people SET used_at = unixepoch(), used_service = (SELECT service FROM desk) WHERE id = ?";
    run(db, sql, [id]).map(drop)
}

/// When the person was added, and when their templates were last used.
pub fn dates(db: &Connection, id: &PersonId) -> Result<(Timestamp, Timestamp)> {
    let sql = "SELECT added_at, used_at FROM people WHERE id = ?";
    let (Seconds(added), Seconds(used)) = db.query_one(sql, [id], |row| row.try_into())?;
    Ok((added, used))
}

/// Moves the service clock as the machine's has moved since last time, but by `limit` seconds at most, either way.
pub fn advance_service(db: &Connection, limit: i64) -> Result<()> {
    let sql = "UPDATE desk SET service = service + max(-?1, min(?1, coalesce(unixepoch() - service_at, 0))),
               service_at = unixepoch()";
    run(db, sql, [limit]).map(drop)
}

/// Who has templates that were last used `seconds` ago or more, and when. With `witnessed`, the service clock must
/// agree.
pub fn unused_for(db: &Connection, seconds: i64, witnessed: bool) -> Result<Vec<(PersonId, Timestamp)>> {
    let sql = "SELECT id, used_at FROM people, desk
               WHERE unixepoch() - used_at >= ?1 AND (NOT ?2 OR service - used_service >= ?1)
               AND EXISTS (SELECT 1 FROM templates WHERE person = people.id)";
    rows(db, sql, params![seconds, witnessed], |row| Ok((row.get(0)?, row.get::<_, Seconds>(1)?.0)))
}

pub fn add_consent(db: &Connection, id: &PersonId, notice: &str) -> Result<()> {
    run(db, "INSERT OR IGNORE INTO notices (text) VALUES (?)", [notice])?;
    let sql = "INSERT INTO consents (uid, person, notice, given_at)
               SELECT ?, ?, number, unixepoch() FROM notices WHERE text = ?";
    run(db, sql, params![Uuid::new_v4().as_bytes(), id, notice]).map(drop)
}

pub fn withdraw_consents(db: &Connection, id: &PersonId) -> Result<()> {
    run(db, "UPDATE consents SET withdrawn_at = unixepoch() WHERE person = ? AND withdrawn_at IS NULL", [id]).map(drop)
}

/// Oldest first.
pub fn consents(db: &Connection, id: &PersonId) -> Result<Vec<Consent>> {
    let sql = "SELECT given_at, withdrawn_at, text FROM consents JOIN notices ON notice = number
               WHERE person = ? ORDER BY consents.rowid";
    rows(db, sql, [id], |row| {
        let withdrawn = row.get::<_, Option<Seconds>>(1)?.map(|at| at.0);
        Ok(Consent { given: row.get::<_, Seconds>(0)?.0, withdrawn, notice: row.get(2)? })
    })
}
