//! Which cells each format has. Times are local, with no offset, as these systems read them.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::Exported;
use super::sheet::{Cell, Sheet};
use crate::attendance::{Direction, Method, PersonId, Punch, Shift, ShiftRow, calendar};

pub const SHIFTS: [&str; 12] =
    ["person", "name", "day", "in", "out", "minutes", "hours", "flags", "in_method", "out_method", "in_id", "out_id"];
pub const TOTALS: [&str; 7] = ["person", "name", "day", "minutes", "hours", "shifts", "unpaired"];
pub const FRAPPE: [&str; 5] = ["Employee", "Time", "Log Type", "Location / Device ID", "Skip Auto Attendance"];
pub const ODOO: [&str; 3] = ["Employee", "Check In", "Check Out"];

pub fn shift(sheet: &mut Sheet, row: &ShiftRow, zone: &TimeZone) -> Result<()> {
    let ends = [row.shift.punch_in(), row.shift.punch_out()];
    let both = |cell: &dyn Fn(&Punch) -> Cell<'static>| ends.map(|punch| punch.map_or(Cell::Empty, cell));
    let [time_in, time_out] = both(&|punch| Cell::Time(zone.to_datetime(punch.at)));
    let [method_in, method_out] = both(&|punch| Cell::Text(punch.method.into()));
    let [id_in, id_out] = both(&|punch| Cell::Id(punch.uid));
    sheet.row(&[
        Cell::Text(row.shift.first.person.as_str()),
        Cell::Text(&row.name),
        Cell::Day(row.day),
        time_in,
        time_out,
        row.shift.minutes().map_or(Cell::Empty, Cell::Number),
        row.shift.minutes().map_or(Cell::Empty, Cell::Hours),
        Cell::Text(&row.flag_names()),
        method_in,
        method_out,
        id_in,
        id_out,
    ])
}

/// A row a punch, in the order of time.
pub struct PunchList {
    /// Frappe's name for this desk. ZKTeco's layout has none.
    device: Option<String>,
    /// Punches that a shift yet to come may precede, by place and number.
    waiting: BTreeMap<(i64, i64), Punch>,
}

impl PunchList {
    pub fn frappe(device: &str) -> PunchList {
        PunchList { device: Some(device.to_owned()), waiting: BTreeMap::new() }
    }

    pub fn zkteco() -> PunchList {
        PunchList { device: None, waiting: BTreeMap::new() }
    }

    pub fn write(&mut self, sheet: &mut Sheet, shift: Shift, zone: &TimeZone) -> Result<()> {
        let start = shift.first.place;
        let punches = [shift.first].into_iter().chain(shift.second);
        self.waiting.extend(punches.map(|punch| ((punch.place, punch.number), punch)));
        self.flush(sheet, start, zone)
    }

    /// Writes the waiting punches placed before `end`.
    pub fn flush(&mut self, sheet: &mut Sheet, end: i64, zone: &TimeZone) -> Result<()> {
        while let Some(next) = self.waiting.first_entry().filter(|next| next.key().0 < end) {
            let punch = next.remove();
            let (person, time) = (Cell::Text(punch.person.as_str()), Cell::Time(zone.to_datetime(punch.at)));
            let out = punch.direction == Direction::Out;
            match &self.device {
                Some(device) => {
                    let log_type = Cell::Text(if out { "OUT" } else { "IN" });
                    sheet.row(&[person, time, log_type, Cell::Text(device), Cell::Number(0)])?;
                }
                None => {
                    let [device, status, verify, work] =
                        [1, out.into(), verify_mode(punch.method), 0].map(Cell::Number);
                    sheet.row(&[person, time, device, status, verify, work])?;
                }
            }
        }
        Ok(())
    }
}

/// ZKTeco's code for how a person was known.
fn verify_mode(method: Method) -> i64 {
    match method {
        Method::Hand => 25,
        Method::Finger => 1,
        Method::Pin => 3,
        Method::Operator => 0,
    }
}

/// Odoo refuses a whole file over one overlap or a second open shift, and finds employees by name.
#[derive(Default)]
pub struct Odoo {
    /// The first person seen with each name.
    owners: HashMap<String, PersonId>,
    shared_names: HashSet<String>,
    last_out: HashMap<PersonId, DateTime>,
}

impl Odoo {
    pub fn write(&mut self, sheet: &mut Sheet, row: &ShiftRow, zone: &TimeZone, done: &mut Exported) -> Result<()> {
        let (name, first, person) = (&row.name, &row.shift.first, &row.shift.first.person);
        let (start, end) = (zone.to_datetime(first.at), row.shift.second.as_ref().map(|out| zone.to_datetime(out.at)));
        let in_order = |end: &DateTime| start <= *end && self.last_out.get(person).is_none_or(|last| *last <= start);
        let Some(end) = end.filter(in_order) else {
            let why = if end.is_some() { "overlaps or runs backwards".into() } else { row.flag_names() };
            done.left_out += 1;
            done.note(format!(
                "Left out: {name} ({person}), {} {}: {why}",
                first.direction,
                calendar::local(first.at, zone)
            ));
            return Ok(());
        };
        if self.last_out.insert(person.clone(), end).is_none() {
            let owner = self.owners.entry(name.clone()).or_insert_with(|| person.clone());
            if owner != person && self.shared_names.insert(name.clone()) {
                done.note(format!(
                    "{owner} and {person} are both called {name}, so Odoo cannot tell their rows apart."
                ));
            }
        }
        sheet.row(&[Cell::Text(name), Cell::Time(start), Cell::Time(end)])
    }
}
