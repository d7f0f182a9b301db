//! People, punches, shifts and what is made of them, with no database and no clock of its own.

pub mod calendar;
pub mod export;
mod person;
mod punch;
mod report;
pub mod roster;
mod shift;

pub use calendar::Period;
pub use person::{Name, Person, PersonId, folded, one_line};
pub use punch::{Direction, Method, Punch};
pub use report::{PunchRow, ShiftRow, Total, counted, hours};
pub use shift::{Flag, Shift, pair};
