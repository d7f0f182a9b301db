//! Reads what is left of a damaged store.
