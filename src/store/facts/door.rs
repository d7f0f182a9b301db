//! What one store file keeps for itself: its door's id and counters, and the tally that shows a missing fact.

use anyhow::Result;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Fact;
use super::check::{CheckKey, Hash};
use crate::files::Identity;
use crate::store::FORMAT;
use crate::store::sql::{first, run};

/// What deleted bytes may still lie in the file or its WAL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Residue {
    #[default]
    None,
    Secrets,
    Anything,
}

/// How many facts there are, and the sum of their digests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub count: i64,
    sum: i64,
}

impl Tally {
    pub fn add(&mut self, digest: i64) {
        *self = Tally { count: self.count + 1, sum: self.sum.wrapping_add(digest) };
    }

    pub fn remove(&mut self, digest: i64) {
        *self = Tally { count: self.count - 1, sum: self.sum.wrapping_sub(digest) };
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Door {
    /// As the file's header has it, but under the digest.
    pub format: i64,
    pub id: Uuid,
    /// The last of each that was given out.
    pub seq: i64,
    pub stamp: i64,
    pub fact: i64,
    pub punch: i64,
    pub entry: i64,
    pub tally: Tally,
    /// Changes when a running kiosk must read every template again.
    pub epoch: i64,
    /// The last fact that changed the templates.
    pub templates: i64,
    pub residue: Residue,
    /// Counts the deletions that left some.
    pub deletions: i64,
    /// The check key that tags this file.
    pub key: Option<i64>,
    /// The file that a rebuild replaced with this one.
    pub succeeds: Option<Identity>,
    /// Whether the tag was right when it was read. A wrong one stays wrong, so that no write hides an edit.
    #[serde(skip)]
    pub vouched: bool,
}

impl Door {
    pub fn new(key: Option<&CheckKey>) -> Door {
        let key = key.map(|key| key.id);
        Door { format: FORMAT, id: Uuid::new_v4(), epoch: rand::random(), key, vouched: true, ..Door::default() }
    }

    /// `None` if the row is missing or damaged.
    pub fn read(sql: &Connection, key: Option<&CheckKey>) -> Result<Option<Door>> {
        let door = |row: &rusqlite::Row| {
            let state = row.get_ref(0).ok()?.as_bytes().ok()?;
            let hash = Some(Hash::of(state)).filter(|hash| row.get(1).ok() == Some(hash.digest()))?;
            let vouched = key.is_some_and(|key| row.get(2).ok() == Some(key.tag(&hash)));
            Some(Door { vouched, ..serde_json::from_slice(state).ok()? })
        };
        Ok(first(sql, "SELECT state, digest, tag FROM door WHERE one = 1", [], |row| Ok(door(row)))?.flatten())
    }

    pub fn write(&self, sql: &Connection, key: Option<&CheckKey>) -> Result<()> {
        let state = serde_json::to_string(self)?;
        let hash = Hash::of(&state);
        let tag = key.filter(|_| self.vouched).map(|key| key.tag(&hash));
        run(sql, "INSERT OR REPLACE INTO door VALUES (1, ?, ?, ?)", params![state, hash.digest(), tag]).map(drop)
    }

    /// Makes `fact` this door's next.
    pub fn sign(&mut self, fact: Fact, now_ms: i64) -> Fact {
        (self.seq, self.stamp) = (self.seq + 1, now_ms.max(self.stamp.saturating_add(1)));
        Fact { door: self.id, seq: self.seq, stamp: self.stamp, ..fact }
    }

    pub fn note_deletion(&mut self, residue: Residue) {
        (self.residue, self.deletions) = (self.residue.max(residue), self.deletions + 1);
    }

    /// The counter that numbers facts of this kind for operators, if one does.
    pub fn ordinals(&mut self, fact: &Fact) -> Option<&mut i64> {
        if fact.is_punch() { Some(&mut self.punch) } else { fact.is_log().then_some(&mut self.entry) }
    }
}
