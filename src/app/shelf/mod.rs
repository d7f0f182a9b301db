//! The kiosk's own backups, and carrying a destruction through to them.

pub mod mirror;
mod purge;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use jiff::civil::Date;

use super::home::Home;
use crate::files;
use crate::store::{self, Fault, Place, Store};
pub use purge::{purge, purge_with};

const DAILY_PREFIX: &str = "daily-";
/// What the kiosk found in a store that was deleted or replaced under it, until that is merged.
const RESCUED: &str = "rescued.db";
/// Copies that are kept for a while only. The last is the first release's, made before each restore.
const INTERIM: [&str; 3] = [Place::BEFORE_UPGRADE, RESCUED, "before-restore.db"];
/// Long enough for a fault to show in a month's payroll.
const INTERIM_LIFETIME: Duration = Duration::from_secs(45 * 24 * 60 * 60);
/// No office closes for longer, so a longer gap between daily backups is a leap of the clock.
const LONGEST_GAP_DAYS: i32 = 366;

/// The daily backups, newest first, then the other copies that can be restored.
pub fn list(home: &Home) -> Result<Vec<PathBuf>> {
    let dailies = files::named(&home.backups(), |name| day_of(name).is_some())?.into_iter().rev();
    Ok(dailies.chain(files::named(&home.backups(), |name| INTERIM.contains(&name))?).collect())
}

pub fn rescued(home: &Home) -> PathBuf {
    home.backups().join(RESCUED)
}

fn made_at(path: &Path) -> Option<SystemTime> {
    let file = fs::metadata(path).ok()?;
    [file.created(), file.modified()].into_iter().flatten().min()
}

fn day_of(name: &str) -> Option<Date> {
    name.strip_prefix(DAILY_PREFIX)?.strip_suffix(".db")?.parse().ok()
}

/// The kiosk's backups, locked, so that a copy being made cannot slip past an erasure or a rotation.
///
/// Take it before the store's write lock, never inside it.
pub struct Shelf {
    home: Home,
    _lock: File,
}

impl Shelf {
    pub fn lock(home: &Home) -> Result<Shelf> {
        let folder = home.backups();
        files::own_folder(&folder)?;
        let lock = files::open_to_append(&folder.join("lock"));
        let lock = lock.with_context(|| format!("cannot write in {}; check its permissions", folder.display()))?;
        lock.lock()?;
        files::remove_drafts(&folder)?;
        Ok(Shelf { home: home.clone(), _lock: lock })
    }

    pub fn daily(&self, day: Date) -> PathBuf {
        self.home.backups().join(format!("{DAILY_PREFIX}{day}.db"))
    }

    /// Where a restore puts a store whose facts were damaged.
    pub fn damaged(&self) -> PathBuf {
        self.home.backups().join(Place::DAMAGED)
    }

    /// Notes how many destructions the damaged file had seen. It cannot be purged, so it lasts only until the next.
    pub fn date_damaged(&self, destructions: usize) -> Result<()> {
        files::replace_file(&self.date_of_damaged(), |file| Ok(write!(file, "{destructions}")?))
    }

    fn date_of_damaged(&self) -> PathBuf {
        files::suffixed(&self.damaged(), ".seen")
    }

    pub fn remove_damaged(&self) -> Result<()> {
        store::remove_database(&self.damaged())?;
        files::remove(&self.date_of_damaged())
    }

    /// Opens each backup that `is_due` for `change`. One that is damaged is removed: it cannot be restored, only stolen.
    pub fn each(
        &self,
        own: &Store,
        is_due: impl Fn(&Path) -> Result<bool>,
        mut change: impl FnMut(&Store) -> Result<()>,
    ) -> Result<()> {
        let outcomes = list(&self.home)?.into_iter().map(|path| {
            let mut visit = || {
                if !is_due(&path)? {
                    return Ok(());
                }
                let made = made_at(&path);
                change(&Store::open(own.place().of_backup(&path), own.writer().clone())?)?;
                // A change can put a new file in its place, which is no younger for that.
                made.map_or(Ok(()), |made| Ok(File::options().write(true).open(&path)?.set_modified(made)?))
            };
            match visit() {
                Err(error) if Fault::is_damage(&error) => store::remove_database(&path),
                outcome => outcome,
            }
        });
        // One that fails must not shield the rest.
        outcomes.collect::<Vec<_>>().into_iter().collect()
    }

    /// Keeps the newest `kept` daily backups up to `today`. The clock may be wrong now or may have been, so each run of
    /// days that lies after today, or far from the others, is counted apart.
    pub fn prune(&self, today: Date, kept: usize) -> Result<()> {
        let days: Vec<_> = list(&self.home)?.iter().filter_map(|path| day_of(path.file_name()?.to_str()?)).collect();
        let is_one_run = |later: &Date, earlier: &Date| {
            (*later > today) == (*earlier > today) && (*later - *earlier).get_days() <= LONGEST_GAP_DAYS
        };
        // Once a whole set has been made under today's clock, those from its future hold nothing more.
        let is_full = days.chunk_by(is_one_run).any(|run| run[0] == today && run.len() >= kept);
        let surplus = days
            .chunk_by(is_one_run)
            .flat_map(|run| run.iter().skip(if is_full && run[0] > today { 0 } else { kept }))
            .map(|&day| self.daily(day));
        let age = |path: &Path| made_at(path)?.elapsed().ok();
        let interim = INTERIM.iter().chain([&Place::DAMAGED]).map(|name| self.home.backups().join(name));
        let expired = interim.filter(|path| age(path) > Some(INTERIM_LIFETIME));
        surplus.chain(expired).try_for_each(|path| store::remove_database(&path))
    }
}
