//! Tests of the camera commands.
