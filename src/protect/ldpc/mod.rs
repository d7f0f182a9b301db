//! The error-correcting code behind a sketch.

pub mod plain;
