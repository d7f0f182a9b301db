//! Putting a rebuilt file in the store's place, under running programs and safely from a kill at any moment.
//!
//! The rebuilder holds the old file's write lock throughout. Once the draft is whole it becomes `.next`, which is the
//! commit: from then on whoever opens or writes the store finishes the swap first.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use rusqlite::Connection;

use super::remove_journals;
use crate::files::{self, suffixed};

/// The last to close the old file waits while the system frees it, measured at 0.2 s a gigabyte. The rebuilder keeps a
/// large one open until any punch that has it open too has ended.
const LARGE_BYTES: u64 = 100 << 20;
const LINGER: Duration = Duration::from_millis(300);

pub fn draft_of(database: &Path) -> PathBuf {
    suffixed(database, ".draft")
}

pub fn next_of(database: &Path) -> PathBuf {
    suffixed(database, ".next")
}

/// Keeps a swap and the opening of the store apart, since SQLite finds a WAL by its name. It is held for moments only.
pub fn lock_folder(database: &Path, alone: bool) -> Option<File> {
    let folder = File::open(files::folder_of(database)).ok()?;
    if alone { folder.lock() } else { folder.lock_shared() }.ok().map(|()| folder)
}

/// An empty private file for the new store.
pub fn new_draft(database: &Path) -> Result<PathBuf> {
    let draft = draft_of(database);
    files::remove(&draft)?;
    remove_journals(&draft)?;
    files::open_to_append(&draft)?;
    Ok(draft)
}

pub fn commit(draft: Connection, database: &Path) -> Result<()> {
    draft.pragma_update(None, "journal_mode", "WAL")?;
    draft.close().map_err(|(_, error)| error)?;
    File::options().write(true).open(draft_of(database))?.sync_all()?;
    let is_large = database.metadata().is_ok_and(|old| old.len() > LARGE_BYTES);
    fs::rename(draft_of(database), next_of(database))?;
    files::sync_folder(database)?;
    finish(database)?;
    if is_large {
        std::thread::sleep(LINGER);
    }
    Ok(())
}

pub fn is_unfinished(database: &Path) -> bool {
    next_of(database).exists()
}

pub fn finish(database: &Path) -> Result<()> {
    if !is_unfinished(database) {
        return Ok(());
    }
    let _alone = lock_folder(database, true);
    if is_unfinished(database) {
        remove_journals(database)?;
        files::sync_folder(database)?;
        fs::rename(next_of(database), database)?;
        files::sync_folder(database)?;
    }
    Ok(())
}
