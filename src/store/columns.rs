//! How values are written in columns.

use jiff::Timestamp;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};

use crate::attendance::{Direction, Method, PersonId};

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

impl FromSql for Direction {
    fn column_result(value: ValueRef) -> FromSqlResult<Direction> {
        named(value, &[Direction::In, Direction::Out], Direction::as_str)
    }
}

impl FromSql for Method {
    fn column_result(value: ValueRef) -> FromSqlResult<Method> {
        named(value, &[Method::Hand, Method::Finger, Method::Pin, Method::Operator], Method::as_str)
    }
}

fn named<T: Copy>(value: ValueRef, all: &[T], name: impl Fn(T) -> &'static str) -> FromSqlResult<T> {
    let text = value.as_bytes()?;
    all.iter().copied().find(|&each| name(each).as_bytes() == text).ok_or(FromSqlError::InvalidType)
}
