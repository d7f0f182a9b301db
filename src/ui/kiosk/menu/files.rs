//! Files in and out: the roster, exports for payroll, and a person's own data.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::{path, period, period_form};
use crate::app::desk::{Format, Grouping, Imported, Person, PersonId};
use crate::ui::kiosk::Office;
use crate::ui::kiosk::page::{Form, Step};

/// Changes that are listed before an import; the rest are counted.
const CHANGES_SHOWN: usize = 200;

/// Everyone's hours, or one person's.
pub fn export(office: &Office, person: Option<PersonId>) -> Form {
    let text = "Leave a day empty for no limit, and the file empty to have it named after the days.";
    let form = period_form("Export hours", text, office).choice("Format", Format::ALL.map(Format::as_str));
    form.choice("A row for each", ["shift", "day", "week", "person"]).field("File", "").then(move |office, form| {
        let period = period(office, form)?;
        let format = Format::ALL.into_iter().find(|format| format.as_str() == form.value(2)).context("no format")?;
        let totals = [("day", Grouping::Day), ("week", Grouping::Week), ("person", Grouping::Person)];
        let totals = totals.into_iter().find(|(name, _)| *name == form.value(3)).map(|(_, by)| by);
        let named = format!("hours-{period}-by-{}.{}", form.value(3), format.extension()).replace(' ', "-");
        let file = form.given(4).map_or_else(|| Ok(std::path::absolute(named)?), |_| path(form, 4))?;
        let exists = file.exists().then(|| format!("{} is already there.", file.display()));
        let person = person.clone();
        let write = move || {
            let (file, person) = (file.clone(), person.clone());
            Step::run("Exporting", move |office, _| {
                let exported = match totals {
                    Some(by) => office.export_totals(format, period, person.as_ref(), by, &file)?,
                    None => office.export(format, period, person.as_ref(), &file, office.now)?,
                };
                Step::replace(Form::new("Exported", format!("{}\n\n{exported}", file.display())))
            })
        };
        match exists {
            Some(text) => Step::replace(Form::new("Export hours", text).confirm("Replace it?", move |_, _| write())),
            None => write(),
        }
    })
}

pub fn export_person(person: &Person) -> Form {
    let id = person.id.clone();
    let text = "Their details, consents, punches, shifts and log entries, as JSON.";
    Form::new(format!("Data of {}", person.name), text).field("File", person_file(person)).then(move |_, form| {
        let (id, file) = (id.clone(), new_file(form, 0)?);
        Step::run("Exporting", move |office, _| {
            office.export_person(&id, &file, office.now)?;
            Step::done(format!("wrote {}", file.display()))
        })
    })
}

/// An id is free text, so only its plain letters go into a file's name.
pub fn person_file(person: &Person) -> String {
    format!("person-{}.json", person.id.as_str().replace(|letter: char| !letter.is_alphanumeric(), "_"))
}

pub fn new_file(form: &Form, field: usize) -> Result<PathBuf> {
    let file = path(form, field)?;
    ensure!(!file.exists(), "{} is already there; choose another name", file.display());
    Ok(file)
}

pub fn import() -> Form {
    let text = "A CSV or xlsx file with a column of ids and one or two of names. You see what would change before \
                anything is saved. Only an old CSV file needs an encoding, such as windows-1252.";
    Form::new("Import the roster", text).field("File", "").field("Encoding", "").then(|_, form| {
        let (file, encoding) = (path(form, 0)?, form.given(1).map(str::to_owned));
        Step::run("Reading the roster", move |office, _| {
            let plan = office.import_roster(&file, encoding.as_deref(), true)?;
            if plan.changes.is_empty() {
                return Step::done(format!("the roster is up to date: {} unchanged", plan.unchanged));
            }
            Step::replace(Form::new("Import the roster", changes(&plan)).confirm("Import?", move |_, _| {
                let (file, encoding) = (file.clone(), encoding.clone());
                Step::run("Importing", move |office, _| {
                    Step::done(office.import_roster(&file, encoding.as_deref(), false)?)
                })
            }))
        })
    })
}

fn changes(plan: &Imported) -> String {
    let listed: String = plan.changes.iter().take(CHANGES_SHOWN).map(|change| format!("\n{change}")).collect();
    let more = plan.changes.len().saturating_sub(CHANGES_SHOWN);
    format!("{plan}\n{listed}{}", if more > 0 { format!("\nand {more} more") } else { String::new() })
}
