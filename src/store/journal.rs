//! Facts outside the database, a line for each group of them.
//!
//! `waiting` holds what the store could not take at once, so that no punch waits for a lock. `recent` holds a second
//! copy of the kiosk's punches, which outlives a database that is overwritten or destroyed.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::PathBuf;

use anyhow::Result;

use super::Place;
use super::facts::Fact;
use super::facts::check::{CheckKey, Hash};
use crate::files;

/// Facts that belong together. No door has counted them yet.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub facts: Vec<Fact>,
    pub vouched: bool,
}

pub struct Journal(Option<PathBuf>);

impl Journal {
    pub fn waiting(place: &Place) -> Journal {
        Journal(place.beside("waiting"))
    }

    pub fn recent(place: &Place) -> Journal {
        Journal(place.beside("recent"))
    }

    pub fn is_empty(&self) -> bool {
        self.0.as_ref().is_none_or(|path| !path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0))
    }

    /// With `durably`, the entry is on disk when this returns.
    pub fn append(&self, facts: &[Fact], key: Option<&CheckKey>, durably: bool) -> Result<()> {
        let (path, mut file) = self.lock()?;
        let json = serde_json::to_string(facts)?;
        let hash = Hash::of(&json);
        // A line starts with its line break, so one that a crash cut short spoils no other.
        file.write_all(format!("\n{} {} {json}", hash.digest(), key.map_or(0, |key| key.tag(&hash))).as_bytes())?;
        if durably {
            file.sync_all()?;
            files::sync_folder(path)?;
        }
        Ok(())
    }

    /// Oldest first. A line that is not whole was never acknowledged, and is passed over.
    pub fn entries(&self, key: Option<&CheckKey>) -> Result<Vec<Entry>> {
        let bytes = self.0.as_deref().filter(|_| !self.is_empty()).map(files::read).transpose()?.flatten();
        Ok(bytes.unwrap_or_default().split(|&byte| byte == b'\n').filter_map(|line| parse(line, key)).collect())
    }

    /// Drops each entry that fails `keep`, which is also told how many follow it.
    pub fn retain(&self, mut keep: impl FnMut(&Entry, usize) -> bool) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let ((path, mut file), mut bytes) = (self.lock()?, Vec::new());
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        let lines: Vec<_> = bytes.split(|&byte| byte == b'\n').collect();
        let kept = lines.iter().zip((0..lines.len()).rev());
        let kept = kept.filter(|(line, following)| parse(line, None).is_some_and(|entry| keep(&entry, *following)));
        let kept: Vec<u8> = kept.flat_map(|(line, _)| b"\n".iter().chain(*line)).copied().collect();
        match kept.len() {
            0 => files::remove(path),
            length if length == bytes.len() => Ok(()),
            _ => files::replace_own_file(path, &kept[..]),
        }
    }

    /// The file that has the journal's name while the lock is held.
    fn lock(&self) -> Result<(&PathBuf, File)> {
        let path = self.0.as_ref().ok_or_else(|| anyhow::anyhow!("a backup has no journal"))?;
        files::private_folder(files::folder_of(path))?;
        loop {
            let before = files::Identity::of(path)?;
            let file = files::open_to_append(path)?;
            file.lock()?;
            if before.is_some() && files::Identity::of(path)? == before {
                return Ok((path, file));
            }
        }
    }
}

fn parse(line: &[u8], key: Option<&CheckKey>) -> Option<Entry> {
    let (digest, rest) = str::from_utf8(line).ok()?.split_once(' ')?;
    let (tag, json) = rest.split_once(' ')?;
    let hash = Some(Hash::of(json)).filter(|hash| digest.parse() == Ok(hash.digest()))?;
    let vouched = key.is_some_and(|key| tag.parse() == Ok(key.tag(&hash)));
    Some(Entry { facts: serde_json::from_str(json).ok()?, vouched })
}
