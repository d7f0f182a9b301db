//! A site's first key, the recovery key, and the ways back when a key is lost.

use anyhow::{Context, Result, ensure};
use zeroize::Zeroizing;

use super::keyring::Keyring;
use super::site::Site;
use super::{KeyError, Unlocked, Vault, rotation};
use crate::app::desk::Desk;
use crate::app::home::Home;
use crate::app::shelf::Shelf;
use crate::crypto::keys::{Key, RecoveryKey};
use crate::files;
use crate::store::templates::{self, Rows};
use crate::store::{self, Db};

/// Gives a store its first key. A key file that is already there is kept, as it may open backups.
pub(super) fn found_site(desk: &Desk, db: &Db) -> Result<Vault> {
    ensure!(!templates::any(db)?, KeyError::Altered);
    let mut ring = Keyring::load(desk.home())?.map_or_else(|| Keyring::new(desk.home()), Ok)?;
    let recovery = ring.unsaved_recovery.get_or_insert_with(RecoveryKey::random).lock();
    let site = Site::found(&ring.current, recovery);
    ring.save()?;
    store::site::set_key(db, &site.row())?;
    db.log("create key", None, "")?;
    Ok(Vault { site, unlocked: ring.unlocked() })
}

/// The recovery key as it is to be written down, until [`note_saved`]. Makes the site key if there is none.
pub fn unsaved(desk: &Desk) -> Result<Option<Zeroizing<String>>> {
    let vault = Vault::open(desk)?;
    let recovery = Keyring::require(desk.home())?.unsaved_recovery;
    // After a restore, the key file may hold that of a site which is no more.
    Ok(recovery.filter(|key| key.lock() == vault.site.recovery).map(|key| key.written()))
}

/// The operator has the recovery key, so this machine forgets it.
pub fn note_saved(desk: &Desk) -> Result<()> {
    change_key_file(desk, "save recovery key", "", |ring| ring.unsaved_recovery = None)
}

/// Puts the key file under another guard.
pub fn guard_with(desk: &Desk, lock: Unlocked) -> Result<()> {
    change_key_file(desk, "guard key", &lock.guard().to_string(), |ring| ring.relock(lock))
}

fn change_key_file(desk: &Desk, action: &str, detail: &str, change: impl FnOnce(&mut Keyring)) -> Result<()> {
    let _open = Vault::open(desk)?;
    desk.store().write(|db| {
        let mut ring = Keyring::require(desk.home())?;
        change(&mut ring);
        db.log(action, None, detail)?;
        ring.save()
    })
}

/// Replaces the recovery key, which [`unsaved`] then shows, and rotates the site key, which the old one could open.
pub fn renew(desk: &Desk) -> Result<()> {
    let _open = Vault::open(desk)?;
    let shelf = Shelf::lock(desk.home())?;
    desk.store().write(|db| {
        let (mut ring, mut site) = rotation::open(desk, db)?;
        ring.renew_recovery(&mut site);
        ring.begin_rotation(&site.key);
        ring.save()?;
        store::site::set_key(db, &site.row())?;
        db.log("replace recovery key", None, "")
    })?;
    rotation::finish(desk, &shelf).map(drop)
}

/// Makes a key file for the store from the recovery key.
pub fn recover(desk: &Desk, recovery: &RecoveryKey) -> Result<()> {
    let row = || desk.store().read(store::site::key)?.context("this store has no key yet; restore a backup first");
    row()?;
    desk.store().write(|db| {
        let site = Site::recover(&row()?, recovery)?;
        let mut ring = key_file_or_new(desk.home())?;
        ring.adopt(&site.key);
        db.log("recover key", None, "")?;
        ring.save()
    })?;
    renew_check_key(desk)
}

/// Destroys every template and starts a new key, for when no key is left. Counts the templates.
pub fn reset(desk: &Desk) -> Result<usize> {
    ensure!(
        Vault::open_existing(desk).is_err_and(|error| error.downcast_ref().is_some_and(KeyError::is_loss)),
        "the site key is not lost, so nothing was destroyed; `palmclock key rotate` changes it"
    );
    let destroyed = desk.store().write(|db| {
        let destroyed = templates::destroy(db, Rows::All, None)?;
        let mut ring = key_file_or_new(desk.home())?;
        ring.adopt(&Key::random());
        ring.unsaved_recovery = None;
        ring.save()?;
        db.log("reset key", None, &format!("templates: {destroyed}"))?;
        found_site(desk, db).map(|_| destroyed)
    })?;
    desk.purge()?;
    renew_check_key(desk)?;
    Ok(destroyed)
}

/// The check key is mostly lost along with the site key.
fn renew_check_key(desk: &Desk) -> Result<()> {
    if desk.store().has_check_key() { Ok(()) } else { desk.vouch().map(drop) }
}

/// A key file that cannot be opened is set aside, never overwritten: its passphrase may yet be remembered.
pub(super) fn key_file_or_new(home: &Home) -> Result<Keyring> {
    let path = Keyring::path(home);
    match Keyring::load(home) {
        Ok(Some(ring)) => Ok(ring),
        Ok(None) => Keyring::new(home),
        Err(error) if error.downcast_ref().is_some_and(KeyError::is_loss) => {
            let aside = files::suffixed(&path, &format!(".unopened-{}", hex::encode(rand::random::<[u8; 4]>())));
            home.replace_among_keys(&aside, &files::read(&path)?.unwrap_or_default())?;
            Keyring::new(home)
        }
        Err(error) => Err(error),
    }
}
