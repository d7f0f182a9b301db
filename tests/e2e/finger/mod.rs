//! Tests of the finger commands.
