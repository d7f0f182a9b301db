//! Brings a backup that is being restored, and the store, under one key.

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;

use super::keyring::Keyring;
use super::site::Site;
use super::{KeyError, admit, recovery, rotation};
use crate::app::home::Home;
use crate::crypto::keys::RecoveryKey;
use crate::store::templates::ledger::Marks;
use crate::store::templates::site::SiteRow;
use crate::store::templates::{self, Rows};

/// Afterwards the backup's rows can be copied into `db` as they are. Returns warnings for the operator.
pub fn align(
    home: &Home,
    db: &Connection,
    backup: &Connection,
    retired: &Marks,
    recovery: Option<&RecoveryKey>,
) -> Result<Vec<String>> {
    let Some(backup_row) = templates::site::read(backup)? else { return Ok(Vec::new()) };
    let (own_row, foreign) = match templates::site::read(db)? {
        Some(row) if row.id != backup_row.id => (None, true),
        row => (row, false),
    };
    ensure!(
        !foreign || !templates::any(db)?,
        "this backup is of another site, and its templates cannot be mixed with those enrolled here; \
         restore it into an empty --home, or revoke the people here first"
    );
    let mut warnings = Vec::new();
    if foreign {
        warnings.push("the backup's recovery key now applies, not the one that this machine showed".to_owned());
    }
    let is_altered =
        |row: &SiteRow| Keyring::require(home).is_ok_and(|ring| matches!(ring.site(row), Err(KeyError::Altered)));
    let own_row = own_row.filter(|row| !is_altered(row));
    let row = own_row.as_ref().unwrap_or(&backup_row);
    let ring = match recovery {
        Some(recovery) => Ok(recovered_ring(home, row, &backup_row, recovery)?),
        None => Keyring::require(home),
    };
    let (mut site, ring) = match ring.and_then(|ring| Ok((ring.site(row)?, ring))) {
        Ok(opened) => opened,
        // People and punches never wait for a key, and sealed rows are as good here as in the backup.
        Err(error) if error.is::<KeyError>() && row.key_id == backup_row.key_id => {
            templates::site::write(db, row)?;
            warnings.push(error.to_string());
            return Ok(warnings);
        }
        Err(error) => return Err(error),
    };
    let from = ring.site(&backup_row).ok().context("the key file does not open this backup; add --recovery-key")?;
    if own_row.is_none() {
        site.recovery = ring.renewed_recovery(&site.id).unwrap_or(site.recovery);
    }
    let to = site.under(&ring.current);
    for (file, from) in [(db, &site), (backup, &from)] {
        if from.key_id != to.key_id {
            rotation::reseal(file, from, &to)?;
        }
    }
    templates::site::write(db, &to.row())?;
    warnings.extend(prefer_sound_rows(db, backup, &to, retired)?);
    Ok(warnings)
}

/// The key file, made if need be, with the keys that the recovery key opens.
fn recovered_ring(home: &Home, row: &SiteRow, backup_row: &SiteRow, recovery: &RecoveryKey) -> Result<Keyring> {
    let mut ring = recovery::key_file_or_new(home)?;
    if ring.site(row).is_err() {
        ring.adopt(&Site::recover(row, recovery)?.key);
    }
    if ring.site(backup_row).is_err() {
        ring.remember(&Site::recover(backup_row, recovery)?.key);
    }
    ring.save()?;
    Ok(ring)
}

/// Lets the backup's copy of a record take the place of one that is refused here.
fn prefer_sound_rows(db: &Connection, backup: &Connection, site: &Site, retired: &Marks) -> Result<Vec<String>> {
    let (mut refused, mut outdated) = (Vec::new(), Vec::new());
    templates::each(db, Rows::All, |label, sealed| {
        refused.extend(admit(site, retired, label, sealed).err());
        Ok(())
    })?;
    let mut warnings = Vec::new();
    for refused in refused {
        if templates::exists(backup, refused.id)? {
            templates::delete(db, refused.id)?;
        }
    }
    templates::each(backup, Rows::All, |label, sealed| {
        match (admit(site, retired, label, sealed), site.open(label, sealed)) {
            (Ok(_), _) => {}
            (Err(refused), None) => warnings.push(format!("in the backup, {refused}")),
            // Reissued since. If the newer content is lost, the hand still works, and is reissued once more.
            (Err(_), Some((_, content))) => outdated.push((label.id, site.seal(label, &rand::random(), &content))),
        }
        Ok(())
    })?;
    for (id, sealed) in outdated {
        templates::reseal(backup, id, &sealed)?;
        templates::request_reissue(backup, Rows::One(id))?;
    }
    Ok(warnings)
}
