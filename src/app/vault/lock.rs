//! What protects the key file: its permissions alone, a passphrase, or a systemd credential.
//!
//! The file is a header, then content sealed to that header. With permissions alone, the sealing key comes from the
//! header itself, and only shows damage.

use std::env;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use anyhow::{Result, ensure};
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;
use zeroize::Zeroizing;

use super::KeyError;
use super::keyring::Keyring;
use crate::app::home::Home;
use crate::crypto::keys::{KEY_BYTES, Key};
use crate::crypto::seal::Sealer;
use crate::files;

const MAGIC: &[u8; 14] = b"palmclock key\n";
const VERSION: u8 = 1;
/// The magic, the version, the guard and a 16-byte salt.
const HEADER_BYTES: usize = 32;
/// RFC 9106's second recommendation, in one lane. Part of format 1, so no file can ask for more work.
const ARGON2_MEMORY_KIB: u32 = 64 * 1024;
const ARGON2_PASSES: u32 = 3;
/// NIST SP 800-63B's least length, in characters.
const SHORTEST_PASSPHRASE: usize = 8;
const CREDENTIAL_NAME: &str = "palmclock.key";
const PASSPHRASE_VARIABLE: &str = "PALMCLOCK_PASSPHRASE";

/// Lets every part of a process open the key file after one question. Being weak, it keeps no secret alive itself.
static LAST_UNLOCKED: Mutex<Weak<Lock>> = Mutex::new(Weak::new());

/// Puts a question, and gives `None` if there is nobody to ask.
type Ask = fn(&str) -> Result<Option<Zeroizing<String>>>;
static ASK: OnceLock<Ask> = OnceLock::new();

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Guard {
    #[strum(to_string = "file permissions")]
    Permissions = 0,
    #[strum(to_string = "a passphrase")]
    Passphrase = 1,
    #[strum(to_string = "a systemd credential")]
    Credential = 2,
}

struct Lock {
    header: [u8; HEADER_BYTES],
    guard: Guard,
    sealer: Sealer,
}

/// While one of these lives, the process is not asked for the passphrase again.
#[derive(Clone)]
pub struct Unlocked(Arc<Lock>);

/// Says how this process asks for a passphrase that is not in its environment.
pub fn ask_for_passphrase_with(ask: Ask) {
    ASK.get_or_init(|| ask);
}

/// Asks for the passphrase now, if there is one. `None` if there is no key yet.
pub fn unlock(home: &Home) -> Result<Option<Unlocked>> {
    Ok(Keyring::load(home)?.map(|ring| ring.unlocked()))
}

impl Unlocked {
    /// For a new key file: the strongest guard that this process was given.
    pub(super) fn by_default() -> Result<Unlocked> {
        match (credential()?, passphrase_variable()) {
            (Some(_), _) => Unlocked::with_credential(),
            (None, Some(passphrase)) => Unlocked::with_passphrase(&passphrase),
            (None, None) => Unlocked::with_permissions(),
        }
    }

    pub fn with_permissions() -> Result<Unlocked> {
        Unlocked::fresh(Guard::Permissions, &[])
    }

    pub fn with_passphrase(passphrase: &str) -> Result<Unlocked> {
        let long_enough = passphrase.chars().count() >= SHORTEST_PASSPHRASE;
        ensure!(long_enough, "a passphrase needs at least {SHORTEST_PASSPHRASE} characters");
        Unlocked::fresh(Guard::Passphrase, &normalised(passphrase))
    }

    pub fn with_credential() -> Result<Unlocked> {
        let Some(secret) = credential()? else {
            anyhow::bail!("this process was not given the systemd credential {CREDENTIAL_NAME}")
        };
        ensure!(secret.len() >= KEY_BYTES, "the credential {CREDENTIAL_NAME} needs at least {KEY_BYTES} random bytes");
        Unlocked::fresh(Guard::Credential, &secret)
    }

    pub fn guard(&self) -> Guard {
        self.0.guard
    }

    /// The bytes of a key file that holds `content`.
    pub(super) fn close(&self, content: &[u8]) -> Zeroizing<Vec<u8>> {
        Zeroizing::new([&self.0.header[..], &self.0.sealer.seal(&self.0.header, content)].concat())
    }

