//! Commands for people, punches and reports.

mod people;
mod punches;
mod reports;
mod site;

use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use unicode_width::UnicodeWidthStr;

use super::{Answer, Context, warn};
use crate::app::desk::{Actor, Desk, Period, PersonId, Target};
use crate::attendance::{calendar, counted};
pub(super) use punches::remark_on_answer;

#[derive(clap::Subcommand)]
pub enum Command {
    /// The roster: add, import, undo an import, list, rename, deactivate, set a PIN
    #[command(subcommand)]
    People(people::Command),
    /// Check someone in or out, now or at a given time
    Punch(punches::Punch),
    /// Change or void a punch, keeping the original
    Correct(punches::Correct),
    /// List punches with their numbers (today's, unless told otherwise)
    Punches(Selection),
    /// Who is in now, also as a fire roll call
    Who,
    /// List shifts, or total their hours
    Report(reports::Report),
    /// Chart a week's hours
    Week(reports::Week),
    /// Write shifts or totals to a file for payroll
    Export(reports::Export),
    /// Remove a person and all about them, hours included
    Erase(people::Erase),
    /// Blank reasons and log details, such as those that name someone who was erased
    Redact(people::Redact),
    /// List, or destroy, the templates that have gone unused for too long
    Retention(site::Retention),
    /// Show the audit log
    Log(site::Log),
    /// Set or reset the operator PIN, typed or from standard input
    Pin,
    /// List the settings, or show or change one
    Settings(site::Settings),
}

/// Which days, and whose.
#[derive(clap::Args, Default, PartialEq)]
pub struct Selection {
    /// The first day, such as 2027-03-01, today or yesterday
    #[arg(long, value_name = "DAY")]
    from: Option<String>,
    /// The last day, which is included
    #[arg(long, value_name = "DAY")]
    to: Option<String>,
    /// A whole month, such as 2027-03, this or last
    #[arg(long, conflicts_with_all = ["from", "to"])]
    month: Option<String>,
    /// Only this person
    #[arg(long, value_name = "ID")]
    person: Option<PersonId>,
}

/// A file to write.
#[derive(clap::Args)]
pub struct Output {
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Replace FILE even if it is not an earlier export
    #[arg(long)]
    force: bool,
}

impl From<Output> for Target {
    fn from(Output { output, force }: Output) -> Target {
        Target { path: output, force }
    }
}

/// What each of these commands works with.
struct Office<'a> {
    desk: Desk,
    out: &'a Context,
    now: Timestamp,
}

pub fn run(command: Command, context: &Context) -> Result<Answer> {
    let now = Timestamp::now();
    let desk = match &command {
        Command::Punch(punch) => Desk::open_to_punch(&context.home, Actor::Command, &punch.id)?,
        _ => context.desk(Actor::Command)?,
    };
    if matches!(command, Command::Punches(_) | Command::Report(_) | Command::Week(_) | Command::Export(_))
        && let waiting @ 1.. = desk.waiting_punches()?
    {
        let punches = counted(waiting as u64, "punch waits", "punches wait");
        warn(format_args!("{punches} for the database to take writes, and will be counted here once it does"));
    }
    let mut office = Office { desk, out: context, now };
    match command {
        Command::Punch(args) => return office.punch(args),
        Command::Erase(args) => return office.erase(args),
        Command::Redact(args) => office.redact(args),
        Command::People(command) => office.people(command),
        Command::Correct(args) => office.correct(args),
        Command::Punches(selection) => office.punches(selection),
        Command::Who => office.who(),
        Command::Report(args) => office.report(args),
        Command::Week(args) => office.week(args),
        Command::Export(args) => office.export(args),
        Command::Retention(args) => office.retention(args),
        Command::Log(args) => office.log(args),
        Command::Pin => office.operator_pin(),
        Command::Settings(args) => office.settings(args),
    }?;
    Ok(Answer::Done)
}

impl Office<'_> {
    fn period(&self, selection: &Selection) -> Result<Period> {
        if let Some(month) = &selection.month {
            return calendar::parse_month(month, self.desk.day_of(self.now));
        }
        let day = |text: &Option<String>| text.as_ref().map(|text| self.desk.parse_day(text, self.now)).transpose();
        Ok(Period { from: day(&selection.from)?, to: day(&selection.to)? })
    }

    fn who_column(&self) -> Result<WhoColumn> {
        let people = self.desk.people("")?;
        let id = people.iter().map(|person| person.id.as_str().width()).fold("Id".len(), usize::max);
        let name = people.iter().map(|person| person.name.width()).fold("Name".len(), usize::max);
        Ok(WhoColumn { id: id.min(WhoColumn::WIDEST), name: name.min(WhoColumn::WIDEST) })
    }
}

/// The id and name columns of a table. They are as wide as the roster needs, so rows can be printed as they come.
struct WhoColumn {
    id: usize,
    name: usize,
}

impl WhoColumn {
    /// One very long name pushes its own row out, not everyone's.
    const WIDEST: usize = 32;

    fn heading(&self) -> String {
        self.cell("Id", "Name")
    }

    fn cell(&self, id: &str, name: &str) -> String {
        let pad = |text: &str, width: usize| " ".repeat(width.saturating_sub(text.width()));
        format!("{id}{}  {name}{}", pad(id, self.id), pad(name, self.name))
    }
}
