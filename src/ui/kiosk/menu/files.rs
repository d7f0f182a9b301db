//! Files in and out: the roster, exports for payroll, and a person's own data.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{Days, path};
use crate::app::desk::{Format, Grouping, Imported, Person, PersonId};
use crate::ui::kiosk::Office;
use crate::ui::kiosk::page::{Form, Step, Typed};

/// Changes that are listed before an import; the rest are counted.
const CHANGES_SHOWN: usize = 200;

/// Everyone's hours, or one person's.
pub(super) fn export(office: &Office, person: Option<PersonId>) -> Form {
    let text = "Leave a day empty for no limit, and the file empty to have it named after the days.";
    let mut form = Form::new("Export hours", text);
    let days = Days::ask(&mut form, office);
    let format = form.choice("Format", Format::ALL.map(|format| (format.as_str(), format)));
    let units = [
        ("shift", None),
        ("day", Some(Grouping::Day)),
        ("week", Some(Grouping::Week)),
        ("person", Some(Grouping::Person)),
    ];
    let unit = form.choice("A row for each", units.map(|(name, totals)| (name, (name, totals))));
    let file = form.field("File", "");
    form.then(move |office, form| {
        let (period, format, (unit, totals)) = (days.period(form, office)?, form.chosen(&format), form.chosen(&unit));
        let named = format!("hours-{period}-by-{unit}.{}", format.extension()).replace(' ', "-");
        let file = form.given(file).map_or_else(|| Ok(std::path::absolute(named)?), |_| path(form, file))?;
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

pub(super) fn export_person(person: &Person) -> Form {
    let id = person.id.clone();
    let text = "Their details, consents, punches, shifts and log entries, as JSON.";
    let mut form = Form::new(format!("Data of {}", person.name), text);
    let file = form.field("File", person_file(person));
    form.then(move |_, form| {
        let (id, file) = (id.clone(), new_file(form, file)?);
        Step::run("Exporting", move |office, _| {
            office.export_person(&id, &file, office.now)?;
            Step::done(format!("wrote {}", file.display()))
        })
    })
}

/// An id is free text, so only its plain letters go into a file's name.
pub(super) fn person_file(person: &Person) -> String {
    format!("person-{}.json", person.id.as_str().replace(|letter: char| !letter.is_alphanumeric(), "_"))
}

pub(super) fn new_file(form: &Form, field: Typed) -> Result<PathBuf> {
    let file = path(form, field)?;
    ensure!(!file.exists(), "{} is already there; choose another name", file.display());
    Ok(file)
}

pub(super) fn import() -> Form {
    let text = "A CSV or xlsx file with a column of ids and one or two of names. You see what would change before \
                anything is saved. Only an old CSV file needs an encoding, such as windows-1252.";
    let mut form = Form::new("Import the roster", text);
    let (file, encoding) = (form.field("File", ""), form.field("Encoding", ""));
    form.then(move |_, form| {
        let (file, encoding) = (path(form, file)?, form.given(encoding).map(str::to_owned));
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
