//! From pictures and prints to protected templates, and back to a match. Knows nothing of people or SQL.

pub mod detect;
pub mod finger;
pub(crate) mod labelled;
pub mod liveness;
pub mod palm;
