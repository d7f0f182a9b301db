//! Finds the id and name columns under the headings that HR systems give them.

use std::fmt;

use anyhow::{Result, bail};

use crate::attendance::folded;

/// Headings as [`key`] spells them, with spaces between.
type Headings = &'static str;

const WORKER: Headings = "employee emp empl staff personnel person worker payroll user member associate personal \
    pers personen mitarbeiter ma";
const NUMBER: Headings = "id no nr num number code identifier nummer ref";
const OTHER_ID: Headings = "matricule eid legajo matricola personeelsnummer";
const LESSER_ID: Headings = "badge badgeid badgeno badgenumber clockno clocknumber idnumber idno";
const FULL_NAME: Headings = "fullname displayname legalname fulllegalname nomcomplet nombrecompleto";
/// Beside a first or a last name alone, these are the other part.
const NAME: Headings = "name names nom nombre nome naam";
const FIRST_NAME: Headings = "firstname firstnames first givenname givennames given forename forenames fname \
    legalfirstname vorname prenom voornaam";
const MIDDLE_NAME: Headings = "middlename middlenames middle";
const LAST_NAME: Headings = "lastname last surname familyname family lname legallastname nachname familienname \
    nomdefamille apellido apellidos cognome achternaam";

/// Where a table keeps ids and names.
pub struct Columns {
    id: Column,
    /// The parts of the name, in the order they are joined.
    name: Vec<Column>,
    /// How many cells the header has.
    pub width: usize,
}

struct Column {
    index: usize,
    heading: String,
}

impl Columns {
    /// None if `cells` are not a header.
    pub fn find(cells: &[&str]) -> Result<Option<Columns>> {
        let keys: Vec<String> = cells.iter().map(|cell| key(cell)).collect();
        let matching = |test: &dyn Fn(&str) -> bool| (0..keys.len()).filter(|&at| test(&keys[at])).collect::<Vec<_>>();
        let headed = |headings| matching(&|key| among(headings, key) || of_worker(headings, key));
        let best = |ranks: Vec<Vec<usize>>| ranks.into_iter().find(|found| !found.is_empty()).unwrap_or_default();

        let (first, last, plain) = (headed(FIRST_NAME), headed(LAST_NAME), headed(NAME));
        let worker = matching(&|key| among("employee person worker mitarbeiter", key));
        let id = best(vec![
            matching(&|key| of_worker(NUMBER, key) || among(OTHER_ID, key)),
            headed("id"),
            headed(LESSER_ID),
            // Beside a name column, as in this program's exports and Frappe's.
            if plain.is_empty() { Vec::new() } else { worker.clone() },
            headed(NUMBER),
        ]);
        let name = match (headed(FULL_NAME), first.is_empty(), last.is_empty(), plain.is_empty()) {
            (full, ..) if !full.is_empty() => vec![full],
            (_, false, true, false) => vec![first, plain],
            (_, true, false, false) => vec![plain, last],
            (_, _, _, false) => vec![plain],
            (_, true, true, true) => vec![worker],
            _ => vec![first, headed(MIDDLE_NAME), last],
        };
        let name: Vec<_> = name.into_iter().filter(|part| !part.is_empty()).collect();
        if id.is_empty() || name.is_empty() {
            return Ok(None);
        }
        let only = |found: Vec<usize>, what| match found[..] {
            [one, other, ..] => bail!("both `{}` and `{}` could hold the {what}; rename one", cells[one], cells[other]),
            _ => Ok(Column { index: found[0], heading: cells[found[0]].trim().to_owned() }),
        };
        let name = name.into_iter().map(|part| only(part, "name")).collect::<Result<_>>()?;
        Ok(Some(Columns { id: only(id, "id")?, name, width: cells.len() }))
    }

    pub fn id<'a>(&self, cells: &[&'a str]) -> &'a str {
        self.id.of(cells)
    }

    pub fn name(&self, cells: &[&str]) -> String {
        self.name.iter().map(|part| part.of(cells)).collect::<Vec<_>>().join(" ")
    }

    /// Whether this row is the header again, as at the top of a new page.
    pub fn is_header(&self, cells: &[&str]) -> bool {
        self.used().all(|column| column.of(cells) == column.heading)
    }

    /// The cells that go into the id and the name.
    pub fn cells<'a>(&self, cells: &[&'a str]) -> impl Iterator<Item = &'a str> {
        self.used().map(|column| column.of(cells))
    }

    fn used(&self) -> impl Iterator<Item = &Column> {
        [&self.id].into_iter().chain(&self.name)
    }
}

impl Column {
    /// The cell, without the marks that keep it as text in a spreadsheet: `="007"` and `'007`.
    fn of<'a>(&self, cells: &[&'a str]) -> &'a str {
        let cell = cells.get(self.index).map_or("", |cell| cell.trim());
        let quoted = cell.strip_prefix('=').unwrap_or(cell).strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let marked = cell.strip_prefix('\'').filter(|rest| rest.starts_with(|c| "0123456789=+-@".contains(c)));
        quoted.filter(|inner| !inner.contains('"')).or(marked).unwrap_or(cell)
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name: Vec<_> = self.name.iter().map(|part| format!("`{}`", part.heading)).collect();
        write!(out, "ids from `{}`, names from {}", self.id.heading, name.join(" and "))
    }
}

/// A heading's letters and digits, without a remark in brackets: `Employee # (HR)` is `employeeno`.
fn key(heading: &str) -> String {
    let before_remark = heading.split(['(', '[']).next().unwrap_or_default();
    folded(before_remark).replace('#', "no").replace("'s", "").chars().filter(|c| c.is_alphanumeric()).collect()
}

fn among(headings: Headings, key: &str) -> bool {
    headings.split(' ').any(|heading| heading == key)
}

/// Such as `employeeid` or `staffname`, but not `managerid`.
fn of_worker(headings: Headings, key: &str) -> bool {
    WORKER.split(' ').filter_map(|worker| key.strip_prefix(worker)).any(|rest| among(headings, rest))
}
