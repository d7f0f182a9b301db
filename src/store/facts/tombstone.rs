//! Marks of what was revoked, replaced or erased. They only add up, and they name nobody.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::RecordId;

const ISSUE_TAG: u8 = b'i';
const PERSON_TAG: u8 = b'p';
const TEXT_TAG: u8 = b't';

/// Random, and new with each content of a record. It travels inside the seal.
pub type IssueId = [u8; 16];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Tombstone {
    /// A destroyed record.
    Record(RecordId),
    /// Content that a record no longer has.
    Issue(IssueId),
    /// An erased person, as the hash of a random number that was erased with them.
    Person([u8; 16]),
    /// What was typed in the fact with this uid: a name, a reason or a detail.
    Text(Uuid),
}

pub type Tombstones = HashSet<Tombstone>;

impl Tombstone {
    pub fn person(uid: Uuid) -> Tombstone {
        let hash = Sha256::new().chain_update("palmclock erased person").chain_update(uid).finalize();
        Tombstone::Person(*hash.first_chunk().expect("a tombstone is shorter than a hash"))
    }

    pub fn record(&self) -> Option<RecordId> {
        if let Tombstone::Record(id) = self { Some(*id) } else { None }
    }

    /// Whether it removes facts or parts of them, and not only secrets.
    pub fn erases(&self) -> bool {
        matches!(self, Tombstone::Person(_) | Tombstone::Text(_))
    }

    pub(in crate::store) fn to_bytes(self) -> Vec<u8> {
        match self {
            Tombstone::Record(id) => id.as_bytes().to_vec(),
            Tombstone::Issue(id) => [&[ISSUE_TAG][..], &id].concat(),
            Tombstone::Person(hash) => [&[PERSON_TAG][..], &hash].concat(),
            Tombstone::Text(uid) => [&[TEXT_TAG][..], uid.as_bytes()].concat(),
        }
    }

    pub(in crate::store) fn from_bytes(bytes: &[u8]) -> Option<Tombstone> {
        match bytes.split_last_chunk()? {
            ([], id) => Some(Tombstone::Record(Uuid::from_bytes(*id))),
            ([ISSUE_TAG], id) => Some(Tombstone::Issue(*id)),
            ([PERSON_TAG], hash) => Some(Tombstone::Person(*hash)),
            ([TEXT_TAG], uid) => Some(Tombstone::Text(Uuid::from_bytes(*uid))),
            _ => None,
        }
    }
}

impl From<Tombstone> for String {
    fn from(tombstone: Tombstone) -> String {
        hex::encode(tombstone.to_bytes())
    }
}

impl TryFrom<String> for Tombstone {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Tombstone, &'static str> {
        hex::decode(text).ok().and_then(|bytes| Tombstone::from_bytes(&bytes)).ok_or("not a tombstone")
    }
}
