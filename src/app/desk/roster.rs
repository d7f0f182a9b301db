//! Importing a roster, and undoing that.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use uuid::Uuid;

use super::people::{addition, renaming};
use super::{Desk, Person, PersonId};
use crate::attendance::counted;
use crate::attendance::roster::{self, Listed};
use crate::store::{Db, Event, Tombstone, audit, people, punches, tombstones};

/// What an import did, or in a dry run would do.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Imported {
    pub dry_run: bool,
    pub added: u64,
    pub renamed: u64,
    pub unchanged: u64,
    /// Which sheet and columns were read.
    pub source: String,
    #[serde(skip)]
    pub changes: Vec<Change>,
}

/// A person added, or renamed from what they `were`.
#[derive(Clone, Debug)]
pub struct Change {
    pub listed: Listed,
    pub were: Option<Person>,
}

/// What undoing the last import did, or would do.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Undone {
    pub dry_run: bool,
    /// Those whom it added.
    pub removed: Vec<PersonId>,
    /// Those whom it renamed. A later renaming stands.
    pub renamed_back: Vec<PersonId>,
    /// Those whom it added, and about whom something has been recorded since.
    pub kept: Vec<PersonId>,
}

impl Desk {
    /// Adds the file's new people and renames those it names differently: all of them or, on an error, none. Nobody is
    /// removed or reactivated.
    pub fn import_roster(&self, path: &Path, encoding: Option<&str>, dry_run: bool) -> Result<Imported> {
        let import = || -> Result<Imported> {
            let roster = roster::read(path, encoding)?;
            let plan = |db: &Db| plan(&roster.people, &people::all(db)?);
            let mut changes = self.store.read(plan)?;
            if !dry_run && !changes.is_empty() {
                // Planned again under the lock, in case another process got in between.
                changes = self.store.write(|db| apply(db, plan(db)?))?;
            }
            let renamed = changes.iter().filter(|change| change.were.is_some()).count() as u64;
            let (added, unchanged) = (changes.len() as u64 - renamed, (roster.people.len() - changes.len()) as u64);
            Ok(Imported { dry_run, added, renamed, unchanged, source: roster.source, changes })
        };
        import().with_context(|| format!("nothing was imported from {}", path.display()))
    }

    /// Takes back the last import's renamings, and its additions of people who have not been used since. No restore
    /// brings them back.
    pub fn undo_import(&self, dry_run: bool) -> Result<Undone> {
        let (undone, _) = self.store.read(plan_undo)?;
        if dry_run {
            return Ok(Undone { dry_run, ..undone });
        }
        self.destroying(|db| {
            let (undone, facts) = plan_undo(db)?;
            let changes = counted(facts.len() as u64, "change", "changes");
            tombstones::add(db, facts.into_iter().map(Tombstone::Text))?;
            db.log("undo import", None, &changes).map(|()| undone)
        })
    }
}

fn plan(listed: &[Listed], known: &[Person]) -> Result<Vec<Change>> {
    let by_id: HashMap<_, _> = known.iter().map(|person| (&person.id, person)).collect();
    let by_key: HashMap<_, _> = known.iter().map(|person| (person.id.key(), person)).collect();
    let by_number: HashMap<_, _> =
        known.iter().map(|one| ((one.id.as_str().trim_start_matches('0'), one.name.as_str()), &one.id)).collect();
    let mut changes = Vec::new();
    for listed in listed {
        let (id, name) = (listed.id.plain(), listed.name.as_str());
        let were = by_id.get(&listed.id).or_else(|| by_key.get(&id.key())).copied();
        if let (None, Some(other)) = (were, by_number.get(&(id.as_str().trim_start_matches('0'), name))) {
            bail!("row {}: {name} has the id {other} here but {id} in the file; check its leading zeros", listed.row);
        }
        if were.is_none_or(|were| were.name != name) {
            changes.push(Change { listed: listed.clone(), were: were.cloned() });
        }
    }
    Ok(changes)
}

fn apply(db: &Db, changes: Vec<Change>) -> Result<Vec<Change>> {
    let import = Some(Uuid::new_v4());
    db.record_all(changes.iter().flat_map(|Change { listed, were }| match were {
        Some(person) => Vec::from(renaming(person, &listed.name, import)),
        None => vec![addition(&listed.id, &listed.name, import)],
    }))?;
    db.log("import roster", None, &counted(changes.len() as u64, "change", "changes"))?;
    Ok(changes)
}

/// The outcome, and the uids of the facts to take back.
fn plan_undo(db: &Db) -> Result<(Undone, Vec<Uuid>)> {
    let (mut undone, mut uids) = (Undone::default(), Vec::new());
    for fact in people::last_import(db)? {
        let Some(id) = fact.person() else { continue };
        let is_used = || -> Result<bool> {
            Ok(people::facts(db, id)?.len() > 1
                || punches::count(db, id)? > 0
                || !audit::latest(db, Some(id), 1)?.is_empty())
        };
        let list = match fact.event() {
            Some(Event::Added { .. }) if is_used()? => {
                undone.kept.push(id.clone());
                continue;
            }
            Some(Event::Added { .. }) => &mut undone.removed,
            _ => &mut undone.renamed_back,
        };
        list.push(id.clone());
        uids.push(fact.uid);
    }
    ensure!(
        !uids.is_empty() || undone.kept.is_empty(),
        "all that is left of the last import is in use, so there is nothing to undo"
    );
    ensure!(!uids.is_empty(), "there is no import to undo");
    Ok((undone, uids))
}

impl fmt::Display for Imported {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Imported { added, renamed, unchanged, source, .. } = self;
        let dry = if self.dry_run { "Dry run, nothing saved: " } else { "" };
        write!(out, "{dry}{added} added, {renamed} renamed, {unchanged} unchanged ({source}).")
    }
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (id, name) = (&self.listed.id, self.listed.name.as_str());
        match &self.were {
            Some(were) => write!(out, "rename {id}: {} to {name}", were.name),
            None => write!(out, "add {id}: {name}"),
        }
    }
}

impl fmt::Display for Undone {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        /// Ids that are spelt out.
        const SHOWN: usize = 20;
        write!(
            out,
            "{}",
            if self.dry_run { "Undoing the last import would leave:" } else { "The last import is undone:" }
        )?;
        let lists = [
            ("removed", &self.removed),
            ("renamed back", &self.renamed_back),
            ("kept, as they are in use", &self.kept),
        ];
        lists.into_iter().filter(|(_, ids)| !ids.is_empty()).try_for_each(|(what, ids)| {
            let shown: Vec<_> = ids.iter().take(SHOWN).map(PersonId::as_str).collect();
            let more = if ids.len() > SHOWN { ", ..." } else { "" };
            write!(out, "\n  {} {what}: {}{more}", ids.len(), shown.join(", "))
        })
    }
}
