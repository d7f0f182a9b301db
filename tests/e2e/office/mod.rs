//! Tests of the office commands.
