//! Authenticated encryption of records.
