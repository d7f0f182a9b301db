//! Reads what can still be read of a damaged store.
//!
//! A damaged page ends a scan, so each table is scanned from both ends, and from starting points in between.

use std::path::Path;

use anyhow::Result;
use rusqlite::types::Value;
use rusqlite::{Connection, OpenFlags, Row, Statement, params_from_iter};

use super::{Store, punches};

/// Tables to salvage. Later ones refer to earlier ones.
pub struct Tables {
    /// What a rebuilt store starts from.
    pub state: &'static [&'static str],
    /// What [`super::merge_history`] then adds. Shifts are left out, to be paired again.
    pub history: &'static [&'static str],
}

pub const EVERYTHING: Tables = Tables {
    state: &["desk", "people", "site", "retired", "templates"],
    history: &["people", "notices", "consents", "audit", "punches"],
};

/// For when garbled rows elsewhere stand in the way.
pub const ESSENTIALS: Tables = Tables { state: &["retired"], history: &["punches"] };

/// Copies the readable rows of `tables` into a new store. Those whose person is unreadable are dropped, but never a
/// punch.
pub fn copy(damaged: &Path, tables: &[&str], into: &Store) -> Result<()> {
    into.write(|_| Ok(()))?;
    let Ok(from) = Connection::open_with_flags(damaged, OpenFlags::SQLITE_OPEN_READ_ONLY) else { return Ok(()) };
    // Without this, SQLite refuses all of a file that was cut short.
    let _ = from.execute_batch("PRAGMA writable_schema = ON; PRAGMA cell_size_check = ON");
    for table in tables {
        into.connection()?.pragma_update(None, "foreign_keys", *table != "punches")?;
        into.write(|db| copy_table(&from, table, db))?;
    }
    Ok(into.connection()?.pragma_update(None, "foreign_keys", true)?)
}

fn copy_table(from: &Connection, table: &str, db: &Connection) -> Result<()> {
    let key = if table == "people" { "id" } else { "rowid" };
    let is_sound = |row: &Row| table != "punches" || punches::punch(row, 1).is_ok();
    let columns: Vec<String> = super::rows(db, "SELECT name FROM pragma_table_info(?)", [table], |row| row.get(0))?;
    let (places, columns) = (vec!["?"; columns.len()].join(", "), columns.join(", "));
    let mut insert = db.prepare(&format!("INSERT OR REPLACE INTO {table} ({columns}) VALUES ({places})"))?;
    let select = |clause: String| format!("SELECT {key}, {columns} FROM {table} {clause}");
    let mut scan = |clause: String| scan(from, &select(clause), is_sound, &mut insert);

    let Scan::Stopped(low) = scan(format!("ORDER BY {key}"))? else { return Ok(()) };
    let Scan::Stopped(high) = scan(format!("ORDER BY {key} DESC"))? else { return Ok(()) };
    if key != "rowid" {
        return Ok(());
    }
    let (mut low, high, mut step) = (low.unwrap_or(0), high.unwrap_or(i64::MAX), 1i64);
    while let Some(start) = low.checked_add(step).filter(|start| *start < high) {
        let Scan::Stopped(reached) = scan(format!("WHERE rowid >= {start} ORDER BY rowid"))? else { break };
        scan(format!("WHERE rowid > {low} AND rowid < {start} ORDER BY rowid DESC"))?;
        (low, step) = match reached {
            Some(reached) if reached >= start => (reached, 1),
            _ => (low, step.saturating_add(step / 8 + 1)),
        };
    }
    Ok(())
}

enum Scan {
    Finished,
    /// By damage, after the row with this key, if that is a number.
    Stopped(Option<i64>),
}

fn scan(from: &Connection, sql: &str, is_sound: impl Fn(&Row) -> bool, insert: &mut Statement) -> Result<Scan> {
    let mut last = None;
    let Ok(mut select) = from.prepare(sql) else { return Ok(Scan::Finished) };
    let width = select.column_count();
    let mut rows = select.raw_query();
    loop {
        let row = match rows.next() {
            Ok(Some(row)) => row,
            Ok(None) => return Ok(Scan::Finished),
            Err(_) => return Ok(Scan::Stopped(last)),
        };
        last = row.get(0).ok();
        let values = (1..width).map(|at| Value::try_from(row.get_ref(at).ok()?).ok());
        let Some(values) = values.collect::<Option<Vec<_>>>().filter(|_| is_sound(row)) else { continue };
        match insert.execute(params_from_iter(values)) {
            // A garbled row breaks a type or a reference. Anything else is trouble with the new file.
            Err(error) if !is_bad_row(&error) => return Err(error.into()),
            _ => {}
        }
    }
}

fn is_bad_row(error: &rusqlite::Error) -> bool {
    use rusqlite::ErrorCode::{ConstraintViolation, TypeMismatch};
    matches!(error.sqlite_error_code(), Some(ConstraintViolation | TypeMismatch))
}
