//! A copy of the tombstones beside the key, which outlives a database that is lost or swapped for an older one.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::app::home::Home;
use crate::files;
use crate::store::{Db, Store, Tombstone, Tombstones, site, tombstones};

const HEADER: &str = "palmclock retired 1\n";

fn path(home: &Home) -> PathBuf {
    home.keys().join("retired")
}

pub fn read(home: &Home) -> Result<Tombstones> {
    let path = path(home);
    let Some(bytes) = files::read(&path)? else { return Ok(Tombstones::new()) };
    parse(&bytes).with_context(|| {
        format!("{} is damaged or from a newer palmclock; delete it, and it is rebuilt from the store", path.display())
    })
}

fn parse(bytes: &[u8]) -> Option<Tombstones> {
    let lines = str::from_utf8(bytes).ok()?.strip_prefix(HEADER)?.lines();
    lines.map(|line| Tombstone::try_from(line.to_owned()).ok()).collect()
}

/// Every tombstone in either copy.
pub fn with_those_of(home: &Home, db: &Db) -> Result<Tombstones> {
    let mut all = read(home)?;
    all.extend(tombstones::all(db)?);
    Ok(all)
}

/// Gives each copy the tombstones that only the other has.
pub fn level(home: &Home, store: &Store) -> Result<()> {
    store.write(|db| {
        let (mirrored, stored) = (read(home)?, tombstones::all(db)?);
        tombstones::add(db, mirrored.difference(&stored).copied())?;
        // A folder made now would stand in the way of keys that are only unmounted or moved aside.
        let keys_are_away = !home.keys().exists() && site::key(db)?.is_some();
        if stored.is_subset(&mirrored) || keys_are_away {
            return Ok(());
        }
        // Sorted, so that the file does not tell in which order things happened.
        let mut lines: Vec<_> = mirrored.union(&stored).map(|&tombstone| String::from(tombstone) + "\n").collect();
        lines.sort();
        home.replace_among_keys(&path(home), (HEADER.to_owned() + &lines.concat()).as_bytes())
    })
}
