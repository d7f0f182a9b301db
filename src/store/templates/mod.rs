//! The rows that hold sealed templates. Nothing here needs a key: [`crate::app::vault`] seals and opens them.

pub mod ledger;
pub mod site;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, ToSql, params};
use serde::Serialize;
use uuid::Uuid;

use super::{Seconds, rows, run};
use ledger::Mark;

/// Names one record on every kiosk, also after its content is replaced.
pub type RecordId = Uuid;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Hand,
    Finger,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Hand => "hand",
            Kind::Finger => "finger",
        }
    }
}

/// What a record says about itself in the clear. The seal is bound to all of it.
#[derive(Clone, Copy, Debug)]
pub struct Label<'a> {
    pub id: RecordId,
    pub person: &'a str,
    pub kind: Kind,
    /// The version of whatever shaped the content.
    pub format: u32,
}

/// Which rows to read.
#[derive(Clone, Copy)]
pub enum Rows<'a> {
    All,
    /// Written after this [`Position::template`].
    After(i64),
    Of(&'a str),
    One(RecordId),
}

impl Rows<'_> {
    /// A condition in SQL, and its one parameter.
    fn test(&self) -> (&'static str, &dyn ToSql) {
        match self {
            Rows::All => ("seq >= ?", &i64::MIN),
            Rows::After(seq) => ("seq > ?", seq),
            Rows::Of(person) => ("person = ?", person),
            Rows::One(id) => ("id = ?", id.as_bytes()),
        }
    }
}

/// What can be said of a record without the key.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub id: RecordId,
    pub kind: Kind,
    pub created_at: Timestamp,
    pub reissue: bool,
}

/// How far the templates have changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub epoch: Option<i64>,
    pub template: i64,
    pub retired: i64,
}

impl Position {
    /// Whether reading on from here reaches `later`, or everything must be read again.
    pub fn leads_to(&self, later: Position) -> bool {
        self.epoch == later.epoch && self.template <= later.template && self.retired <= later.retired
    }
}

pub fn position(db: &Connection) -> Result<Position> {
    let sql = "SELECT (SELECT epoch FROM site),
                      coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'templates'), 0),
                      (SELECT coalesce(max(seq), 0) FROM retired)";
    let position =
        |row: &rusqlite::Row| Ok(Position { epoch: row.get(0)?, template: row.get(1)?, retired: row.get(2)? });
    Ok(db.prepare_cached(sql)?.query_row([], position)?)
}

/// Streams rows, oldest first, as their label and sealed bytes.
pub fn each(db: &Connection, rows: Rows, mut visit: impl FnMut(Label, &[u8]) -> Result<()>) -> Result<()> {
    let (test, value) = rows.test();
    let sql = format!("SELECT id, person, kind, format, sealed FROM templates WHERE {test} ORDER BY seq");
    let mut statement = db.prepare_cached(&sql)?;
    let mut rows = statement.query([value])?;
    while let Some(row) = rows.next()? {
        // A mangled value only makes its own seal fail, so one bad row never stops the rest.
        let label = Label {
            id: id_of(row)?,
            person: row.get_ref(1)?.as_str().unwrap_or_default(),
            kind: kind_of(row)?,
            format: row.get(3).unwrap_or(u32::MAX),
        };
        visit(label, row.get_ref(4)?.as_blob().unwrap_or_default())?;
    }
    Ok(())
}

fn id_of(row: &rusqlite::Row) -> rusqlite::Result<RecordId> {
    Ok(Uuid::from_slice(row.get_ref(0)?.as_blob().unwrap_or_default()).unwrap_or_default())
}

fn kind_of(row: &rusqlite::Row) -> rusqlite::Result<Kind> {
    let is_finger = row.get_ref(2)?.as_str().is_ok_and(|name| name == Kind::Finger.name());
    Ok(if is_finger { Kind::Finger } else { Kind::Hand })
}

pub fn any(db: &Connection) -> Result<bool> {
    Ok(db.prepare_cached("SELECT 1 FROM templates")?.exists([])?)
}

pub fn exists(db: &Connection, id: RecordId) -> Result<bool> {
    Ok(db.prepare_cached("SELECT 1 FROM templates WHERE id = ?")?.exists([id.as_bytes()])?)
}

/// Makes room for another copy of the record. To be rid of it, see [`destroy_record`].
pub fn delete(db: &Connection, id: RecordId) -> Result<()> {
    run(db, "DELETE FROM templates WHERE id = ?", [id.as_bytes()]).map(drop)
}

