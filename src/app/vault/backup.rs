//! Verified copies of the store: on request, and daily in the kiosk's own folder.
//!
//! A backup is an ordinary store file. It holds no key that opens it, so making one needs none.

use std::fmt;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use rusqlite::{Connection, ErrorCode};
use serde::Serialize;
use tempfile::TempPath;

use super::keyring::Keyring;
use super::{files, purge, rotation};
use crate::app::desk::{Actor, Desk};
use crate::app::home::Home;
use crate::attendance::counted;
use crate::store::{self, Fault, Store};

const DAILY_PREFIX: &str = "daily-";
const BEFORE_RESTORE: &str = "before-restore.db";
const DAMAGED: &str = "damaged.db.kept";
/// Long enough for a wrong restore to show in a month's payroll.
const UNDO_LIFETIME: Duration = Duration::from_secs(45 * 24 * 60 * 60);

/// What a verified copy holds.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Contents {
    pub people: usize,
    pub templates: usize,
    pub punches: usize,
}

impl fmt::Display for Contents {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let people = counted(self.people as u64, "person", "people");
        let templates = counted(self.templates as u64, "template", "templates");
        write!(f, "{people}, {templates} and {}", counted(self.punches as u64, "punch", "punches"))
    }
}

/// Writes a verified copy of the store to `path`, while the kiosk runs. Only an earlier backup is overwritten.
pub fn save(desk: &Desk, path: &Path) -> Result<Contents> {
    ensure!(desk.store().exists(), "there is no store at {} to back up", desk.store().path().display());
    ensure!(!path.is_dir(), "{} is a folder; give the name of a file in it", path.display());
    ensure!(!is_the_store(desk.home(), path), "{} is the store itself; give another file", path.display());
    ensure!(
        !path.exists() || is_replaceable(path)?,
        "{} exists and is not a backup; give another name",
        path.display()
    );
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    // Making the folder could quietly put the backup on this disk, where a drive is not mounted.
    ensure!(folder.is_none_or(Path::is_dir), "there is no folder for {}", path.display());
    let contents = copy(desk.store(), path)?;
    // A store on a full or read-only disk is the one most in need of a backup.
    let _ = desk.log("backup", None, "");
    Ok(contents)
}

/// The kiosk's hourly chore: finishes what a crash interrupted, and makes today's backup if it is due.
pub fn daily(desk: &Desk, now: Timestamp) -> Result<Option<PathBuf>> {
    if !desk.store().exists() || desk.actor() == Actor::Script {
        return Ok(None);
    }
    let shelf = Shelf::lock(desk.home())?;
    let purged = purge::purge_with(&shelf, desk.home(), desk.store());
    // A key that cannot be had is reported where it is needed, and is no reason to miss a backup.
    let rotating = Keyring::load(desk.home()).is_ok_and(|ring| ring.is_some_and(|ring| ring.rotating));
    let rotated = if rotating { rotation::finish(desk, &shelf).map(drop) } else { Ok(()) };

    let kept = desk.settings().backup.daily_copies as usize;
    let today = shelf.folder.join(format!("{DAILY_PREFIX}{}.db", desk.day_of(now)));
    let due = kept > 0 && !today.exists();
    if due {
        copy(desk.store(), &today)?;
        shelf.prune(&today, kept)?;
    }
    purged.and(rotated).map(|()| due.then_some(today))
}

/// The kiosk's own backups: the daily ones, newest first, then the store as it was before the last restore.
pub fn list(home: &Home) -> Result<Vec<PathBuf>> {
    let is_backup = |name: &str| is_daily(name) || name == BEFORE_RESTORE;
    Ok(files::named(&folder(home), is_backup)?.into_iter().rev().collect())
}

fn folder(home: &Home) -> PathBuf {
    home.data().join("backups")
}

fn is_daily(name: &str) -> bool {
    name.starts_with(DAILY_PREFIX) && name.ends_with(".db")
}

/// Closing a second handle on the database would drop SQLite's locks, so it is never opened as a plain file.
pub(super) fn is_the_store(home: &Home, path: &Path) -> bool {
    let store = home.database().canonicalize().unwrap_or_default();
    path.canonicalize().is_ok_and(|path| ["", "-wal", "-shm"].iter().any(|end| path == files::suffixed(&store, end)))
}

/// An empty file, or a store that is not in use. The offset is that of the application id in SQLite's header.
fn is_replaceable(path: &Path) -> Result<bool> {
    if !path.is_file() || store::log_of(path).exists() {
        return Ok(false);
    }
    let mut header = Vec::new();
    File::open(path)?.take(72).read_to_end(&mut header)?;
    Ok(header.is_empty() || header.get(68..) == Some(&store::APPLICATION_ID.to_be_bytes()[4..]))
}

