//! Running queries, and how values are written in columns.

use std::str::FromStr;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use rusqlite::{Connection, OptionalExtension, Params, Row};

use crate::attendance::PersonId;

/// Every row of a query, each made by `make`.
pub fn rows<T>(
    sql: &Connection,
    query: &str,
    params: impl Params,
    make: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    Ok(sql.prepare_cached(query)?.query_map(params, make)?.collect::<Result<_, _>>()?)
}

/// The first row of a query, if it has one.
pub fn first<T>(
    sql: &Connection,
    query: &str,
    params: impl Params,
    make: impl FnOnce(&Row) -> rusqlite::Result<T>,
) -> Result<Option<T>> {
    Ok(sql.prepare_cached(query)?.query_row(params, make).optional()?)
}

/// Runs a statement, and returns how many rows it changed.
pub fn run(sql: &Connection, statement: &str, params: impl Params) -> Result<usize> {
    Ok(sql.prepare_cached(statement)?.execute(params)?)
}

pub fn count(sql: &Connection, table: &str) -> Result<i64> {
    Ok(sql.query_one(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0))?)
}

/// An instant as the store holds it: whole seconds since 1970.
pub struct Seconds(pub Timestamp);

impl ToSql for Seconds {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.0.as_second().to_sql(column)
    }
}

impl FromSql for Seconds {
    fn column_result(value: ValueRef) -> FromSqlResult<Seconds> {
        Timestamp::from_second(value.as_i64()?).map(Seconds).map_err(FromSqlError::other)
    }
}

/// An enum, by its name.
pub struct Named<T>(pub T);

impl<T: Copy + Into<&'static str>> ToSql for Named<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.0.into().to_sql(column)
    }
}

impl<T: FromStr> FromSql for Named<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Named<T>> {
        value.as_str()?.parse().map(Named).map_err(|_| FromSqlError::InvalidType)
    }
}

impl ToSql for PersonId {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.as_str().to_sql(column)
    }
}

impl FromSql for PersonId {
    fn column_result(value: ValueRef) -> FromSqlResult<PersonId> {
        Ok(PersonId::stored(value.as_str()?))
    }
}
