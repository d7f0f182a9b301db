//! The parts of a restore that [`super::merge_history`] leaves out: the roster going back, and templates.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::types::Value;
use rusqlite::{Connection, params, params_from_iter};

use super::{rows, run};

/// Gives people the names they have in `backup`, and removes those it lacks unless they have punches. Counts those.
///
/// Deactivations and changed PINs stay: undoing one would let in someone who was shut out.
pub fn roster(db: &Connection, backup: &Connection) -> Result<usize> {
    let people: Vec<(String, String)> = rows(backup, "SELECT id, name FROM people", [], |row| row.try_into())?;
    for (id, name) in &people {
        run(db, "UPDATE people SET name = ?2 WHERE id = ?1 AND name != ?2", [id, name])?;
    }
    let kept: HashSet<_> = people.into_iter().map(|(id, _)| id).collect();
    let sql = "SELECT id FROM people WHERE NOT EXISTS (SELECT 1 FROM punches WHERE person = people.id)";
    let mut removed: Vec<String> = rows(db, sql, [], |row| row.get(0))?;
    removed.retain(|id| !kept.contains(id));
    for id in &removed {
        run(db, "DELETE FROM templates WHERE person = ?", [id])?;
        run(db, "UPDATE audit SET detail = '' WHERE person = ?", [id])?;
        run(db, "DELETE FROM people WHERE id = ?", [id])?;
    }
    Ok(removed.len())
}

/// The people whom `db` and `backup` know under different uids, as after importing the roster on a new machine: the
/// uid in `db`, then that in `backup`.
pub fn twins(db: &Connection, backup: &Connection) -> Result<Vec<[Vec<u8>; 2]>> {
    let mut twins = Vec::new();
    for (id, uid) in rows::<(String, Vec<u8>)>(backup, "SELECT id, uid FROM people", [], |row| row.try_into())? {
        let own = rows(db, "SELECT uid FROM people WHERE id = ? AND uid != ?", params![id, uid], |row| row.get(0))?;
        twins.extend(own.into_iter().map(|own| [own, uid.clone()]));
    }
    Ok(twins)
}

/// Gives twins the backup's uid, so that erasing one later also keeps that backup from bringing them back.
pub fn unite(db: &Connection, twins: &[[Vec<u8>; 2]]) -> Result<()> {
    twins.iter().try_for_each(|[own, uid]| run(db, "UPDATE people SET uid = ?2 WHERE uid = ?1", [own, uid]).map(drop))
}

/// Copies the templates that `db` lacks, for people who are active in it.
pub fn copy_templates(db: &Connection, backup: &Connection) -> Result<()> {
    const COLUMNS: &str = "id, person, kiosk, kind, format, created_at, reissue, sealed";
    let insert = format!(
        "INSERT OR IGNORE INTO templates ({COLUMNS}) SELECT ?, ?, ?, ?, ?, ?, ?, ? FROM people WHERE id = ?2 AND active"
    );
    let mut select = backup.prepare(&format!("SELECT {COLUMNS} FROM templates ORDER BY seq"))?;
    let width = select.column_count();
    for values in select.query_map([], |row| (0..width).map(|at| row.get(at)).collect::<Result<Vec<Value>, _>>())? {
        run(db, &insert, params_from_iter(values?))?;
    }
    Ok(())
}

/// Adds whoever has punches in `from` but is not in `db`, with their id for a name.
pub fn add_unnamed(db: &Connection, from: &Connection) -> Result<()> {
    let sql = "INSERT OR IGNORE INTO people (id, uid, name, added_at, used_at, used_service)
               SELECT ?1, randomblob(16), ?1, unixepoch(), unixepoch(), service FROM desk";
    let ids: Vec<String> = rows(from, "SELECT DISTINCT person FROM punches", [], |row| row.get(0))?;
    ids.iter().try_for_each(|id| run(db, sql, [id]).map(drop))
}
