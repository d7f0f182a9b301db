//! Measures speed.