/// `VACUUM INTO` reads one snapshot without blocking writers, and copies no deleted bytes.
pub(super) fn copy(store: &Store, path: &Path) -> Result<Contents> {
    let copy = || -> Result<Contents> {
        let draft = crate::files::draft_beside(path)?;
        let name = std::path::absolute(draft.path())?;
        store.connection()?.execute("VACUUM INTO CAST(? AS TEXT)", [name.as_os_str().as_encoded_bytes()])?;
        let contents = verify(&Connection::open(&name)?)?;
        publish(draft.into_temp_path(), path)?;
        Ok(contents)
    };
    let name_damage = |error| if is_damage(&error) { store.explain(error) } else { error };
    copy().map_err(name_damage).with_context(|| format!("cannot write the backup {}", path.display()))
}

/// Gives a finished database its name, in a way that survives a power cut.
pub(super) fn publish(draft: TempPath, path: &Path) -> Result<()> {
    File::options().write(true).open(&draft)?.sync_all()?;
    // SQLite would replay them into the new file.
    files::remove_journals(path)?;
    draft.persist(path)?;
    crate::files::sync_folder(path)
}

/// Reads every page, and checks every index.
pub fn verify(db: &Connection) -> Result<Contents> {
    let verdict: String = db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    let corrupt = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT);
    ensure!(verdict == "ok", rusqlite::Error::SqliteFailure(corrupt, Some(verdict)));
    contents(db)
}

pub(super) fn contents(db: &Connection) -> Result<Contents> {
    let count = |table| db.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get::<_, u32>(0));
    let count = |table| count(table).map(|count| count as usize);
    Ok(Contents { people: count("people")?, templates: count("templates")?, punches: count("punches")? })
}

pub(super) fn is_damage(error: &anyhow::Error) -> bool {
    let code = error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
    matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
        || matches!(error.downcast_ref(), Some(Fault::Damaged(_)))
}

/// The kiosk's backups, locked, so that a copy being made cannot slip past an erasure or a rotation.
///
/// Take it before the store's write lock, never inside it.
pub(super) struct Shelf {
    home: Home,
    folder: PathBuf,
    _lock: File,
}

impl Shelf {
    pub fn lock(home: &Home) -> Result<Shelf> {
        let folder = folder(home);
        crate::files::private_folder(&folder)?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let lock = options.append(true).create(true).open(folder.join("lock"));
        let lock = lock.with_context(|| format!("cannot write in {}; check its permissions", folder.display()))?;
        lock.lock()?;
        files::remove_drafts(&folder)?;
        Ok(Shelf { home: home.clone(), folder, _lock: lock })
    }

    pub fn draft(&self) -> Result<TempPath> {
        Ok(crate::files::draft_beside(&self.before_restore())?.into_temp_path())
    }

    pub fn before_restore(&self) -> PathBuf {
        self.folder.join(BEFORE_RESTORE)
    }

    /// Where a restore puts a store that it could not read.
    pub fn damaged(&self) -> PathBuf {
        self.folder.join(DAMAGED)
    }

    /// A damaged file can be neither purged nor resealed, so it lasts only until one of those is due.
    pub fn remove_damaged(&self) -> Result<()> {
        files::remove_database(&self.damaged())
    }

    /// Opens each backup for `change`. One that is damaged is removed: it cannot be restored, only stolen.
    pub fn each(&self, mut change: impl FnMut(&Store) -> Result<()>) -> Result<()> {
        let outcomes = list(&self.home)?.into_iter().map(|path| {
            match Store::open_file(&path).and_then(|backup| change(&backup)) {
                Err(error) if is_damage(&error) => files::remove_database(&path),
                outcome => outcome,
            }
        });
        // One that fails must not shield the rest.
        outcomes.collect::<Vec<_>>().into_iter().collect()
    }

    /// Today's copy stays whatever its date, in case the clock is wrong.
    fn prune(&self, today: &Path, kept: usize) -> Result<()> {
        let dailies = files::named(&self.folder, is_daily)?;
        let surplus = dailies.into_iter().rev().filter(|path| path != today).skip(kept - 1);
        let age = |path: &Path| fs::metadata(path).and_then(|file| file.created()).ok()?.elapsed().ok();
        let expired =
            [self.before_restore(), self.damaged()].into_iter().filter(|path| age(path) > Some(UNDO_LIFETIME));
        surplus.chain(expired).try_for_each(|path| files::remove_database(&path))
    }
}
