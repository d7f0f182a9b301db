//! Carries a destruction through the database file, its WAL and the kiosk's backups.

use std::path::Path;

use anyhow::{Context, Result};

use super::{Shelf, mirror};
use crate::app::home::Home;
use crate::files;
use crate::store::{self, Store, Tombstone, Tombstones, tombstones};

/// Call it after the commit that destroyed something. It needs no key, and also does what a crash left undone.
pub fn purge(home: &Home, store: &Store) -> Result<()> {
    if store.exists() { purge_with(&Shelf::lock(home)?, store) } else { Ok(()) }
}

pub fn purge_with(shelf: &Shelf, store: &Store) -> Result<()> {
    let purge = || {
        // A keys folder that cannot be written must not keep the rest from happening.
        let mirrored = mirror::level(&shelf.home, store);
        let destructions = Shelf::destructions(store.read(tombstones::all)?);
        let scrubbed = store.scrub();
        let seen = files::read(&shelf.date_of_damaged())?.and_then(|seen| str::from_utf8(&seen).ok()?.parse().ok());
        if destructions.len() > seen.unwrap_or(0) {
            shelf.remove_damaged()?;
        }
        let is_due = |path: &Path| {
            let backup = store::inspect(path)?;
            Ok(backup.has_residue() || !destructions.is_subset(&backup.tombstones()?))
        };
        shelf.each(store, is_due, |backup| {
            backup.write(|db| tombstones::add(db, destructions.iter().copied()))?;
            backup.scrub()
        })?;
        scrubbed.and(mirrored)
    };
    purge().context("it took effect, but old copies may remain until `palmclock purge` succeeds")
}

impl Shelf {
    /// The tombstones that must reach backups. These keep the old content of a reissued record, or they would lose the
    /// hand.
    pub fn destructions(mut tombstones: Tombstones) -> Tombstones {
        tombstones.retain(|tombstone| !matches!(tombstone, Tombstone::Issue(_)));
        tombstones
    }
}
