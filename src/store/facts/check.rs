//! The two checks on every row that matters: a digest that anyone can test, and a tag that needs the check key.

use std::path::Path;

use anyhow::Result;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use crate::crypto::keys::{KEY_BYTES, Key};
use crate::files;

const MAGIC: &[u8] = b"palmclock check 1\n";

/// SHA-256 of a row.
#[derive(Clone, Copy)]
pub struct Hash([u8; 32]);

/// Hashes fields so that no two rows give the same bytes.
#[derive(Default)]
pub struct Hasher(Sha256);

impl Hasher {
    pub fn field(mut self, bytes: impl AsRef<[u8]>) -> Hasher {
        self.0.update((bytes.as_ref().len() as u32).to_le_bytes());
        self.0.update(bytes);
        self
    }

    pub fn number(self, number: i64) -> Hasher {
        self.field(number.to_le_bytes())
    }

    pub fn finish(self) -> Hash {
        Hash(self.0.finalize().into())
    }
}

impl Hash {
    pub fn of(bytes: impl AsRef<[u8]>) -> Hash {
        Hasher::default().field(bytes).finish()
    }

    pub fn digest(&self) -> i64 {
        first_number(&self.0)
    }

    pub fn name(&self) -> uuid::Uuid {
        uuid::Uuid::from_bytes(*self.0.first_chunk().expect("a uid is shorter than a hash"))
    }
}

fn first_number(bytes: &[u8]) -> i64 {
    i64::from_le_bytes(*bytes.first_chunk().expect("a check is shorter than a hash"))
}

/// This machine's secret for HMAC-SHA-256 tags. It opens nothing, so it lies unguarded and no punch waits for it.
#[derive(Clone)]
pub struct CheckKey {
    mac: Hmac<Sha256>,
    pub id: i64,
}

impl CheckKey {
    /// `None` if the file is missing or damaged.
    pub fn load(file: &Path) -> Option<CheckKey> {
        let bytes = Zeroizing::new(std::fs::read(file).ok()?);
        let (key, id) = bytes.strip_prefix(MAGIC)?.split_first_chunk::<KEY_BYTES>()?;
        Some(CheckKey::new(key)).filter(|key| key.id.to_le_bytes() == id)
    }

    pub fn create(file: &Path) -> Result<CheckKey> {
        let secret = Key::random();
        let key = CheckKey::new(secret.expose());
        let bytes = Zeroizing::new([MAGIC, secret.expose(), &key.id.to_le_bytes()].concat());
        files::replace_own_file(file, &bytes[..])?;
        Ok(key)
    }

    fn new(secret: &[u8]) -> CheckKey {
        let mut key = CheckKey { mac: Hmac::new_from_slice(secret).expect("HMAC takes a key of any length"), id: 0 };
        key.id = key.tag(&Hash([0; 32]));
        key
    }

    /// 64 bits, which is plenty where a forger cannot test a guess.
    pub fn tag(&self, hash: &Hash) -> i64 {
        first_number(&self.mac.clone().chain_update(hash.0).finalize().into_bytes())
    }
}