pub fn insert(db: &Connection, label: Label, sealed: &[u8]) -> Result<()> {
    let sql = "INSERT INTO templates (id, kiosk, person, kind, format, created_at, sealed)
               SELECT ?, kiosk, ?, ?, ?, unixepoch(), ? FROM desk";
    run(db, sql, params![label.id.as_bytes(), label.person, label.kind.name(), label.format, sealed]).map(drop)
}

/// Gives a record new content, under a new `seq` so that running kiosks read it.
pub fn replace(db: &Connection, label: Label, sealed: &[u8]) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO templates (id, kiosk, person, kind, format, created_at, sealed)
               SELECT id, kiosk, person, kind, ?2, created_at, ?3 FROM templates WHERE id = ?1";
    run(db, sql, params![label.id.as_bytes(), label.format, sealed]).map(drop)
}

/// Puts the same content under another seal, which a running kiosk need not read again.
pub fn reseal(db: &Connection, id: RecordId, sealed: &[u8]) -> Result<()> {
    run(db, "UPDATE templates SET sealed = ?2 WHERE id = ?1", params![id.as_bytes(), sealed]).map(drop)
}

/// Oldest first.
pub fn of_person(db: &Connection, person: &str) -> Result<Vec<Summary>> {
    let sql = "SELECT id, reissue, kind, created_at FROM templates
               WHERE person = ? AND id NOT IN (SELECT mark FROM retired) ORDER BY created_at, seq";
    rows(db, sql, [person], |row| {
        let created_at = row.get::<_, Seconds>(3)?.0;
        Ok(Summary { id: id_of(row)?, kind: kind_of(row)?, created_at, reissue: row.get(1)? })
    })
}

/// Asks for a new mask and hash at the next match of each of these hands. Counts them.
pub fn request_reissue(db: &Connection, rows: Rows) -> Result<usize> {
    let (test, value) = rows.test();
    run(db, &format!("UPDATE templates SET reissue = 1 WHERE kind = 'hand' AND {test}"), [value])
}

pub fn reissue_due(db: &Connection, id: RecordId) -> Result<bool> {
    Ok(db.prepare_cached("SELECT 1 FROM templates WHERE id = ? AND reissue")?.exists([id.as_bytes()])?)
}

/// Destroys a person's templates of one kind, or of all, and counts them.
///
/// Like the other functions that destroy, it belongs inside a transaction, with [`crate::app::vault::purge`] after it.
pub fn destroy(db: &Connection, person: &str, kind: Option<Kind>) -> Result<usize> {
    destroy_where(db, "person = ?1 AND (?2 IS NULL OR kind = ?2)", &[&person, &kind.map(Kind::name)])
}

pub fn destroy_record(db: &Connection, id: RecordId) -> Result<usize> {
    destroy_where(db, "id = ?1", &[id.as_bytes()])
}

pub fn destroy_all(db: &Connection) -> Result<usize> {
    destroy_where(db, "true", &[])
}

fn destroy_where(db: &Connection, test: &str, values: &[&dyn ToSql]) -> Result<usize> {
    db.execute(&format!("INSERT OR IGNORE INTO retired (mark) SELECT id FROM templates WHERE {test}"), values)?;
    Ok(db.execute(&format!("DELETE FROM templates WHERE {test}"), values)?)
}

/// Destroys the templates of someone who is about to be erased, and sees to it that no restore brings them back.
pub fn retire_person(db: &Connection, person: &str) -> Result<()> {
    destroy(db, person, None)?;
    let uid: Option<Vec<u8>> =
        db.query_row("SELECT uid FROM people WHERE id = ?", [person], |row| row.get(0)).optional()?;
    ledger::add(db, uid.map(|uid| Mark::person(&uid)))
}

/// Writes the table afresh. `secure_delete` zeroes a deleted row, but not the copies that SQLite left in the unused
/// part of a page when it last moved that row; it does zero whole pages as they are freed.
pub fn rewrite(db: &Connection) -> Result<()> {
    Ok(db.execute_batch(
        "CREATE TEMP TABLE kept AS SELECT * FROM templates WHERE person IN (SELECT id FROM people) ORDER BY seq;
         DELETE FROM templates;
         INSERT INTO templates SELECT * FROM kept;
         DROP TABLE kept;",
    )?)
}
