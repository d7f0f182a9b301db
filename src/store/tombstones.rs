//! What was revoked, replaced or erased.

use anyhow::Result;
use rusqlite::Connection;

use super::merge::Source;
use super::merge::scan::Scan;
use super::sql::{first, rows};
use super::{Db, Draft, Event, Tombstone, Tombstones};

/// Records those that are new, which destroys what they name. A scrub then clears the bytes.
pub fn add(db: &Db, tombstones: impl IntoIterator<Item = Tombstone>) -> Result<()> {
    let mut drafts = Vec::new();
    for tombstone in Tombstones::from_iter(tombstones) {
        drafts.extend((!holds(&db.sql, tombstone)?).then(|| Draft::of_site(Event::Tombstone(tombstone))));
    }
    if drafts.is_empty() { Ok(()) } else { db.record_all(drafts) }
}

pub fn all(db: &Db) -> Result<Tombstones> {
    after(&db.sql, i64::MIN)
}

/// Those recorded after the fact with this number.
pub(super) fn after(sql: &Connection, fact: i64) -> Result<Tombstones> {
    let marks = rows(sql, "SELECT mark FROM tombstones WHERE fact > ?", [fact], read)?;
    Ok(marks.into_iter().flatten().collect())
}

pub(super) fn holds(sql: &Connection, tombstone: Tombstone) -> Result<bool> {
    Ok(first(sql, "SELECT 1 FROM tombstones WHERE mark = ?", [tombstone.to_bytes()], |_| Ok(()))?.is_some())
}

/// All that can be read of a file's table of them, in either format.
pub(super) fn listed(source: &Source) -> Result<Tombstones> {
    let mut marks = Tombstones::new();
    Scan::of(if source.has_facts { "tombstones" } else { "retired" }, "mark").run(source.sql, read, |mark| {
        marks.extend(mark);
        Ok(())
    })?;
    Ok(marks)
}

fn read(row: &rusqlite::Row) -> rusqlite::Result<Option<Tombstone>> {
    Ok(row.get_ref(0)?.as_blob().ok().and_then(Tombstone::from_bytes))
}
