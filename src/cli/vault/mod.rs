//! Commands for keys, revocation and backups.

use anyhow::Result;

use super::{Answer, Context};

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command, _context: &Context) -> Result<Answer> {
    match command {}
}
