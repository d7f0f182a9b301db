//! The log of what operators did.

use std::borrow::Cow;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Row, params};
use serde::Serialize;
use uuid::Uuid;

use super::Db;
use super::sql::{Seconds, first, rows};
use crate::attendance::PersonId;

#[derive(Clone, Debug, Serialize)]
pub struct LogEntry {
    pub number: i64,
    /// By the machine's clock, also in a script.
    pub at: Timestamp,
    pub actor: Cow<'static, str>,
    /// Their name, where the operator is known by one.
    pub operator: Option<String>,
    pub action: String,
    pub person: Option<PersonId>,
    pub detail: String,
}

/// Newest first.
pub fn latest(db: &Db, person: Option<&PersonId>, limit: u32) -> Result<Vec<LogEntry>> {
    let filter = if person.is_some() { "person = ?1" } else { "true" };
    rows(&db.sql, &format!("{SELECT} {filter} ORDER BY stamp DESC, uid DESC LIMIT ?2"), params![person, limit], entry)
}

/// The entries whose detail passes `test`, oldest first.
pub fn with_detail(db: &Db, test: impl Fn(&str) -> bool) -> Result<Vec<LogEntry>> {
    let wanted = |row: &Row| test(row.get_ref(6)?.as_str()?).then(|| entry(row)).transpose();
    Ok(rows(&db.sql, &format!("{SELECT} detail != '' ORDER BY stamp, uid"), [], wanted)?
        .into_iter()
        .flatten()
        .collect())
}

/// The uid of the entry with this number.
pub fn uid(db: &Db, number: i64) -> Result<Option<Uuid>> {
    first(&db.sql, "SELECT uid FROM audit WHERE number = ?", [number], |row| row.get(0))
}

const SELECT: &str = "SELECT number, at, actor, operator, action, person, detail FROM audit WHERE";

fn entry(row: &Row) -> rusqlite::Result<LogEntry> {
    Ok(LogEntry {
        number: row.get(0)?,
        at: row.get::<_, Seconds>(1)?.0,
        actor: match row.get_ref(2)?.as_str()? {
            "command" => "command".into(),
            "screen" => "screen".into(),
            other => other.to_owned().into(),
        },
        operator: row.get(3)?,
        action: row.get(4)?,
        person: row.get(5)?,
        detail: row.get(6)?,
    })
}
