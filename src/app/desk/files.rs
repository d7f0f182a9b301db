//! Files in and out: the roster, exports for payroll, and a person's own data.

use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::{Desk, Exported, Format, Grouping, Period, Person, PersonId};
use crate::attendance::export::{self, ShiftWriter};
use crate::attendance::roster::{self, Listed};
use crate::attendance::{calendar, counted};
use crate::store::people;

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

/// A person added, or renamed from `was`.
#[derive(Clone, Debug)]
pub struct Change {
    pub listed: Listed,
    pub was: Option<String>,
}

impl Desk {
    /// Adds the file's new people and renames those it names differently: all of them or, on an error, none. Nobody is
    /// removed or reactivated.
    pub fn import_roster(&self, path: &Path, encoding: Option<&str>, dry_run: bool) -> Result<Imported> {
        let import = || -> Result<Imported> {
            let roster = roster::read(path, encoding)?;
            let plan = |db: &_| plan(&roster.people, &people::all(db)?);
            let mut changes = self.store.read(plan)?;
            if !dry_run && !changes.is_empty() {
                // Planned again under the lock, in case another process got in between.
                changes = self.store.write(|db| self.apply(plan(db)?))?;
            }
            let renamed = changes.iter().filter(|change| change.was.is_some()).count() as u64;
            let (added, unchanged) = (changes.len() as u64 - renamed, (roster.people.len() - changes.len()) as u64);
            Ok(Imported { dry_run, added, renamed, unchanged, source: roster.source, changes })
        };
        import().with_context(|| format!("nothing was imported from {}", path.display()))
    }

    fn apply(&self, changes: Vec<Change>) -> Result<Vec<Change>> {
        for Change { listed, was } in &changes {
            match was {
                Some(_) => drop(self.rename_person(&listed.id, listed.name.as_str())?),
                None => self.store.write(|db| people::insert(db, &listed.id, &listed.name))?,
            }
        }
        self.log("import roster", None, &counted(changes.len() as u64, "change", "changes"))?;
        Ok(changes)
    }

    /// Writes the shifts that start in the period: everyone's, or one person's.
    pub fn export(
        &self,
        format: Format,
        period: Period,
        person: Option<&PersonId>,
        path: &Path,
        now: Timestamp,
    ) -> Result<Exported> {
        self.hand_out(path, "export shifts", person, &format!("{}, {period}", format.as_str()), |file| {
            let mut writer = ShiftWriter::new(format, file, self.zone(), &self.settings.kiosk_name)?;
            self.each_shift(period, person, now, |row| writer.write(row))?;
            writer.finish()
        })
    }

    /// Writes totals, as csv or xlsx.
    pub fn export_totals(
        &self,
        format: Format,
        period: Period,
        person: Option<&PersonId>,
        by: Grouping,
        path: &Path,
    ) -> Result<Exported> {
        let totals = self.totals(period, person, by)?;
        let detail = format!("{}, {period}", format.as_str());
        self.hand_out(path, "export totals", person, &detail, |file| export::write_totals(format, file, &totals))
    }

    /// Writes all that is held about a person as JSON, apart from the templates themselves and the PIN's hash.
    pub fn export_person(&self, id: &PersonId, path: &Path, now: Timestamp) -> Result<()> {
        let data = self.store.read(|db| {
            let (person, zone, all) = (self.person(id)?, self.zone(), Period::default());
            let (shifts, punches) = (self.shifts(all, Some(id), now)?, self.punches(all, Some(id), u32::MAX)?);
            let (added, used) = people::dates(db, &person.id)?;
            Ok(json!({
                "format": 1,
                "person": person,
                "added": calendar::rfc3339(added, zone),
                "templates_last_used": (person.hands + person.fingers > 0).then(|| calendar::rfc3339(used, zone)),
                "consents": self.consents(id)?,
                "shifts": shifts.iter().map(|row| row.json(zone)).collect::<Vec<_>>(),
                "punches": punches.iter().map(|row| row.json(zone)).collect::<Vec<_>>(),
                "log": self.audit_log(Some(id), u32::MAX)?,
            }))
        })?;
        self.hand_out(path, "export person's data", Some(id), "", |file| {
            let mut out = BufWriter::new(file);
            writeln!(out, "{data:#}")?;
            Ok(out.flush()?)
        })
    }

    /// Writes a file that the operator asked for, and logs it. The file's name is not logged, as it may name a person.
    fn hand_out<T>(
        &self,
        path: &Path,
        action: &str,
        person: Option<&PersonId>,
        detail: &str,
        write: impl FnOnce(&mut File) -> Result<T>,
    ) -> Result<T> {
        let person = self.known(person)?;
        self.check_target(path)?;
        let result = crate::files::replace_file(path, write)?;
        if self.store.exists() {
            self.log(action, person.as_ref(), detail).context("the file is written, but the audit log is not")?;
        }
        Ok(result)
    }

    /// A mistyped name must neither replace one of the site's own files nor make a folder.
    fn check_target(&self, path: &Path) -> Result<()> {
        let whole = std::path::absolute(path)?;
        let folder = whole.parent().unwrap_or(&whole);
        let folder = folder.canonicalize().with_context(|| format!("there is no folder {}", folder.display()))?;
        let target = whole.canonicalize().unwrap_or(folder);
        let own = [self.home.data(), self.home.keys(), self.home.models(), self.home.config_file()];
        let mut own = own.iter().filter_map(|own| own.canonicalize().ok());
        ensure!(!own.any(|own| target.starts_with(own)), "{} is among palmclock's own files", path.display());
        Ok(())
    }
}

fn plan(listed: &[Listed], known: &[Person]) -> Result<Vec<Change>> {
    let by_id: HashMap<_, _> = known.iter().map(|person| (person.id.as_str().to_ascii_lowercase(), person)).collect();
    let by_number: HashMap<_, _> =
        known.iter().map(|one| ((one.id.as_str().trim_start_matches('0'), one.name.as_str()), &one.id)).collect();
    let mut changes = Vec::new();
    for listed in listed {
        let (id, name) = (listed.id.as_str(), listed.name.as_str());
        let was = by_id.get(&id.to_ascii_lowercase()).map(|person| &person.name);
        if let (None, Some(other)) = (was, by_number.get(&(id.trim_start_matches('0'), name))) {
            anyhow::bail!(
                "row {}: {name} has the id {other} here but {id} in the file; check its leading zeros",
                listed.row
            );
        }
        if was.is_none_or(|was| was != name) {
            changes.push(Change { listed: listed.clone(), was: was.cloned() });
        }
    }
    Ok(changes)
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
        match &self.was {
            Some(was) => write!(out, "rename {id}: {was} to {name}"),
            None => write!(out, "add {id}: {name}"),
        }
    }
}
