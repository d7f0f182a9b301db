//! The log of what operators did.

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Connection, Row, params};
use serde::Serialize;
use uuid::Uuid;

use super::{Seconds, rows, run};
use crate::attendance::PersonId;

#[derive(Clone, Debug, Serialize)]
pub struct LogEntry {
    pub number: i64,
    /// By the machine's clock, also in a script.
    pub at: Timestamp,
    pub actor: String,
    pub action: String,
    pub person: Option<PersonId>,
    pub detail: String,
}

pub fn append(db: &Connection, actor: &str, action: &str, person: Option<&PersonId>, detail: &str) -> Result<()> {
    let sql = "INSERT INTO audit (uid, at, actor, action, person, detail) VALUES (?, unixepoch(), ?, ?, ?, ?)";
    run(db, sql, params![Uuid::new_v4().as_bytes(), actor, action, person, detail]).map(drop)
}

/// Newest first.
pub fn latest(db: &Connection, person: Option<&PersonId>, limit: u32) -> Result<Vec<LogEntry>> {
    let filter = if person.is_some() { "WHERE person = ?1" } else { "" };
    let sql =
        format!("SELECT number, at, actor, action, person, detail FROM audit {filter} ORDER BY number DESC LIMIT ?2");
    rows(db, &sql, params![person, limit], entry)
}

fn entry(row: &Row) -> rusqlite::Result<LogEntry> {
    Ok(LogEntry {
        number: row.get(0)?,
        at: row.get::<_, Seconds>(1)?.0,
        actor: row.get(2)?,
        action: row.get(3)?,
        person: row.get(4)?,
        detail: row.get(5)?,
    })
}
