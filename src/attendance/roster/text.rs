//! A roster in CSV, with any of the usual separators.

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8};

use super::{MAX_COLUMNS, Roster, Table};

const SEPARATORS: [u8; 4] = *b",;\t|";

/// Added as a last line. The CSV reader accepts a quote that is never closed; this line then ends up inside it.
const END: &str = "\0";

/// The separator is the one under which a header appears. Excel's `sep=` line is tried first.
pub fn read(bytes: &[u8], encoding: Option<&str>) -> Result<Option<Roster>> {
    let text = format!("{}\n{END}", decode(bytes, encoding)?);
    let declared = text.trim_start_matches('"').strip_prefix("sep=").and_then(|rest| rest.bytes().next());
    let mut separators = declared.filter(u8::is_ascii).into_iter().chain(SEPARATORS);
    separators.find_map(|separator| split(&text, separator).transpose()).transpose()
}

fn decode(bytes: &[u8], label: Option<&str>) -> Result<String> {
    let named = |label: &str| {
        let encoding = Encoding::for_label_no_replacement(label.replace("latin-", "latin").as_bytes());
        encoding.with_context(|| format!("there is no encoding `{label}`; try windows-1252, windows-1250 or shift_jis"))
    };
    let (text, used, _) = label.map_or(Ok(UTF_8), named)?.decode(bytes);
    if used.is_single_byte() && !bytes.is_ascii() && str::from_utf8(bytes).is_ok() {
        bail!("the file is UTF-8, and reading it as {} would garble it; leave the encoding out", used.name());
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if let Some(at) = text.find([char::REPLACEMENT_CHARACTER, '\0']) {
        bail!(
            "row {} is not {} text; save the file as CSV UTF-8, or name its encoding, as in --encoding windows-1252",
            text[..at].matches('\n').count() + 1,
            used.name()
        );
    }
    Ok(text)
}

fn split(text: &str, separator: u8) -> Result<Option<Roster>> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut table, mut record) = (Table::default(), csv::StringRecord::new());
    while table.promising() {
        // The reader's position is before any empty lines that it is about to skip.
        let (line, byte) = (reader.position().line(), reader.position().byte() as usize);
        let row = line + text.bytes().skip(byte).take_while(|&byte| byte == b'\n').count() as u64;
        if !reader.read_record(&mut record)? || record.as_slice() == END {
            break;
        }
        let cells: Vec<&str> = record.iter().take(MAX_COLUMNS).collect();
        if let Some(columns) = &table.columns {
            let holds_rows = |cell: &str| cell.contains('\n') && cell.contains(char::from(separator));
            let swallowed = record.as_slice().ends_with(END) || columns.cells(&cells).any(holds_rows);
            ensure!(!swallowed, "row {row}: a quotation mark opens here and is not closed");
            ensure!(
                cells.iter().skip(columns.width).all(|cell| cell.trim().is_empty()),
                "row {row} has more cells than the header; put quotation marks round a cell that holds `{}`",
                char::from(separator)
            );
        }
        table.push(row, &cells)?;
    }
    Ok(table.finish())
}
