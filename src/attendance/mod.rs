//! People, punches, shifts and what is made of them, with no database and no clock of its own.

pub mod calendar;
pub mod clocking;
pub mod export;
mod person;
mod punch;
mod report;
pub mod roster;
mod shift;

pub use calendar::Period;
pub use person::{Name, Person, PersonId, folded, mentions, one_line};
pub use punch::{Basis, Direction, Doubt, Method, Punch};
pub use report::{PunchRow, ShiftRow, Total, counted, hours};
pub use shift::{Flag, Pairing, Shift, pair};
