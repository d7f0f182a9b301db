//! Verified copies of the store, on request and daily, and restoring from them.
//!
//! A backup is an ordinary store file. It holds no key that opens it, so making one needs none.

mod restore;
mod settings;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use super::desk::{Desk, Target};
use super::shelf::Shelf;
pub use super::shelf::list;
pub use crate::store::Contents;
use crate::store::{self, Survey};
pub use restore::{Request, Restored, restore};

/// Writes a verified copy of the store, while the kiosk runs. Only a backup of this site is overwritten.
pub fn save(desk: &Desk, target: &Target) -> Result<Contents> {
    let (store, path) = (desk.store(), &target.path);
    ensure!(store.exists(), "there is no store at {} to back up", store.place().database.display());
    ensure!(!path.is_dir(), "{} is a folder; give the name of a file in it", path.display());
    ensure!(!store.place().owns(path), "{} is the store itself; give another file", path.display());
    let is_on_the_shelf = |folder: PathBuf| desk.home().backups().canonicalize().is_ok_and(|shelf| shelf == folder);
    if !crate::files::folder_of(path).canonicalize().is_ok_and(is_on_the_shelf) {
        target.check_place(desk.home())?;
    }
    ensure!(!store::log_of(path).exists(), "{} is a database that is in use; give another name", path.display());
    let is_ours =
        |path: &Path| -> Result<bool> { Ok(is_same_site(&store.survey()?, &store::inspect(path)?.survey()?)) };
    target.check("a backup of this site", |path| is_ours(path).unwrap_or(false))?;
    let contents = copy(desk, path)?;
    desk.note("backup", None, "");
    Ok(contents)
}

/// Makes today's backup, if it is due.
pub(super) fn daily(desk: &Desk, shelf: &Shelf, now: Timestamp) -> Result<Option<PathBuf>> {
    let (kept, day) = (desk.settings().backup.daily_copies as usize, desk.day_of(now));
    let today = shelf.daily(day);
    if kept == 0 || today.exists() {
        return Ok(None);
    }
    copy(desk, &today)?;
    shelf.prune(day, kept).map(|()| Some(today))
}

fn copy(desk: &Desk, path: &Path) -> Result<Contents> {
    let copied = desk.store().back_up(path, |copy| settings::record_in_copy(desk.home(), copy));
    copied.with_context(|| format!("cannot write the backup {}", path.display()))
}

/// Two stores are of one site if either descends from the other, or both from a third.
fn is_same_site(ours: &Survey, theirs: &Survey) -> bool {
    let shares = |id, uids: &std::collections::HashSet<_>| {
        theirs.people.get(id).is_some_and(|(other, _)| !other.is_disjoint(uids))
    };
    ours.sites.iter().any(|site| theirs.sites.contains(site))
        || ours.people.iter().any(|(id, (uids, _))| shares(id, uids))
}
