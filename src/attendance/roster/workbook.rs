//! A roster in an xlsx workbook: the first visible sheet that has a header.

use std::borrow::Cow;
use std::io::{Cursor, Read};

use anyhow::{Context, Result, bail, ensure};
use calamine::{DataRef, Reader, SheetType, SheetVisible, Style, Xlsx};

use super::{MAX_COLUMNS, Roster, Table};

/// The largest roster, with a dozen columns, unpacks to about half of this.
const MAX_UNPACKED_BYTES: u64 = 200 << 20;
/// The library holds these parts in memory, at many times their size.
const MAX_PART_BYTES: [(&str, u64); 4] =
    [("sharedstrings.xml", 24 << 20), ("styles.xml", 1 << 20), ("workbook.xml", 1 << 20), (".rels", 1 << 20)];
/// Beyond any id or name that is allowed, so cutting a cell here hides no error.
const MAX_CELL_BYTES: usize = 2_000;
const UNREADABLE: &str = "the workbook is damaged or is not xlsx; save it again as xlsx or CSV";

pub fn read(bytes: &[u8]) -> Result<Option<Roster>> {
    check_size(bytes)?;
    let mut book = Xlsx::new(Cursor::new(bytes)).context(UNREADABLE)?;
    for sheet in book.sheets_metadata().to_vec() {
        if sheet.typ == SheetType::WorkSheet
            && sheet.visible == SheetVisible::Visible
            && let Some(roster) = read_sheet(&mut book, &sheet.name).with_context(|| format!("sheet {}", sheet.name))?
        {
            return Ok(Some(Roster { source: format!("sheet `{}`, {}", sheet.name, roster.source), ..roster }));
        }
    }
    Ok(None)
}

/// Unpacks everything once and keeps nothing, since the sizes that an archive declares may be false.
fn check_size(bytes: &[u8]) -> Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).context(UNREADABLE)?;
    let mut left = MAX_UNPACKED_BYTES;
    for index in 0..archive.len() {
        let part = archive.by_index(index).context(UNREADABLE)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        let limit = MAX_PART_BYTES.iter().find(|(end, _)| name.ends_with(end)).map_or(left, |own| own.1.min(left));
        let size = match part.size() {
            declared if declared > limit => declared,
            _ => std::io::copy(&mut part.take(limit + 1), &mut std::io::sink()).context(UNREADABLE)?,
        };
        ensure!(size <= limit, "the workbook unpacks to more than the limit (at {name}); save the roster as CSV");
        left -= size;
    }
    Ok(())
}

fn read_sheet(book: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> Result<Option<Roster>> {
    // Cell by cell, because a whole sheet takes memory for every empty cell between two far corners.
    let mut reader = book.worksheet_cells_reader(name).context(UNREADABLE)?;
    let (mut table, mut row, mut cells) = (Table::default(), 0, Vec::<Text>::new());
    while table.promising() {
        let next = reader.next_cell_with_style_id().context(UNREADABLE)?;
        if next.as_ref().is_none_or(|(cell, _)| cell.get_position().0 != row) {
            push(&mut table, u64::from(row) + 1, &cells)?;
            cells.clear();
        }
        let Some((cell, style)) = next else { break };
        let column = cell.get_position().1 as usize;
        row = cell.get_position().0;
        if column < MAX_COLUMNS && *cell.get_value() != DataRef::Empty {
            cells.resize(cells.len().max(column + 1), Some("".into()));
            cells[column] = text(cell.get_value(), reader.styles().get(style));
        }
    }
    Ok(table.finish())
}

/// None for a date, an error or whatever else cannot be an id or a name.
type Text<'book> = Option<Cow<'book, str>>;

fn push(table: &mut Table, row: u64, cells: &[Text]) -> Result<()> {
    const NOT_TEXT: &str = "\0";
    let cells: Vec<&str> = cells.iter().map(|cell| cell.as_deref().unwrap_or(NOT_TEXT)).collect();
    if table.columns.as_ref().is_some_and(|columns| columns.cells(&cells).any(|cell| cell == NOT_TEXT)) {
        bail!("row {row}: the id or the name is a date or an error; format the column as text and type it again");
    }
    table.push(row, &cells)
}

fn text<'book>(value: &DataRef<'book>, style: Option<&Style>) -> Text<'book> {
    // A number formatted as `000` is shown, and meant, with its leading zeros.
    let format = style.and_then(|style| style.number_format.as_ref()).map_or("", |format| &format.format_code);
    let digits = if format.len() < 64 && format.bytes().all(|c| c == b'0') { format.len() } else { 0 };
    Some(match *value {
        DataRef::SharedString(text) => text[..text.floor_char_boundary(MAX_CELL_BYTES)].into(),
        DataRef::String(ref text) => text[..text.floor_char_boundary(MAX_CELL_BYTES)].to_owned().into(),
        DataRef::Int(number) => format!("{number:0digits$}").into(),
        // Excel keeps 15 digits, so a longer number has been rounded.
        DataRef::Float(number) if number.abs() >= 1e15 => format!("{number:E}").replace('E', "E+").into(),
        DataRef::Float(number) => format!("{number:0digits$}").into(),
        DataRef::Bool(truth) => if truth { "True" } else { "False" }.into(),
        _ => return None,
    })
}
