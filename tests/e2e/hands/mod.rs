//! Tests of the hands commands.
