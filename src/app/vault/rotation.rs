//! Changing the site key.
//!
//! The key file learns the new key first and keeps the old. Each database then changes in one transaction and names
//! its key, so after a kill at any point every one of them still opens.

use std::fmt;

use anyhow::Result;

use super::keyring::Keyring;
use super::site::Site;
use super::{Cause, KeyError, Refused, Vault};
use crate::app::desk::Desk;
use crate::app::shelf::Shelf;
use crate::attendance::counted;
use crate::store::templates::{self, Rows};
use crate::store::{self, Db};

#[derive(Debug, Default)]
pub struct Resealed {
    pub records: usize,
    /// They stay as they were, and are never accepted.
    pub refused: Vec<Refused>,
    pub backups: usize,
}

impl fmt::Display for Resealed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "Resealed {} and {} under a new key. The recovery key is the same; copies of the key file are out of date.",
            counted(self.records as u64, "record", "records"),
            counted(self.backups as u64, "backup", "backups"),
        )
    }
}

/// Reseals every record, and the kiosk's own backups, under a new key. The recovery key stays the same.
pub fn rotate(desk: &Desk) -> Result<Resealed> {
    let _unlocked = super::unlock(desk.home())?;
    if desk.store().read(store::site::key)?.is_none() {
        Vault::open(desk)?;
    }
    let shelf = Shelf::lock(desk.home())?;
    desk.store().write(|db| {
        let (mut ring, site) = open(desk, db)?;
        ring.begin_rotation(&site.key);
        ring.save()
    })?;
    finish(desk, &shelf)
}

/// Finishes a rotation that a crash interrupted. A key that cannot be had is reported where it is needed, not here.
pub(in crate::app) fn finish_rotation(desk: &Desk, shelf: &Shelf) -> Result<()> {
    let is_rotating = Keyring::load(desk.home()).is_ok_and(|ring| ring.is_some_and(|ring| ring.rotating));
    if is_rotating { finish(desk, shelf).map(drop) } else { Ok(()) }
}

/// Brings the store and the backups to the key file's current key.
pub(super) fn finish(desk: &Desk, shelf: &Shelf) -> Result<Resealed> {
    let (ring, site, mut resealed) = desk.store().write(|db| {
        let (ring, before) = open(desk, db)?;
        let site = before.under(&ring.current);
        let resealed = move_to(db, before, &site)?;
        db.log("rotate key", None, &format!("records: {}", resealed.records))?;
        Ok((ring, site, resealed))
    })?;
    resealed.backups = reseal_backups(desk, shelf, &ring, &site)?;
    shelf.remove_damaged()?;
    desk.store().scrub()?;
    desk.store().write(|_| {
        let mut ring = Keyring::require(desk.home())?;
        ring.rotating = false;
        ring.save()
    })?;
    Ok(resealed)
}

/// Gives the kiosk's backups the key and the recovery key of `site`. Counts them.
fn reseal_backups(desk: &Desk, shelf: &Shelf, ring: &Keyring, site: &Site) -> Result<usize> {
    let mut count = 0;
    shelf.each(
        desk.store(),
        |_| Ok(true),
        |backup| {
            let row = backup.read(store::site::key)?;
            if let Some(before) = row.filter(|row| row.id == site.id).and_then(|row| ring.site(&row).ok()) {
                backup.write(|db| move_to(db, before, site))?;
                backup.scrub()?;
                count += 1;
            }
            Ok(())
        },
    )?;
    Ok(count)
}

/// Moves one database from one key to another.
fn move_to(db: &Db, from: Site, to: &Site) -> Result<Resealed> {
    store::site::set_key(db, &to.row())?;
    reseal(db, &[from], to, false)
}

/// Seals under `to` each record that one of `from` opens. Contents keep their issue, so what was retired stays retired.
///
/// An earlier key may have been stolen, so with `only_trusted` the check key must also vouch for the record.
pub(super) fn reseal(db: &Db, from: &[Site], to: &Site, only_trusted: bool) -> Result<Resealed> {
    let (mut drafts, mut resealed) = (Vec::new(), Resealed::default());
    templates::each(db, Rows::All, |label, sealed| {
        if to.open(label, sealed).is_none() {
            let current = templates::current(db, label.id).ok().filter(|current| current.is_trusted || !only_trusted);
            let Some((current, (issue, content))) = current.zip(from.iter().find_map(|site| site.open(label, sealed)))
            else {
                resealed.refused.push(Refused::of(label, Cause::Altered));
                return Ok(());
            };
            drafts.push(current.resealed(to.seal(label, &issue, &content)));
        }
        resealed.records += 1;
        Ok(())
    })?;
    db.record_all(drafts).map(|()| resealed)
}

/// The key file and the store's site, under whichever key it is.
pub(super) fn open(desk: &Desk, db: &Db) -> Result<(Keyring, Site)> {
    let ring = Keyring::require(desk.home())?;
    let site = ring.site(&store::site::key(db)?.ok_or(KeyError::Altered)?)?;
    Ok((ring, site))
}
