//! Why the site key cannot be had, each with what to do about it.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error(
        "the site key is missing, so no hand can be read; people and punches are safe. Put {0} back, or run \
         `palmclock key recover` with the recovery key. If both are lost, `palmclock key reset` starts again"
    )]
    Missing(PathBuf),
    #[error(
        "wrong site key: {0} does not belong to this store. Put the right file back, or run `palmclock key recover` \
         with the recovery key"
    )]
    Wrong(PathBuf),
    #[error(
        "the key file {0} is damaged or is not a site key. Put a good copy back, or run `palmclock key recover` with \
         the recovery key"
    )]
    Damaged(PathBuf),
    #[error("the key file {0} comes from a newer palmclock; upgrade this one")]
    Newer(PathBuf),
    #[error(
        "this database is sealed under a key that has since been rotated, so its records are refused. If you put an \
         old copy back on purpose, run `palmclock key rotate` to reseal it"
    )]
    Rotated,
    #[error("the store's record of its key is missing or was altered; run `palmclock restore` with a backup")]
    Altered,
    #[error("the site key is under a passphrase; start palmclock in a terminal, or set PALMCLOCK_PASSPHRASE")]
    NeedsPassphrase,
    #[error("wrong passphrase for the site key. If it is forgotten, run `palmclock key recover` with the recovery key")]
    WrongPassphrase,
    #[error(
        "the site key is under the systemd credential palmclock.key, which this process was not given; start it \
         with LoadCredentialEncrypted=palmclock.key"
    )]
    NeedsCredential,
    #[error("the systemd credential palmclock.key does not open the site key")]
    WrongCredential,
}

impl KeyError {
    /// Whether the key may be gone for good, and not just in need of an upgrade or a rotation.
    pub fn is_loss(&self) -> bool {
        !matches!(self, KeyError::Newer(_) | KeyError::Rotated)
    }
}
