//! Drawn hands and fingers, for the demo, tests and benchmarks.

pub mod finger;
pub mod hand;
