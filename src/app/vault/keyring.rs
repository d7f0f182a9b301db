//! The key file: the site key, and the keys before it, which only open older backups.
//!
//! It is written only under the store's write lock, so that two commands never undo each other.

use std::iter;
use std::path::PathBuf;

use anyhow::Result;
use zeroize::Zeroizing;

use super::KeyError;
use super::lock::{self, Unlocked};
use super::site::{SITE_ID_BYTES, Site};
use crate::app::home::Home;
use crate::crypto::keys::{Key, RECOVERY_BYTES, RecoveryKey, RecoveryLock};
use crate::files;
use crate::store::site::SiteRow;

const ROTATING: u8 = 1;
const HOLDS_RECOVERY_KEY: u8 = 2;

pub struct Keyring {
    home: Home,
    lock: Unlocked,
    pub current: Key,
    /// Newest first.
    former: Vec<Key>,
    /// A rotation has begun, so the store may still be under the newest former key.
    pub rotating: bool,
    /// Held only until the operator says that it is written down.
    pub unsaved_recovery: Option<RecoveryKey>,
    /// The site whose recovery key was replaced here, and the new lock. Older backups still name the old one.
    renewed: ([u8; SITE_ID_BYTES], RecoveryLock),
}

impl Keyring {
    pub fn path(home: &Home) -> PathBuf {
        home.keys().join("site.key")
    }

    /// A ring with a new key, not yet saved.
    pub fn new(home: &Home) -> Result<Keyring> {
        let (home, lock, current) = (home.clone(), Unlocked::by_default()?, Key::random());
        let renewed = (Default::default(), RecoveryLock(Default::default()));
        Ok(Keyring { home, lock, current, former: Vec::new(), rotating: false, unsaved_recovery: None, renewed })
    }

    pub fn load(home: &Home) -> Result<Option<Keyring>> {
        let path = Keyring::path(home);
        let (lock, content) = if let Some(file) = files::read(&path)?.map(Zeroizing::new) {
            Unlocked::open(&file, &path)?
        } else if let Some(file) = lock::key_file_in_credential()? {
            // A credential cannot be written, so changes go to a key file that is locked with it.
            (Unlocked::with_credential()?, Unlocked::open(&file, &path)?.1)
        } else {
            return Ok(None);
        };
        Ok(Some(Keyring::parse(home.clone(), lock, &content).ok_or(KeyError::Damaged(path))?))
    }

    pub fn require(home: &Home) -> Result<Keyring> {
        Ok(Keyring::load(home)?.ok_or_else(|| KeyError::Missing(Keyring::path(home)))?)
    }

    fn parse(home: Home, lock: Unlocked, content: &[u8]) -> Option<Keyring> {
        let (flags, content) = content.split_first()?;
        let (recovery, content) = content.split_first_chunk()?;
        let (renewed_site, content) = content.split_first_chunk()?;
        let (renewed_lock, keys) = content.split_first_chunk()?;
        let mut keys = keys.as_chunks().0.iter().map(Key::from_bytes);
        Some(Keyring {
            home,
            lock,
            current: keys.next()?,
            former: keys.collect(),
            rotating: flags & ROTATING != 0,
            unsaved_recovery: (flags & HOLDS_RECOVERY_KEY != 0).then(|| RecoveryKey::from_bytes(recovery)),
            renewed: (*renewed_site, RecoveryLock(*renewed_lock)),
        })
    }

    pub fn save(&self) -> Result<()> {
        let flags =
            [ROTATING * u8::from(self.rotating) + HOLDS_RECOVERY_KEY * u8::from(self.unsaved_recovery.is_some())];
        let recovery = self.unsaved_recovery.as_ref().map_or(&[0; RECOVERY_BYTES], RecoveryKey::expose);
        let mut parts = vec![&flags[..], recovery];
        parts.extend([&self.renewed.0[..], &self.renewed.1.0]);
        parts.extend(self.keys().map(|key| &key.expose()[..]));
        self.home.replace_among_keys(&Keyring::path(&self.home), &self.lock.close(&Zeroizing::new(parts.concat())))
    }

    pub fn unlocked(&self) -> Unlocked {
        self.lock.clone()
    }

    pub fn relock(&mut self, lock: Unlocked) {
        self.lock = lock;
    }

    /// Makes `key` the current one. No key is ever dropped, since any may open some backup.
    pub fn adopt(&mut self, key: &Key) {
        self.former.insert(0, std::mem::replace(&mut self.current, key.clone()));
        self.former.retain(|former| former.id() != key.id());
        self.rotating = false;
    }

    /// Keeps a key that opens some backup.
    pub fn remember(&mut self, key: &Key) {
        self.former.push(key.clone());
    }

    /// Makes a new recovery key for a site.
    pub fn renew_recovery(&mut self, site: &mut Site) {
        site.recovery = self.unsaved_recovery.insert(RecoveryKey::random()).lock();
        self.renewed = (site.id, site.recovery);
    }

    pub fn renewed_recovery(&self, site: &[u8]) -> Option<RecoveryLock> {
        (self.renewed.0 == site).then_some(self.renewed.1)
    }

    /// Makes a new current key, for a store that is now under `from`.
    pub fn begin_rotation(&mut self, from: &Key) {
        self.adopt(from);
        self.adopt(&Key::random());
        self.rotating = true;
    }

    /// Opens the site of a store or backup with any key, past or present.
    pub fn site(&self, row: &SiteRow) -> Result<Site, KeyError> {
        if row.key_id.is_empty() {
            return Err(KeyError::Altered);
        }
        Site::unseal(row, self.key(&row.key_id).ok_or_else(|| KeyError::Wrong(Keyring::path(&self.home)))?)
    }

    /// Opens the site of a store that is to check people in, which a former key may not do.
    pub fn site_in_use(&self, row: &SiteRow) -> Result<Site, KeyError> {
        let site = self.site(row)?;
        let in_use = self.keys().take(if self.rotating { 2 } else { 1 }).any(|key| key.id() == site.key_id);
        if in_use { Ok(site) } else { Err(KeyError::Rotated) }
    }

    fn key(&self, id: &[u8]) -> Option<&Key> {
        self.keys().find(|key| key.id() == id)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        iter::once(&self.current).chain(&self.former)
    }
}
