//! Reads a roster as HR saves it, from CSV or xlsx, into checked ids and names.

mod header;
mod text;
mod workbook;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{Name, PersonId};
use header::Columns;

const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_PEOPLE: usize = 200_000;
const MAX_COLUMNS: usize = 1_000;
/// How many rows of titles and notes may come before the header.
const MAX_TITLE_ROWS: usize = 50;

/// One person of the file.
#[derive(Clone, Debug)]
pub struct Listed {
    /// As a spreadsheet or an editor numbers it.
    pub row: u64,
    pub id: PersonId,
    pub name: Name,
}

#[derive(Clone, Debug)]
pub struct Roster {
    pub people: Vec<Listed>,
    /// Which sheet and columns were read.
    pub source: String,
}

/// Reads the whole file or names the row that is wrong. Text is UTF-8 unless a byte-order mark or `encoding` says
/// otherwise.
pub fn read(path: &Path, encoding: Option<&str>) -> Result<Roster> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "the file is larger than the limit of {} MB", MAX_FILE_BYTES >> 20);
    let roster = match bytes.as_slice() {
        [b'P', b'K', 3, 4, ..] => workbook::read(&bytes)?,
        [0xd0, 0xcf, 0x11, 0xe0, ..] => bail!("this is an old .xls workbook or has a password; save it as xlsx or CSV"),
        _ => text::read(&bytes, encoding)?,
    };
    roster.context("found no header row; one column must be headed ID, and one Name (or First name and Last name)")
}

/// Takes a table's rows in order: titles, then the header, then people.
#[derive(Default)]
struct Table {
    titles: usize,
    columns: Option<Columns>,
    people: Vec<Listed>,
    /// Each id's key, with its index in `people`.
    seen: HashMap<String, usize>,
}

impl Table {
    /// Whether a header may still come, or has.
    fn promising(&self) -> bool {
        self.titles <= MAX_TITLE_ROWS
    }

    fn push(&mut self, row: u64, cells: &[&str]) -> Result<()> {
        self.take(row, cells).with_context(|| format!("row {row}"))
    }

    fn take(&mut self, row: u64, cells: &[&str]) -> Result<()> {
        if cells.iter().all(|cell| cell.trim().is_empty()) {
            return Ok(());
        }
        let Some(columns) = &self.columns else {
            self.columns = Columns::find(cells)?;
            self.titles += usize::from(self.columns.is_none());
            return Ok(());
        };
        let (id, name) = (columns.id(cells), columns.name(cells));
        if (id.is_empty() && name.trim().is_empty()) || columns.is_header(cells) || is_total(id, &name) {
            return Ok(());
        }
        ensure!(!is_rounded(id), "a spreadsheet has rounded the id to {id}; format the column as text and save again");
        let listed = Listed { row, id: id.parse()?, name: name.parse()? };
        match self.seen.entry(listed.id.key()) {
            Entry::Occupied(index) => {
                let first = &self.people[*index.get()];
                ensure!(first.name == listed.name, "the id {id} is also in row {}, with another name", first.row);
            }
            Entry::Vacant(free) => {
                ensure!(self.people.len() < MAX_PEOPLE, "the file has more rows than the limit of {MAX_PEOPLE}");
                free.insert(self.people.len());
                self.people.push(listed);
            }
        }
        Ok(())
    }

    fn finish(self) -> Option<Roster> {
        Some(Roster { source: self.columns?.to_string(), people: self.people })
    }
}

/// A last row that counts the others: the word in one cell, and at most a number beside it.
fn is_total(id: &str, name: &str) -> bool {
    let rest = format!("{id}{name}").to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    ["total", "totals", "grandtotal"].contains(&rest.as_str())
}

/// Such as `1.23457E+11`.
fn is_rounded(id: &str) -> bool {
    id.contains("E+") && id.replace(',', ".").parse::<f64>().is_ok()
}
