//! Takes a store back to a backup.
