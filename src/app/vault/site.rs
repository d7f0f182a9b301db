//! A site under one key: what it keeps secret in the store, and how it seals a record.

use zeroize::Zeroizing;

use super::{KeyError, Seeds};
use crate::crypto::keys::{Key, KeyId, RecoveryKey, RecoveryLock};
use crate::crypto::seal::Sealer;
use crate::store::IssueId;
use crate::store::site::SiteRow;
use crate::store::templates::Label;

pub const SITE_ID_BYTES: usize = 16;
const SECRETS_LABEL: &str = "site secrets 1";
const RECORDS_LABEL: &str = "records 1";

pub struct Site {
    pub id: [u8; SITE_ID_BYTES],
    pub key: Key,
    pub key_id: KeyId,
    pub seeds: Seeds,
    /// Sealed with the seeds, or whoever can write the database could have the next key sealed to themselves.
    pub recovery: RecoveryLock,
    records: Sealer,
}

impl Site {
    pub fn found(key: &Key, recovery: RecoveryLock) -> Site {
        Site::new(rand::random(), key, Seeds(Key::random()), recovery)
    }

    /// The same site under another key.
    pub fn under(&self, key: &Key) -> Site {
        Site::new(self.id, key, self.seeds.clone(), self.recovery)
    }

    fn new(id: [u8; SITE_ID_BYTES], key: &Key, seeds: Seeds, recovery: RecoveryLock) -> Site {
        let records = Sealer::new(&key.derive(RECORDS_LABEL, &id));
        Site { id, key: key.clone(), key_id: key.id(), seeds, recovery, records }
    }

    pub fn unseal(row: &SiteRow, key: &Key) -> Result<Site, KeyError> {
        let secrets = Sealer::new(&key.derive(SECRETS_LABEL, &row.id)).open(&[], &row.secrets);
        match (row.id[..].try_into(), secrets.as_ref().map(|secrets| secrets.as_chunks())) {
            (Ok(id), Some(([seeds, lock], []))) => {
                Ok(Site::new(id, key, Seeds(Key::from_bytes(seeds)), RecoveryLock(*lock)))
            }
            _ => Err(KeyError::Altered),
        }
    }

    /// Opens a store or backup with no key file.
    pub fn recover(row: &SiteRow, recovery: &RecoveryKey) -> anyhow::Result<Site> {
        let Some(key) = recovery.open(&row.recovery) else {
            anyhow::bail!("wrong recovery key: it is well formed, but belongs to another site or was since replaced")
        };
        Ok(Site::unseal(row, &key)?)
    }

    pub fn row(&self) -> SiteRow {
        let secrets = Zeroizing::new([&self.seeds.0.expose()[..], &self.recovery.0].concat());
        SiteRow {
            id: self.id.to_vec(),
            key_id: self.key_id.to_vec(),
            secrets: Sealer::new(&self.key.derive(SECRETS_LABEL, &self.id)).seal(&[], &secrets),
            recovery: self.recovery.wrap(&self.key),
        }
    }

    pub fn seal(&self, label: Label, issue: &IssueId, content: &[u8]) -> Vec<u8> {
        self.records.seal(&binding(label), &Zeroizing::new([content, issue].concat()))
    }

    pub fn open(&self, label: Label, sealed: &[u8]) -> Option<(IssueId, Zeroizing<Vec<u8>>)> {
        let mut content = self.records.open(&binding(label), sealed)?;
        let (rest, &issue) = content.split_last_chunk()?;
        let length = rest.len();
        content.truncate(length);
        Some((issue, content))
    }
}

/// Only the last field is free text, so no two labels give the same bytes.
fn binding(label: Label) -> Vec<u8> {
    let Label { id, person, kind, format } = label;
    [id.as_bytes(), &format.to_le_bytes()[..], <&str>::from(kind).as_bytes(), b"\0", person.as_bytes()].concat()
}
