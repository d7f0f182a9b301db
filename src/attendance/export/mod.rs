//! Shifts and totals as files for spreadsheets and payroll systems. Rows are written as they come, so memory does not
//! grow with the period.

mod earlier;
mod layouts;
mod sheet;

use std::fmt;
use std::fs::File;
use std::path::Path;

use anyhow::{Result, ensure};
use jiff::tz::TimeZone;
use serde::Serialize;
use strum::{Display, IntoStaticStr, VariantArray};

use super::{ShiftRow, Total};
pub use earlier::is_export;
use layouts::{Odoo, PunchList};
use sheet::{Cell, Sheet};

/// How many left-out shifts or shared names are spelled out.
const MAX_NOTES: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, VariantArray, clap::ValueEnum)]
#[strum(serialize_all = "snake_case")]
pub enum Format {
    /// A row a shift, for any spreadsheet
    Csv,
    /// The same for Excel, with real dates
    Xlsx,
    /// Frappe HR's Employee Checkin, a row a punch
    Frappe,
    /// Odoo's hr.attendance, a row a complete shift
    Odoo,
    /// ZKTeco's attlog.dat, a row a punch
    Zkteco,
}

/// What went into a file, and what did not.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Exported {
    pub rows: u64,
    pub shifts: u64,
    /// Shifts with no in or no out.
    pub unpaired: u64,
    /// Shifts that the format cannot hold.
    pub left_out: u64,
    /// Which those are, and anything else to check before the file is imported.
    pub notes: Vec<String>,
}

/// Writes shifts, given in the order of their starts.
pub struct ShiftWriter<'a> {
    sheet: Sheet<'a>,
    layout: Layout,
    zone: &'a TimeZone,
    exported: Exported,
}

enum Layout {
    Shifts,
    Punches(PunchList),
    Odoo(Odoo),
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Format::Csv | Format::Frappe | Format::Odoo => "csv",
            Format::Xlsx => "xlsx",
            Format::Zkteco => "dat",
        }
    }

    /// The format for a file: the one `asked` for, or else that of its name. A name that promises something else is
    /// refused, as the program that it opens in would misread the file.
    pub fn for_file(path: &Path, asked: Option<Format>) -> Result<Format> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let named = Format::VARIANTS.iter().copied().find(|format| format.extension() == extension);
        let format = asked.or(named).unwrap_or(Format::Csv);
        let fitting: &[&str] =
            if format == Format::Xlsx { &["xlsx"] } else { &[format.extension(), "txt", "csv", "dat", format.into()] };
        crate::files::require_extension(path, format.into(), fitting).map(|()| format)
    }
}

impl<'a> ShiftWriter<'a> {
    pub fn new(format: Format, file: &'a mut File, zone: &'a TimeZone, kiosk_name: &str) -> Result<ShiftWriter<'a>> {
        let (header, layout): (&[&str], _) = match format {
            Format::Csv | Format::Xlsx => (&layouts::SHIFTS, Layout::Shifts),
            Format::Frappe => (&layouts::FRAPPE, Layout::Punches(PunchList::frappe(kiosk_name))),
            Format::Odoo => (&layouts::ODOO, Layout::Odoo(Odoo::default())),
            Format::Zkteco => (&[], Layout::Punches(PunchList::zkteco())),
        };
        Ok(ShiftWriter {
            sheet: Sheet::new(format, file, "Shifts", header)?,
            layout,
            zone,
            exported: Exported::default(),
        })
    }

    pub fn write(&mut self, row: ShiftRow) -> Result<()> {
        self.exported.shifts += 1;
        self.exported.unpaired += u64::from(row.shift.second.is_none());
        match &mut self.layout {
            Layout::Shifts => layouts::shift(&mut self.sheet, &row, self.zone),
            Layout::Punches(list) => list.write(&mut self.sheet, row.shift, self.zone),
            Layout::Odoo(odoo) => odoo.write(&mut self.sheet, &row, self.zone, &mut self.exported),
        }
    }

    pub fn finish(mut self) -> Result<Exported> {
        if let Layout::Punches(list) = &mut self.layout {
            list.flush(&mut self.sheet, i64::MAX, self.zone)?;
        }
        Ok(Exported { rows: self.sheet.finish()?, ..self.exported })
    }
}

pub fn write_totals(format: Format, file: &mut File, totals: &[Total]) -> Result<Exported> {
    ensure!(matches!(format, Format::Csv | Format::Xlsx), "totals are exported as csv or xlsx only");
    let (mut sheet, mut exported) = (Sheet::new(format, file, "Totals", &layouts::TOTALS)?, Exported::default());
    for total in totals {
        exported.shifts += u64::from(total.shifts);
        exported.unpaired += u64::from(total.unpaired);
        sheet.row(&[
            Cell::Text(total.person.as_str()),
            Cell::Text(&total.name),
            total.day.map_or(Cell::Empty, Cell::Day),
            Cell::Number(total.minutes),
            Cell::Hours(total.minutes),
            Cell::Number(total.shifts.into()),
            Cell::Number(total.unpaired.into()),
        ])?;
    }
    Ok(Exported { rows: sheet.finish()?, ..exported })
}

impl Exported {
    fn note(&mut self, note: String) {
        match self.notes.len() {
            ..MAX_NOTES => self.notes.push(note),
            MAX_NOTES => self.notes.push("There are more; the report of the same days lists every shift.".into()),
            _ => {}
        }
    }
}

impl fmt::Display for Exported {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Wrote {}.", super::counted(self.rows, "row", "rows"))?;
        if self.left_out > 0 {
            write!(out, " Left out {} that this format refuses.", super::counted(self.left_out, "shift", "shifts"))?;
        } else if self.unpaired > 0 {
            write!(out, " {} unpaired, with no hours.", super::counted(self.unpaired, "shift is", "shifts are"))?;
        }
        self.notes.iter().try_for_each(|note| write!(out, "\n{note}"))
    }
}
