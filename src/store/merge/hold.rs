//! Keeps everyone else from writing to a store that is being rebuilt.

use std::cell::RefCell;
use std::fs::File;

use anyhow::{Result, ensure};
use rusqlite::Connection;

use crate::files::{self, Identity};
use crate::store::file::{log_of, open, remove_database, remove_journals, swap};
use crate::store::{FORMAT, Fault, Inspected, KioskLock, Place};

pub struct Hold {
    /// Of the file that is held.
    pub identity: Option<Identity>,
    place: Place,
    /// By its header, if that can be read.
    format: Option<i64>,
    _write_lock: Option<Connection>,
    _kiosk: Option<KioskLock>,
    /// Closing any handle on a database drops SQLite's locks on it, so one that it was copied through stays open.
    copied: RefCell<Option<File>>,
}

impl Hold {
    pub fn take(place: &Place, as_kiosk: bool) -> Result<Hold> {
        let path = &place.database;
        let lock_out_kiosk = || match (!as_kiosk && place.shelf.is_some()).then(|| KioskLock::take(place)).transpose() {
            Err(error) if error.is::<Fault>() => Err(Fault::InUse(path.clone()).into()),
            lock => lock,
        };
        loop {
            swap::finish(path)?;
            if !path.exists() && log_of(path).exists() {
                // A running kiosk puts the database back itself. To anyone else a WAL alone is of no use.
                lock_out_kiosk()?;
                remove_journals(path)?;
            }
            open::create(place)?;
            let no_swap = swap::lock_folder(path, false);
            let (identity, sql) = (Identity::of(path)?, open::unknown(path)?);
            let format = sql.pragma_query_value(None, "user_version", |row| row.get(0)).ok();
            drop(no_swap);
            let write_lock =
                match sql.execute_batch("BEGIN IMMEDIATE").map_err(|error| Fault::explain(path, error.into())) {
                    Ok(()) => Some(sql),
                    Err(error) if matches!(Fault::of(&error), Some(Fault::Locked(_))) => return Err(error),
                    Err(_) => None,
                };
            if swap::is_unfinished(path) || Identity::of(path)? != identity {
                continue;
            }
            // A kiosk of the release before would go on writing to the old file, as would one that cannot be locked out.
            let kiosk = if write_lock.is_none() || format != Some(FORMAT) { lock_out_kiosk()? } else { None };
            let (place, copied) = (place.clone(), None.into());
            return Ok(Hold { identity, place, format, _write_lock: write_lock, _kiosk: kiosk, copied });
        }
    }

    /// The store, to be read. `None` if nothing of it can be read.
    pub fn file(&self) -> Result<Option<Inspected>> {
        let path = &self.place.database;
        let sql = open::unknown(path)?;
        // Without this, SQLite refuses all of a file that was cut short.
        let _ = sql.execute_batch("PRAGMA writable_schema = ON; PRAGMA cell_size_check = ON");
        let has = |table| sql.prepare(&format!("SELECT 1 FROM {table}")).is_ok();
        let (has_facts, has_any) = (self.format == Some(FORMAT) || has("facts"), has("facts") || has("punches"));
        let file = Inspected { sql, path: path.clone(), has_facts };
        // One bit of the header may have flipped, but then the door's own row still names today's format.
        let is_flipped = |format: i64| {
            (format as i32 ^ FORMAT as i32).count_ones() == 1
                && file.source(None).door.is_some_and(|door| door.format == FORMAT)
        };
        if let Some(format) = self.format.filter(|&format| format > FORMAT) {
            ensure!(is_flipped(format), Fault::Newer(path.clone(), format));
        }
        Ok(has_any.then_some(file))
    }

    pub fn is_current_format(&self) -> bool {
        self.format == Some(FORMAT)
    }

    /// Copies the file and its WAL to the shelf.
    pub fn keep_copy(&self, name: &str) -> Result<()> {
        let path = &self.place.database;
        let Some(copy) = self.place.shelf.as_ref().map(|shelf| shelf.join(name)) else { return Ok(()) };
        remove_database(&copy)?;
        if log_of(path).metadata().is_ok_and(|log| log.len() > 0) {
            files::replace_own_file(&log_of(&copy), File::open(log_of(path))?)?;
        }
        let mut copied = self.copied.borrow_mut();
        let original = copied.insert(File::open(path)?);
        files::replace_own_file(&copy, original)?;
        // So that the one file is whole, for someone who goes back to it. A damaged one stays as it was found.
        if name == Place::BEFORE_UPGRADE && log_of(&copy).exists() {
            Connection::open(&copy)?.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
        }
        Ok(())
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        // After a commit the lock is on the old file, and a draft would be the next rebuild's.
        if Identity::of(&self.place.database).is_ok_and(|now| now == self.identity) {
            let _ = files::remove(&swap::draft_of(&self.place.database));
        }
    }
}
