//! Reads what can still be read of a table.
//!
//! A damaged page ends a scan, so the table is then scanned from its other end, and from starting points in between.

use anyhow::Result;
use rusqlite::{Connection, Row};

/// One table's rows, or some of them.
#[derive(Clone, Copy)]
pub struct Scan<'a> {
    pub table: &'a str,
    /// `rowid`, or the primary key of a table without one.
    pub key: &'a str,
    pub columns: &'a str,
    pub filter: &'a str,
}

enum End {
    Finished,
    /// By damage, after the row with this key, if that is a number.
    Stopped(Option<i64>),
}

impl<'a> Scan<'a> {
    pub fn of(table: &'a str, columns: &'a str) -> Scan<'a> {
        Scan { table, key: "rowid", columns, filter: "true" }
    }

    /// Hands `visit` each row that `read` can make sense of, and says whether all could be. In a damaged table, a row
    /// may come twice.
    pub fn run<T>(
        self,
        sql: &Connection,
        read: impl Fn(&Row) -> rusqlite::Result<T>,
        mut visit: impl FnMut(T) -> Result<()>,
    ) -> Result<bool> {
        let Scan { table, key, columns, filter } = self;
        let mut is_whole = true;
        let mut scan = |clause: String| -> Result<End> {
            let query = format!("SELECT {columns}, {key} FROM {table} NOT INDEXED WHERE {filter} {clause}");
            let Ok(mut select) = sql.prepare(&query) else {
                is_whole = false;
                return Ok(End::Finished);
            };
            let (key_column, mut rows, mut last) = (select.column_count() - 1, select.raw_query(), None);
            loop {
                match rows.next() {
                    Ok(Some(row)) => {
                        last = row.get(key_column).ok();
                        match read(row) {
                            Ok(row) => visit(row)?,
                            Err(_) => is_whole = false,
                        }
                    }
                    Ok(None) => return Ok(End::Finished),
                    Err(_) => return Ok(End::Stopped(last)),
                }
            }
        };
        let End::Stopped(low) = scan(format!("ORDER BY {key}"))? else { return Ok(is_whole) };
        let End::Stopped(high) = scan(format!("ORDER BY {key} DESC"))? else { return Ok(false) };
        let (mut low, high, mut step) = (low.unwrap_or(0), high.unwrap_or(i64::MAX), 1i64);
        while let Some(start) = low.checked_add(step).filter(|start| *start < high && key == "rowid") {
            let End::Stopped(reached) = scan(format!("AND rowid >= {start} ORDER BY rowid"))? else { break };
            scan(format!("AND rowid > {low} AND rowid < {start} ORDER BY rowid DESC"))?;
            (low, step) = match reached {
                Some(reached) if reached >= start => (reached, 1),
                _ => (low, step.saturating_add(step / 8 + 1)),
            };
        }
        Ok(false)
    }
}
