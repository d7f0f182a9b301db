//! Commands that check and set up a machine.

mod cameras;
mod doctor;
mod draw;
mod installing;

use std::path::PathBuf;

use anyhow::Result;

use super::{Answer, Context};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check camera, light, model, key, permissions, clock and database, and say what to do
    Doctor {
        /// Leave the camera and the light out
        #[arg(long)]
        no_camera: bool,
    },
    /// List the cameras, by the names that the setting camera.name takes
    Cameras {
        /// List every mode of each, best first
        #[arg(long)]
        modes: bool,
    },
    /// Write a labelled folder of drawn hands, to try commands on
    Draw(draw::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man {
        /// Write it into this folder instead, with a page for every command
        #[arg(long, short, value_name = "DIR")]
        output: Option<PathBuf>,
    },
    /// Print a systemd unit that starts the kiosk on a console at boot
    Service,
}

pub fn run(command: Command, manual: fn() -> clap::Command, context: &Context) -> Result<Answer> {
    match command {
        Command::Doctor { no_camera } => doctor::run(no_camera, context),
        Command::Cameras { modes } => cameras::run(modes, context),
        Command::Draw(args) => draw::run(args, context),
        Command::Completions { shell } => installing::completions(manual(), shell, context),
        Command::Man { output: None } => installing::man_page(manual(), context),
        Command::Man { output: Some(folder) } => installing::man_pages(manual(), &folder, context),
        Command::Service => installing::service(context),
    }
}
