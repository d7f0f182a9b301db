//! Where settings, data, keys and models live.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use directories::ProjectDirs;

use crate::files;
use crate::store::{self, KioskLock, Place};

/// The folders of one site. Nothing is created until something is written.
#[derive(Clone, Debug)]
pub struct Home {
    config: PathBuf,
    state: PathBuf,
}

impl Home {
    /// Everything under one folder.
    pub fn at(folder: &Path) -> Home {
        Home { config: folder.to_owned(), state: folder.to_owned() }
    }

    /// The user's usual folders on this platform.
    pub fn of_user() -> Result<Home> {
        let folders = ProjectDirs::from("", "", "palmclock").context("this user has no home folder; give --home")?;
        Ok(Home { config: folders.config_local_dir().to_owned(), state: folders.data_local_dir().to_owned() })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// Never inside [`Home::data`], so that copying the data does not copy the key.
    pub fn keys(&self) -> PathBuf {
        self.config.join("keys")
    }

    pub fn data(&self) -> PathBuf {
        self.state.join("data")
    }

    pub fn database(&self) -> PathBuf {
        self.data().join("palmclock.db")
    }

    /// The kiosk's own backups.
    pub fn backups(&self) -> PathBuf {
        self.data().join("backups")
    }

    pub fn store(&self) -> Place {
        Place { database: self.database(), check_key: self.keys().join("check.key"), shelf: Some(self.backups()) }
    }

    /// Whether the store is in an earlier format, so that opening it will take a while.
    pub fn awaits_upgrade(&self) -> bool {
        store::is_outdated(&self.store())
    }

    /// Fails if a kiosk is running here, and keeps another from starting while the lock lives.
    pub fn lock_for_kiosk(&self) -> Result<KioskLock> {
        KioskLock::take(&self.store())
    }

    /// Replaces a file in the keys folder. The store's write lock is held, so any other draft there is left by a crash.
    pub(super) fn replace_among_keys(&self, path: &Path, content: &[u8]) -> Result<()> {
        files::replace_own_file(path, content)?;
        files::remove_drafts(&self.keys())
    }

    pub fn models(&self) -> PathBuf {
        self.state.join("models")
    }
}
