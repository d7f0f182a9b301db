//! Carries a destruction through the database file, its WAL and the kiosk's backups.

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;

use super::backup::Shelf;
use super::mirror;
use crate::app::home::Home;
use crate::store::templates::ledger::{self, Mark, Marks};
use crate::store::{self, Store, templates};

/// Call it after the commit that destroyed something. It needs no key, and also does what a crash left undone.
pub fn purge(home: &Home, store: &Store) -> Result<()> {
    if !store.exists() {
        return Ok(());
    }
    purge_with(&Shelf::lock(home)?, home, store)
}

pub(super) fn purge_with(shelf: &Shelf, home: &Home, store: &Store) -> Result<()> {
    let purge = || {
        // A keys folder that cannot be written must not keep the rest from happening.
        let mirrored = mirror::level(home, store);
        let (seen, marks, owed) = store.write(|db| {
            ledger::delete_retired_templates(db)?;
            let seen = templates::position(db)?.retired;
            Ok((seen, ledger::after(db, 0)?, ledger::unpurged(db, seen)?))
        })?;
        if !owed.is_empty() {
            let people = owed.iter().any(|mark| matches!(mark, Mark::Person(_)));
            scrub(store, people)?;
            // Backups keep the old content of a reissued record, or they would lose the hand.
            if people || owed.iter().any(|mark| mark.record().is_some()) {
                shelf.remove_damaged()?;
                shelf.each(|backup| backup.write(|db| apply(db, &marks)).and_then(|()| scrub(backup, people)))?;
            }
            store.write(|db| ledger::note_purged(db, seen))?;
        }
        mirrored
    };
    purge().context("it took effect, but old copies may remain until `palmclock purge` succeeds")
}

/// Takes out of a copy of the store all that `marks` name.
pub(super) fn apply(db: &Connection, marks: &Marks) -> Result<()> {
    ledger::add(db, marks.iter().copied())?;
    ledger::delete_retired_templates(db)?;
    for person in &ledger::erased_people(db, marks)? {
        templates::destroy(db, person, None)?;
        store::erase_person(db, person)?;
    }
    Ok(())
}

/// Leaves no deleted bytes in a file or its WAL: of templates, or with `everything` of any table.
pub(super) fn scrub(store: &Store, everything: bool) -> Result<()> {
    let scrub = || {
        let db = store.connection()?;
        if everything {
            // VACUUM builds a whole copy, which for years of punches does not belong in memory.
            db.execute_batch("PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY")?;
        } else {
            store.write(templates::rewrite)?;
        }
        let blocked: bool = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        ensure!(!blocked, "another program keeps reading {}; close it", store.path().display());
        Ok(())
    };
    scrub().map_err(|error| store.explain(error))
}
