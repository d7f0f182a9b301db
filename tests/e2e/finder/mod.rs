//! Tests of the finder commands.
