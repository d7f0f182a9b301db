//! One kiosk to a store: two would fight over the camera, the daily backup and the person in view.

use std::fs::{File, TryLockError};

use anyhow::{Context, Result, bail};

use crate::app::home::Home;
use crate::files::private_folder;

/// The system releases it when the process ends, however that happens.
pub struct Lock {
    _held: File,
}

impl Lock {
    pub fn take(home: &Home) -> Result<Lock> {
        private_folder(&home.data())?;
        let path = home.data().join("kiosk.lock");
        let file = File::create(&path).with_context(|| format!("cannot write to {}", home.data().display()))?;
        match file.try_lock() {
            Ok(()) => Ok(Lock { _held: file }),
            Err(TryLockError::WouldBlock) => bail!(
                "another kiosk is already running on {}; quit it first, or give this one its own --home",
                home.database().display()
            ),
            Err(TryLockError::Error(error)) => Err(error).with_context(|| format!("cannot lock {}", path.display())),
        }
    }
}
