//! Measures hand accuracy.
