//! Changing the site key.
//!
//! The key file learns the new key first and keeps the old. Each database then changes in one transaction and names
//! its key, so after a kill at any point every one of them still opens.

use std::fmt;

use anyhow::Result;
use rusqlite::Connection;

use super::backup::Shelf;
use super::keyring::Keyring;
use super::site::Site;
use super::{KeyError, Refused, Vault, purge};
use crate::app::desk::Desk;
use crate::attendance::counted;
use crate::store::templates::{self, Rows};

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
    if desk.store().read(templates::site::read)?.is_none() {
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

/// Brings the store and the backups to the key file's current key.
pub(super) fn finish(desk: &Desk, shelf: &Shelf) -> Result<Resealed> {
    let (ring, site, mut resealed) = desk.store().write(|db| {
        let (ring, before) = open(desk, db)?;
        let site = before.under(&ring.current);
        let resealed = reseal(db, &before, &site)?;
        desk.log("rotate key", None, &format!("records: {}", resealed.records))?;
        Ok((ring, site, resealed))
    })?;
    resealed.backups = reseal_backups(shelf, &ring, &site)?;
    shelf.remove_damaged()?;
    purge::scrub(desk.store(), false)?;
    desk.store().write(|_| {
        let mut ring = Keyring::require(desk.home())?;
        ring.rotating = false;
        ring.save()
    })?;
    Ok(resealed)
}

/// Gives the kiosk's backups the key and the recovery key of `site`. Counts them.
pub(super) fn reseal_backups(shelf: &Shelf, ring: &Keyring, site: &Site) -> Result<usize> {
    let mut count = 0;
    shelf.each(|backup| {
        let row = backup.read(templates::site::read)?;
        if let Some(before) = row.filter(|row| row.id == site.id).and_then(|row| ring.site(&row).ok()) {
            backup.write(|db| reseal(db, &before, site))?;
            purge::scrub(backup, false)?;
            count += 1;
        }
        Ok(())
    })?;
    Ok(count)
}

/// Moves one database from one key to another. Contents keep their ids, so what was retired stays retired.
pub(super) fn reseal(db: &Connection, from: &Site, to: &Site) -> Result<Resealed> {
    let (mut seals, mut refused) = (Vec::new(), Vec::new());
    templates::each(db, Rows::All, |label, sealed| {
        match from.open(label, sealed) {
            Some((issue, content)) => seals.push((label.id, to.seal(label, &issue, &content))),
            None => refused.push(Refused::of(label, false)),
        }
        Ok(())
    })?;
    seals.iter().try_for_each(|(id, sealed)| templates::reseal(db, *id, sealed))?;
    templates::site::write(db, &to.row())?;
    Ok(Resealed { records: seals.len(), refused, backups: 0 })
}

/// The key file and the store's site, under whichever key it is.
pub(super) fn open(desk: &Desk, db: &Connection) -> Result<(Keyring, Site)> {
    let ring = Keyring::require(desk.home())?;
    let site = ring.site(&templates::site::read(db)?.ok_or(KeyError::Altered)?)?;
    Ok((ring, site))
}
