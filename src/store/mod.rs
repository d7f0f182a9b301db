//! The SQLite store, laid out by `schema.sql`. This file opens it and runs transactions; the others hold the queries.

pub mod audit;
mod columns;
mod erasure;
mod merge;
pub mod people;
pub mod pins;
pub mod punches;
pub mod rollback;
pub mod salvage;
pub mod shifts;
pub mod templates;

use std::cell::OnceCell;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};
use uuid::Uuid;

use crate::files;
pub use columns::Seconds;
pub use erasure::erase_person;
pub use merge::{Merged, merge_history};

/// Each step takes a store from the format before it. A store's format is the number of steps it has taken.
const FORMATS: &[&str] = &[include_str!("../../schema.sql")];

/// "palm", in the file's header.
pub const APPLICATION_ID: i64 = 0x7061_6c6d;

/// How long to wait for another process's write: far above an import of the largest roster.
const PATIENCE: Duration = Duration::from_secs(10);

/// A site's database. Until the first write creates the file, it reads as empty.
pub struct Store {
    path: PathBuf,
    file: OnceCell<Connection>,
    empty: OnceCell<Connection>,
}

impl Store {
    /// Opens the store at `path` if there is one, and brings an older format up to date.
    pub fn open(path: &Path) -> Result<Store> {
        let store = Store { path: path.to_owned(), file: OnceCell::new(), empty: OnceCell::new() };
        store.existing()?;
        Ok(store)
    }

    /// As [`Store::open`], for a file that must be there, such as a backup.
    pub fn open_file(path: &Path) -> Result<Store> {
        ensure!(path.is_file(), "there is no file {}", path.display());
        Store::open(path)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether anything has been written yet.
    pub fn exists(&self) -> bool {
        self.file.get().is_some() || self.path.exists()
    }

    /// The connection, for what cannot run in a transaction. It refuses writes while there is no file.
    pub fn connection(&self) -> Result<&Connection> {
        if let Some(db) = self.existing()?.or(self.empty.get()) {
            return Ok(db);
        }
        let db = Connection::open_in_memory()?;
        lay_out(&db)?;
        db.pragma_update(None, "query_only", true)?;
        Ok(self.empty.get_or_init(|| db))
    }

    /// Runs queries on one consistent view of the store.
    pub fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        transact(self.connection()?, TransactionBehavior::Deferred, work).map_err(|error| self.explain(error))
    }

    /// Makes all of `work`'s changes or none; they are on disk when this returns. Inside another `write`, they become
    /// part of that one.
    pub fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        if !self.exists() {
            create(&self.path).map_err(|error| self.explain(error)).context("cannot create the store")?;
        }
        transact(self.connection()?, TransactionBehavior::Immediate, work).map_err(|error| self.explain(error))
    }

    /// The id that this desk puts on its punches and records.
    pub fn kiosk_id(&self) -> Result<Uuid> {
        self.read(|db| Ok(Uuid::from_bytes(db.prepare_cached("SELECT kiosk FROM desk")?.query_one([], |r| r.get(0))?)))
    }

    /// Adds to one of SQLite's errors what it means here, and what to do.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        if error.is::<Fault>() {
            return error;
        }
        let path = self.path.clone();
        let fault = match error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code) {
            Some(ErrorCode::DiskFull) => Fault::Full(path),
            Some(ErrorCode::SystemIoFailure) => Fault::Disk(path),
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => Fault::ReadOnly(path),
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Fault::Locked(path),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Fault::Damaged(path),
            _ => return error,
        };
        error.context(fault)
    }

    fn existing(&self) -> Result<Option<&Connection>> {
        let look = || self.path.try_exists().with_context(|| format!("cannot reach {}", self.path.display()));
        if self.file.get().is_none() && look()? {
            let db = connect(&self.path).map_err(|error| self.explain(error))?;
            self.file.get_or_init(|| db);
        }
        Ok(self.file.get())
    }
}

