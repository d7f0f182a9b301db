//! People, punches, shifts and what is made of them, with no database and no clock of its own.

pub mod calendar;
mod person;
mod punch;
mod shift;

pub use calendar::Period;
pub use person::{Name, Person, PersonId, folded, one_line};
pub use punch::{Direction, Method, Punch};
pub use shift::{Flag, Shift, ShiftRow, hours, pair};
