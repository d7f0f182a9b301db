//! The `bench` command.

use anyhow::Result;

use super::{Answer, Context};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<Answer> {
    anyhow::bail!("this command is not built yet")
}