/// Why a store cannot be used. Found in an error by `downcast_ref`.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the disk that holds {0} is full, so this was not saved; free some space and try again")]
    Full(PathBuf),
    #[error("the disk that holds {0} is full or failing; check it and try again")]
    Disk(PathBuf),
    #[error("{0} or its folder is read-only or belongs to another user; check the permissions of both")]
    ReadOnly(PathBuf),
    #[error("{0} is locked by another program; let that finish or close it, and try again")]
    Locked(PathBuf),
    #[error("{0} is damaged or is not a palmclock database; `palmclock restore` brings back a backup")]
    Damaged(PathBuf),
    #[error("{0} was written by a newer version of palmclock (format {1}) and is left untouched; upgrade palmclock")]
    Newer(PathBuf, i64),
}

fn transact<T>(db: &Connection, begin: TransactionBehavior, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
    if !db.is_autocommit() {
        return work(db);
    }
    let transaction = Transaction::new_unchecked(db, begin)?;
    let result = work(db)?;
    transaction.commit()?;
    Ok(result)
}

/// The file takes its name only once it is whole, so an empty or half-made one is damage and never a fresh start.
fn create(path: &Path) -> Result<()> {
    let log = log_of(path);
    if log.exists() && !path.exists() {
        bail!("{} is there but its database is gone; put the database back, or move the file away", log.display());
    }
    let draft = files::draft_beside(path)?.into_temp_path();
    let db = Connection::open(&draft)?;
    transact(&db, TransactionBehavior::Immediate, lay_out)?;
    db.pragma_update(None, "journal_mode", "WAL")?;
    db.close().map_err(|(_, error)| error)?;
    match draft.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error.into()),
        _ => files::sync_folder(path),
    }
}

fn lay_out(db: &Connection) -> Result<()> {
    db.pragma_update(None, "application_id", APPLICATION_ID)?;
    migrate(db, FORMATS)?;
    db.execute("INSERT INTO desk (one, kiosk) VALUES (1, ?)", [Uuid::new_v4().as_bytes()])?;
    Ok(())
}

fn connect(path: &Path) -> Result<Connection> {
    let had_log = log_of(path).exists();
    let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    db.busy_timeout(PATIENCE)?;
    // Closing folds the log into the file, which must not happen to a store that is refused.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_log)?;
    let format = number(&db, "user_version")?;
    ensure!(format <= FORMATS.len() as i64, Fault::Newer(path.to_owned(), format));
    ensure!(format > 0 && number(&db, "application_id")? == APPLICATION_ID, Fault::Damaged(path.to_owned()));
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    db.set_prepared_statement_cache_capacity(64);
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
         PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF; PRAGMA temp_store = MEMORY",
    )?;
    if format < FORMATS.len() as i64 {
        transact(&db, TransactionBehavior::Immediate, |db| migrate(db, FORMATS))?;
    }
    Ok(db)
}

fn migrate(db: &Connection, formats: &[&str]) -> Result<()> {
    for (format, step) in (1..).zip(formats).skip(number(db, "user_version")? as usize) {
        db.execute_batch(step)?;
        db.pragma_update(None, "user_version", format)?;
    }
    Ok(())
}

fn number(db: &Connection, pragma: &str) -> Result<i64> {
    Ok(db.pragma_query_value(None, pragma, |row| row.get(0))?)
}

/// The write-ahead log of the database at `path`.
pub fn log_of(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push("-wal");
    name.into()
}

/// Every row of a query, each made by `make`.
fn rows<T>(
    db: &Connection,
    sql: &str,
    params: impl rusqlite::Params,
    make: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    Ok(db.prepare_cached(sql)?.query_map(params, make)?.collect::<Result<_, _>>()?)
}

/// Runs a statement, and returns how many rows it changed.
fn run(db: &Connection, sql: &str, params: impl rusqlite::Params) -> Result<usize> {
    Ok(db.prepare_cached(sql)?.execute(params)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_format_runs_only_its_own_step() {
        let db = Connection::open_in_memory().unwrap();
        lay_out(&db).unwrap();
        migrate(&db, &[FORMATS, &["ALTER TABLE desk ADD COLUMN later INTEGER DEFAULT 7"]].concat()).unwrap();
        assert_eq!(db.query_one("SELECT later FROM desk", [], |row| row.get(0)), Ok(7));
        assert_eq!(number(&db, "user_version").unwrap(), FORMATS.len() as i64 + 1);
    }
}
