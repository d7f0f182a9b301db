//! A copy of the ledger beside the key, which outlives a database that is lost or swapped for an older one.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rusqlite::Connection;

use super::files;
use crate::app::home::Home;
use crate::store::Store;
use crate::store::templates::ledger::{self, Mark, Marks};
use crate::store::templates::site;

const HEADER: &str = "palmclock retired 1\n";

fn path(home: &Home) -> PathBuf {
    home.keys().join("retired")
}

pub fn read(home: &Home) -> Result<Marks> {
    let path = path(home);
    let Some(bytes) = files::read(&path)? else { return Ok(Marks::new()) };
    parse(&bytes).with_context(|| {
        format!("{} is damaged or from a newer palmclock; delete it, and it is rebuilt from the store", path.display())
    })
}

fn parse(bytes: &[u8]) -> Option<Marks> {
    let lines = str::from_utf8(bytes).ok()?.strip_prefix(HEADER)?.lines();
    lines.map(|line| Mark::from_bytes(&hex::decode(line).ok()?)).collect()
}

/// Every mark in either copy.
pub fn with_ledger_of(home: &Home, db: &Connection) -> Result<Marks> {
    let mut marks = read(home)?;
    marks.extend(ledger::after(db, 0)?);
    Ok(marks)
}

/// Gives each copy the marks that only the other has.
pub fn level(home: &Home, store: &Store) -> Result<()> {
    store.write(|db| {
        let (mirrored, stored) = (read(home)?, ledger::after(db, 0)?);
        ledger::add(db, mirrored.difference(&stored).copied())?;
        // A folder made now would stand in the way of keys that are only unmounted or moved aside.
        let keys_are_away = !home.keys().exists() && site::read(db)?.is_some();
        if stored.is_subset(&mirrored) || keys_are_away {
            return Ok(());
        }
        // Sorted, so that the file does not tell in which order things happened.
        let mut lines: Vec<_> = mirrored.union(&stored).map(|mark| hex::encode(mark.to_bytes()) + "\n").collect();
        lines.sort();
        files::replace(&path(home), (HEADER.to_owned() + &lines.concat()).as_bytes())
    })
}
