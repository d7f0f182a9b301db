//! The kiosk, its terminal and the command line. They parse, call [`crate::app`] and show the result.

pub mod cli;
pub mod kiosk;
pub mod tui;
