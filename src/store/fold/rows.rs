//! Where derived rows go: into their table, or to be compared with it. So one fold both builds and checks a store.

use std::cell::RefCell;

use anyhow::Result;
use rusqlite::{CachedStatement, Connection, ToSql};

use crate::store::damage::Damage;
use crate::store::sql::count;

pub struct Table {
    name: &'static str,
    columns: &'static str,
}

pub const SITE: Table = Table { name: "site", columns: "name fact" };
pub const PEOPLE: Table = Table { name: "people", columns: "id key uid name deactivation pin added_at" };
pub const USES: Table = Table { name: "uses", columns: "person stamp at service" };
pub const TEMPLATES: Table =
    Table { name: "templates", columns: "since fact id person kind format created_at reissue unchecked" };
pub const TOMBSTONES: Table = Table { name: "tombstones", columns: "fact mark" };
pub const PUNCHES: Table = Table {
    name: "punches",
    columns: "number uid door person at place direction method reach_hours flags reason replaces void_reason fact",
};
pub const SHIFTS: Table = Table { name: "shifts", columns: "start first second person minutes unsettled" };
pub const AUDIT: Table = Table { name: "audit", columns: "stamp uid number at actor operator action person detail" };

#[derive(Clone, Copy)]
pub struct Sink<'a> {
    pub sql: &'a Connection,
    /// Takes what differs, in place of any write.
    pub comparing: Option<&'a RefCell<Damage>>,
}

/// The way into one table.
pub struct Rows<'a> {
    sink: Sink<'a>,
    table: &'static str,
    statement: CachedStatement<'a>,
    put: i64,
    differing: i64,
}

impl<'a> Sink<'a> {
    pub fn writing(sql: &'a Connection) -> Sink<'a> {
        Sink { sql, comparing: None }
    }

    pub fn open(self, Table { name, columns }: &Table) -> Result<Rows<'a>> {
        let columns = columns.split(' ');
        let statement = match self.comparing {
            None => format!("INSERT INTO {name} VALUES ({})", columns.map(|_| "?").collect::<Vec<_>>().join(", ")),
            // The plus keeps SQLite to the primary key, which comes first.
            Some(_) => {
                let mut tests = columns.map(|column| format!("{column} IS ?"));
                let key = tests
                    .by_ref()
                    .take(if [SHIFTS.name, AUDIT.name].contains(name) { 2 } else { 1 })
                    .collect::<Vec<_>>()
                    .join(" AND ");
                format!(
                    "SELECT 1 FROM {name} WHERE {key}{}",
                    tests.map(|test| format!(" AND +{test}")).collect::<String>()
                )
            }
        };
        Ok(Rows { sink: self, table: name, statement: self.sql.prepare_cached(&statement)?, put: 0, differing: 0 })
    }
}

impl Rows<'_> {
    /// `what` names the row for an operator, should it differ.
    pub fn put(&mut self, values: &[&dyn ToSql], what: impl FnOnce() -> String) -> Result<()> {
        self.put += 1;
        match self.sink.comparing {
            None => drop(self.statement.execute(values)?),
            Some(_) if self.statement.exists(values)? => {}
            Some(damage) => {
                self.differing += 1;
                damage.borrow_mut().add(|| format!("{} differs from what was recorded", what()));
            }
        }
        Ok(())
    }

    /// To be called once the whole table has been put.
    pub fn finish(self) -> Result<()> {
        if let Some(damage) = self.sink.comparing {
            let found = count(self.sink.sql, self.table)?;
            if found > self.put || (found < self.put && self.differing == 0) {
                damage
                    .borrow_mut()
                    .add(|| format!("the table {} has {found} rows in place of {}", self.table, self.put));
            }
        }
        Ok(())
    }
}
