//! Tests of the model commands.
