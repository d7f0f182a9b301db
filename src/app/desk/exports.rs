//! Files out: exports for payroll, and a person's own data.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::json;

use super::target::is_data_of;
use super::{Desk, Exported, Format, Grouping, Period, PersonId, Target};
use crate::attendance::calendar;
use crate::attendance::export::{self, ShiftWriter, is_export};
use crate::files;
use crate::store::people;

impl Desk {
    /// Writes the shifts that start in the period: everyone's, or one person's. With no `format`, the file's name gives it.
    pub fn export(
        &self,
        format: Option<Format>,
        period: Period,
        person: Option<&PersonId>,
        target: &Target,
        now: Timestamp,
    ) -> Result<Exported> {
        let format = Format::for_file(&target.path, format)?;
        self.hand_out((target, &is_export), ("export shifts", person, &format!("{format}, {period}")), |file| {
            let mut writer = ShiftWriter::new(format, file, self.zone(), &self.settings.kiosk_name)?;
            self.each_shift(period, person, now, |row| writer.write(row))?;
            writer.finish()
        })
    }

    /// Writes totals, as csv or xlsx.
    pub fn export_totals(
        &self,
        format: Option<Format>,
        period: Period,
        person: Option<&PersonId>,
        by: Grouping,
        target: &Target,
    ) -> Result<Exported> {
        let (format, totals) = (Format::for_file(&target.path, format)?, self.totals(period, person, by)?);
        self.hand_out((target, &is_export), ("export totals", person, &format!("{format}, {period}")), |file| {
            export::write_totals(format, file, &totals)
        })
    }

    /// Writes all that is held about a person as JSON, apart from the templates themselves and the PIN's hash.
    pub fn export_person(&self, id: &PersonId, target: &Target, now: Timestamp) -> Result<()> {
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
        let own = self.person(id)?.id;
        files::require_extension(&target.path, "JSON", &["json", "txt"])?;
        self.hand_out(
            (target, &|path| is_data_of(path, own.as_str())),
            ("export person's data", Some(id), ""),
            |file| {
                let mut out = BufWriter::new(file);
                writeln!(out, "{data:#}")?;
                Ok(out.flush()?)
            },
        )
    }

    /// Writes a file that the operator asked for, and logs it. The file's name is not logged, as it may name a person.
    fn hand_out<T>(
        &self,
        (target, is_earlier): (&Target, &dyn Fn(&Path) -> bool),
        (action, person, detail): (&str, Option<&PersonId>, &str),
        write: impl FnOnce(&mut File) -> Result<T>,
    ) -> Result<T> {
        let person = person.map(|id| self.person(id)).transpose()?;
        target.check_place(&self.home)?;
        target.check("an earlier export of this kind", is_earlier)?;
        let result = files::replace_file(&target.path, write)?;
        self.note(action, person.as_ref(), detail);
        Ok(result)
    }
}