    /// Opens the bytes of a key file, asking for what its header says it needs.
    pub(super) fn open(file: &[u8], path: &Path) -> Result<(Unlocked, Zeroizing<Vec<u8>>)> {
        let damaged = || KeyError::Damaged(path.to_owned());
        let (header, sealed) = file.split_first_chunk::<HEADER_BYTES>().ok_or_else(damaged)?;
        let (guard, wrong) = match header.strip_prefix(MAGIC) {
            Some([VERSION, 0, ..]) => (Guard::Permissions, damaged()),
            Some([VERSION, 1, ..]) => (Guard::Passphrase, KeyError::WrongPassphrase),
            Some([VERSION, 2, ..]) => (Guard::Credential, KeyError::WrongCredential),
            Some([version, ..]) if *version > VERSION => return Err(KeyError::Newer(path.to_owned()).into()),
            _ => return Err(damaged().into()),
        };
        let mut last = LAST_UNLOCKED.lock().unwrap_or_else(PoisonError::into_inner);
        let lock = match last.upgrade().filter(|lock| lock.header == *header) {
            Some(lock) => Unlocked(lock),
            None => Unlocked::derive(*header, guard, &secret_for(guard)?)?,
        };
        let content = lock.0.sealer.open(header, sealed).ok_or(wrong)?;
        if guard == Guard::Passphrase {
            *last = Arc::downgrade(&lock.0);
        }
        Ok((lock, content))
    }

    fn fresh(guard: Guard, secret: &[u8]) -> Result<Unlocked> {
        let mut header: [u8; HEADER_BYTES] = rand::random();
        header[..MAGIC.len() + 2].copy_from_slice(&[&MAGIC[..], &[VERSION, guard as u8]].concat());
        Unlocked::derive(header, guard, secret)
    }

    fn derive(header: [u8; HEADER_BYTES], guard: Guard, secret: &[u8]) -> Result<Unlocked> {
        let key = match guard {
            Guard::Passphrase => Key::from_passphrase(secret, &header, ARGON2_MEMORY_KIB, ARGON2_PASSES)?,
            Guard::Permissions | Guard::Credential => Key::from_secret(secret, "key file", &header),
        };
        Ok(Unlocked(Arc::new(Lock { header, guard, sealer: Sealer::new(&key) })))
    }
}

/// The credential, if it is itself a key file. It then stands in while `keys/` holds none.
pub(super) fn key_file_in_credential() -> Result<Option<Zeroizing<Vec<u8>>>> {
    Ok(credential()?.filter(|secret| secret.starts_with(MAGIC)))
}

fn secret_for(guard: Guard) -> Result<Zeroizing<Vec<u8>>> {
    Ok(match (guard, passphrase_variable()) {
        (Guard::Permissions, _) => Zeroizing::default(),
        (Guard::Credential, _) => credential()?.ok_or(KeyError::NeedsCredential)?,
        (Guard::Passphrase, Some(passphrase)) => normalised(&passphrase),
        (Guard::Passphrase, None) => {
            let typed = ASK.get().map(|ask| ask("Passphrase for the site key")).transpose()?.flatten();
            normalised(&typed.ok_or(KeyError::NeedsPassphrase)?)
        }
    })
}

/// Keyboards differ in how they compose an accented letter.
fn normalised(passphrase: &str) -> Zeroizing<Vec<u8>> {
    let mut text = String::with_capacity(4 * passphrase.len());
    text.extend(passphrase.nfc());
    Zeroizing::new(text.into_bytes())
}

fn passphrase_variable() -> Option<Zeroizing<String>> {
    env::var(PASSPHRASE_VARIABLE).ok().filter(|text| !text.is_empty()).map(Zeroizing::new)
}

fn credential() -> Result<Option<Zeroizing<Vec<u8>>>> {
    let Some(folder) = env::var_os("CREDENTIALS_DIRECTORY") else { return Ok(None) };
    Ok(files::read(&Path::new(&folder).join(CREDENTIAL_NAME))?.map(Zeroizing::new))
}
