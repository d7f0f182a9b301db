//! Hashed PINs, and the count of wrong tries. Where a person is optional, none means the operator.

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::{Seconds, rows, run};
use crate::attendance::PersonId;

/// Wrong tries in a row.
#[derive(Clone, Copy)]
pub struct Tries {
    pub failures: u32,
    pub last: Timestamp,
}

pub fn hash(db: &Connection, person: Option<&PersonId>) -> Result<Option<String>> {
    let found = match person {
        Some(id) => rows(db, "SELECT pin FROM people WHERE id = ?", [id], |row| row.get(0)),
        None => rows(db, "SELECT operator_pin FROM desk", [], |row| row.get(0)),
    };
    Ok(found?.pop().flatten())
}

pub fn set_hash(db: &Connection, person: Option<&PersonId>, hash: Option<&str>) -> Result<()> {
    match person {
        Some(id) => run(db, "UPDATE people SET pin = ? WHERE id = ?", params![hash, id]).map(drop),
        None => run(db, "UPDATE desk SET operator_pin = ?", [hash]).map(drop),
    }
}

pub fn tries(db: &Connection, gate: &str, person: Option<&PersonId>) -> Result<Option<Tries>> {
    let sql = "SELECT failures, last_at FROM tries WHERE gate = ? AND person IS ?";
    let tries = |row: &rusqlite::Row| Ok(Tries { failures: row.get(0)?, last: row.get::<_, Seconds>(1)?.0 });
    Ok(rows(db, sql, params![gate, person], tries)?.pop())
}

pub fn set_tries(db: &Connection, gate: &str, person: Option<&PersonId>, tries: Option<Tries>) -> Result<()> {
    run(db, "DELETE FROM tries WHERE gate = ? AND person IS ?", params![gate, person])?;
    if let Some(Tries { failures, last }) = tries {
        run(db, "INSERT INTO tries VALUES (?, ?, ?, ?)", params![gate, person, failures, Seconds(last)])?;
    }
    Ok(())
}
