//! Commands that check and set up a machine.

mod draw;

use anyhow::Result;

use super::{Answer, Context};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a labelled folder of drawn hands, to try commands on
    Draw(draw::Args),
}

pub fn run(command: Command, context: &Context) -> Result<Answer> {
    match command {
        Command::Draw(args) => draw::run(args, context),
    }
}
