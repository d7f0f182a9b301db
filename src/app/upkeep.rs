//! What a kiosk sees to by itself. All but [`watch_store`] is slow, and belongs on a thread of its own.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use super::backup::{self, Request};
use super::desk::{Actor, Desk};
use super::shelf::{self, Shelf};
use super::vault;
use crate::attendance::counted;
use crate::store::{self, Upset};

/// Finishes what a crash interrupted, runs retention, and makes today's backup if it is due.
pub fn hourly(desk: &Desk, now: Timestamp) -> Result<Option<PathBuf>> {
    if !desk.store().exists() || desk.actor() == Actor::Script {
        return Ok(None);
    }
    // Retention goes first, so that today's backup does not hold what is due to be destroyed.
    let retained = desk.run_retention().map(drop);
    let shelf = Shelf::lock(desk.home())?;
    let purged = shelf::purge_with(&shelf, desk.store());
    let rotated = vault::finish_rotation(desk, &shelf);
    // A keys folder that is away may come back with the check key in it.
    let is_lost = !desk.store().has_check_key() && desk.home().keys().exists();
    let vouched = if is_lost { desk.vouch().map(drop) } else { Ok(()) };
    let made = backup::daily(desk, &shelf, now)?;
    retained.and(purged).and(rotated).and(vouched).map(|()| made)
}

/// Reads the whole store, and fails if any of it is damaged or was edited.
pub fn check_store(desk: &Desk) -> Result<()> {
    let verdict = desk.store().verify()?;
    ensure!(verdict.damage.is_empty(), "the store is damaged or was edited; run `palmclock doctor`");
    ensure!(verdict.unvouched.is_empty(), "the store may have been edited; run `palmclock doctor`");
    Ok(())
}

/// Stores the punches that wait, and puts back all that is lost if the store was deleted, replaced or overwritten. It
/// is quick otherwise. Returns what to tell the office. The caller holds the kiosk's lock.
pub fn watch_store(desk: &Desk) -> Result<Option<String>> {
    let rescued = shelf::rescued(desk.home());
    let news =
        match desk.store().watch(&rescued).context("the database was deleted, replaced or damaged under the kiosk")? {
            None => None,
            Some(Upset::Overwritten(punches)) => Some(format!(
                "an earlier copy was written over the database. {} put back; restore the latest backup for the rest",
                counted(punches as u64, "punch was", "punches were")
            )),
            Some(Upset::Displaced) => {
                let request = Request { backup: Some(&rescued), as_kiosk: true, ..Request::default() };
                let restored = backup::restore(desk.home(), desk.actor(), request);
                restored.with_context(|| {
                    format!("the database was deleted or replaced, and all that it held is in {}", rescued.display())
                })?;
                store::remove_database(&rescued)?;
                Some(
                    "the database was deleted or replaced while the kiosk ran. All that it held has been put back"
                        .to_owned(),
                )
            }
        };
    desk.store().take_in_waiting();
    Ok(news)
}
