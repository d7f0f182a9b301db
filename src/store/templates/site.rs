//! The one row that says which site key seals this store.

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};

#[derive(Clone, PartialEq, Eq)]
pub struct SiteRow {
    pub id: Vec<u8>,
    pub key_id: Vec<u8>,
    pub secrets: Vec<u8>,
    pub recovery: Vec<u8>,
}

/// `None` until a key was first needed.
pub fn read(db: &Connection) -> Result<Option<SiteRow>> {
    let site = |row: &rusqlite::Row| {
        Ok(SiteRow { id: row.get(0)?, key_id: row.get(1)?, secrets: row.get(2)?, recovery: row.get(3)? })
    };
    Ok(db.prepare_cached("SELECT id, key_id, secrets, recovery FROM site")?.query_row([], site).optional()?)
}

pub fn write(db: &Connection, site: &SiteRow) -> Result<()> {
    db.execute(
        "INSERT INTO site (only, id, key_id, secrets, recovery, epoch) VALUES (1, ?1, ?2, ?3, ?4, random())
         ON CONFLICT DO UPDATE SET id = ?1, key_id = ?2, secrets = ?3, recovery = ?4",
        params![site.id, site.key_id, site.secrets, site.recovery],
    )?;
    Ok(())
}

/// Makes running kiosks read every template again.
pub fn begin_epoch(db: &Connection) -> Result<()> {
    db.execute("UPDATE site SET epoch = random()", [])?;
    Ok(())
}

pub fn delete(db: &Connection) -> Result<()> {
    db.execute("DELETE FROM site", [])?;
    Ok(())
}
