//! Tests of the kiosk commands.
