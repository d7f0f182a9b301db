//! Removes every row about a person, and their name and id from what was typed about others.

use anyhow::Result;
use rusqlite::{Connection, params};

use super::{people, rows, run};
use crate::attendance::PersonId;

const ERASED: &str = "[erased]";

/// A shorter id, such as `7`, cannot be told from the numbers of a time or a date.
const SHORTEST_MENTION_CHARS: usize = 3;

/// The columns that hold typed text, with their tables.
const FREE_TEXT: [(&str, &str); 3] = [("audit", "detail"), ("punches", "reason"), ("punches", "void_reason")];

/// Does nothing if nobody has the id. Their templates must be gone already. The log keeps that something was done
/// and when, but not to whom.
pub fn erase_person(db: &Connection, id: &str) -> Result<()> {
    let Some(person) = people::find(db, &PersonId::stored(id))? else { return Ok(()) };
    let id = &person.id;
    let sql = "SELECT detail FROM audit WHERE person = ? AND action = 'rename'";
    let renamings: Vec<String> = rows(db, sql, [id], |row| row.get(0))?;
    let former_names = renamings.iter().filter_map(|detail| detail.strip_prefix("was "));
    let mentions: Vec<&str> = former_names.chain([person.name.as_str(), id.as_str()]).collect();

    run(db, "DELETE FROM shifts WHERE (start, first) IN (SELECT place, number FROM punches WHERE person = ?)", [id])?;
    run(db, "UPDATE audit SET person = NULL, detail = '' WHERE person = ?", [id])?;
    run(db, "DELETE FROM people WHERE id = ?", [id])?;

    for (table, column) in FREE_TEXT {
        let sql = format!("SELECT number, {column} FROM {table} WHERE {column} != ''");
        for (number, text) in rows::<(i64, String)>(db, &sql, [], |row| row.try_into())? {
            let clean = mentions.iter().fold(text.clone(), |text, mention| without(&text, mention));
            if clean != text {
                run(db, &format!("UPDATE {table} SET {column} = ? WHERE number = ?"), params![clean, number])?;
            }
        }
    }
    Ok(())
}

/// `text` with each whole-word `mention`, in either case, replaced. The year of a date is not a mention of id 2027.
fn without(text: &str, mention: &str) -> String {
    let length = mention.chars().count();
    let (mut clean, mut rest) = (String::new(), text);
    while let Some(next) = rest.chars().next() {
        let end = rest.char_indices().nth(length).map_or(rest.len(), |(end, _)| end);
        let whole = !clean.ends_with(char::is_alphanumeric) && !rest[end..].starts_with(char::is_alphanumeric);
        let year = rest[end..].strip_prefix('-').is_some_and(|month| month.starts_with(['0', '1']));
        if whole && !year && length >= SHORTEST_MENTION_CHARS && rest[..end].to_lowercase() == mention.to_lowercase() {
            clean.push_str(ERASED);
            rest = &rest[end..];
        } else {
            clean.push(next);
            rest = &rest[next.len_utf8()..];
        }
    }
    clean
}
