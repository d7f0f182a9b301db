//! Commands that run the kiosk.

use anyhow::Result;

use super::{Answer, Context};

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command, _context: &Context) -> Result<Answer> {
    match command {}
}

/// Runs the kiosk in this terminal.
pub fn start(_context: &Context) -> Result<Answer> {
    anyhow::bail!("the kiosk is not built yet")
}
