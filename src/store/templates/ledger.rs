//! The ledger of what was revoked, replaced or erased. It only grows, and it names nobody.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::Connection;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::RecordId;

const ISSUE_TAG: u8 = b'i';
const PERSON_TAG: u8 = b'p';

/// Random, and new with each content of a record. It travels inside the seal.
pub type IssueId = [u8; 16];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mark {
    /// A destroyed record.
    Record(RecordId),
    /// Content that a record no longer has.
    Issue(IssueId),
    /// An erased person, as the hash of a random number that was erased with them.
    Person([u8; 16]),
}

pub type Marks = HashSet<Mark>;

impl Mark {
    pub fn person(uid: &[u8]) -> Mark {
        let hash = Sha256::new().chain_update("palmclock erased person").chain_update(uid).finalize();
        Mark::Person(*hash.first_chunk().expect("a mark is shorter than a hash"))
    }

    pub fn record(&self) -> Option<RecordId> {
        if let Mark::Record(id) = self { Some(*id) } else { None }
    }

    /// A record's mark is its bare id, so that SQL can join on it.
    pub fn to_bytes(self) -> Vec<u8> {
        match self {
            Mark::Record(id) => id.as_bytes().to_vec(),
            Mark::Issue(id) => [&[ISSUE_TAG][..], &id].concat(),
            Mark::Person(hash) => [&[PERSON_TAG][..], &hash].concat(),
        }
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Mark> {
        match bytes.split_last_chunk()? {
            ([], id) => Some(Mark::Record(Uuid::from_bytes(*id))),
            ([ISSUE_TAG], id) => Some(Mark::Issue(*id)),
            ([PERSON_TAG], hash) => Some(Mark::Person(*hash)),
            _ => None,
        }
    }
}

pub fn add(db: &Connection, marks: impl IntoIterator<Item = Mark>) -> Result<()> {
    let mut statement =
        db.prepare_cached("INSERT INTO retired (mark) SELECT ?1 WHERE ?1 NOT IN (SELECT mark FROM retired)")?;
    marks.into_iter().try_for_each(|mark| statement.execute([mark.to_bytes()]).map(drop))?;
    Ok(())
}

/// The marks written after this [`super::Position::retired`]; 0 gives them all.
pub fn after(db: &Connection, seq: i64) -> Result<Marks> {
    select(db, "SELECT mark FROM retired WHERE seq > ?", seq)
}

/// The marks up to `seq` of which copies may still lie in the file, its WAL or the kiosk's backups.
pub fn unpurged(db: &Connection, seq: i64) -> Result<Marks> {
    select(db, "SELECT mark FROM retired WHERE seq <= ? AND NOT purged", seq)
}

pub fn note_purged(db: &Connection, seq: i64) -> Result<()> {
    db.execute("UPDATE retired SET purged = 1 WHERE seq <= ? AND NOT purged", [seq])?;
    Ok(())
}

fn select(db: &Connection, sql: &str, seq: i64) -> Result<Marks> {
    let mut statement = db.prepare_cached(sql)?;
    let marks = statement.query_map([seq], |row| Ok(row.get_ref(0)?.as_blob().ok().and_then(Mark::from_bytes)))?;
    Ok(marks.filter_map(Result::transpose).collect::<Result<_, _>>()?)
}

/// Deletes the templates that the ledger names, as a backup or a row put back may hold. Counts them.
pub fn delete_retired_templates(db: &Connection) -> Result<usize> {
    Ok(db.execute("DELETE FROM templates WHERE id IN (SELECT mark FROM retired)", [])?)
}

/// The ids of the people in this file whom `marks` name as erased.
pub fn erased_people(db: &Connection, marks: &Marks) -> Result<Vec<String>> {
    let mut statement = db.prepare("SELECT id, uid FROM people")?;
    let people = statement.query_map([], |row| {
        marks.contains(&Mark::person(&row.get::<_, Vec<u8>>(1)?)).then(|| row.get(0)).transpose()
    })?;
    Ok(people.filter_map(Result::transpose).collect::<Result<_, _>>()?)
}
