//! Tests of the vault commands.
