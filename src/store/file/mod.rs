//! The database as a file: where it lies, opening it, and putting another in its place.

pub(super) mod open;
pub(super) mod swap;

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Fault;
use crate::files::{self, suffixed};

/// Where a store and the files that serve it lie.
#[derive(Clone, Debug)]
pub struct Place {
    pub database: PathBuf,
    pub check_key: PathBuf,
    /// The folder of the kiosk's own backups. A store that is itself a backup has none, and no journals either.
    pub shelf: Option<PathBuf>,
}

impl Place {
    /// The store as it was before its format was upgraded, on the shelf.
    pub const BEFORE_UPGRADE: &str = "before-upgrade.db";
    /// A store whose facts were damaged, as it was before they were mended.
    pub const DAMAGED: &str = "damaged.db.kept";

    /// A backup of this store.
    pub fn of_backup(&self, file: &Path) -> Place {
        Place { database: file.to_owned(), check_key: self.check_key.clone(), shelf: None }
    }

    pub(super) fn beside(&self, name: &str) -> Option<PathBuf> {
        self.shelf.as_ref().map(|_| self.database.with_file_name(name))
    }

    /// Whether `path` is the database or one of SQLite's files beside it.
    pub fn owns(&self, path: &Path) -> bool {
        let store = self.database.canonicalize().unwrap_or_default();
        path.canonicalize().is_ok_and(|path| ["", "-wal", "-shm"].iter().any(|end| path == suffixed(&store, end)))
    }
}

/// The write-ahead log of the database at `path`.
pub fn log_of(path: &Path) -> PathBuf {
    suffixed(path, "-wal")
}

/// Removes what SQLite keeps beside a database, and would replay into another file of the same name.
pub fn remove_journals(database: &Path) -> Result<()> {
    ["-wal", "-shm", "-journal"].iter().try_for_each(|suffix| files::remove(&suffixed(database, suffix)))
}

pub fn remove_database(database: &Path) -> Result<()> {
    remove_journals(database)?;
    [swap::draft_of(database), swap::next_of(database), database.into()].iter().try_for_each(|file| files::remove(file))
}

/// One kiosk to a store: two would fight over the camera, the daily backup and the person in view. The system releases
/// it when the process ends, however that happens.
pub struct KioskLock {
    _held: File,
}

impl KioskLock {
    pub fn take(place: &Place) -> Result<KioskLock> {
        let path = place.database.with_file_name("kiosk.lock");
        files::private_folder(files::folder_of(&path))?;
        // On a read-only disk, a file that is there can still be locked.
        let file = files::open_to_append(&path).or_else(|error| File::open(&path).map_err(|_| error));
        let file = file.with_context(|| format!("cannot write to {}", files::folder_of(&path).display()))?;
        match file.try_lock() {
            Ok(()) => Ok(KioskLock { _held: file }),
            Err(TryLockError::WouldBlock) => Err(Fault::KioskRunning(place.database.clone()).into()),
            Err(TryLockError::Error(error)) => Err(error).with_context(|| format!("cannot lock {}", path.display())),
        }
    }
}
