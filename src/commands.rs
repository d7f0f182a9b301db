//! The command table, which joins the product's commands and the lab's.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::app::home::Home;
use crate::lab;
use crate::ui::cli::{self, Answer, Context};

/// A front-desk time clock that knows people by their palm. With no command, runs the kiosk.
#[derive(Parser)]
#[command(name = "palmclock", version)]
struct Cli {
    /// Keep settings, data, keys and models under this folder
    #[arg(long, global = true, env = "PALMCLOCK_HOME", value_name = "DIR")]
    home: Option<PathBuf>,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Product(cli::Command),
    #[command(flatten)]
    Lab(lab::commands::Command),
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    forbid_core_dumps();
    let answer = run(Cli::parse()).unwrap_or_else(|error| {
        // A reader such as `head` closing the pipe needs no message.
        let closed = error.downcast_ref::<std::io::Error>().is_some_and(|e| e.kind() == std::io::ErrorKind::BrokenPipe);
        if !closed {
            cli::warn(format_args!("{error:#}"));
        }
        Answer::Failed
    });
    ExitCode::from(answer as u8)
}

/// A core dump would put frames, features and keys on disk.
fn forbid_core_dumps() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, setrlimit};
        // Lowering a limit cannot fail.
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    }
}

fn run(Cli { home, json, command }: Cli) -> Result<Answer> {
    let home = home.map_or_else(Home::of_user, |folder| Ok(Home::at(&folder)))?;
    let context = &Context { home, json };
    match command {
        None => cli::run(None, Cli::command, context),
        Some(Command::Product(command)) => cli::run(Some(command), Cli::command, context),
        Some(Command::Lab(command)) => lab::commands::run(command, context),
    }
}
