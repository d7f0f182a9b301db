//! The command line: parses a command, calls the library and prints the result.

mod audit;
mod bench;
mod context;
mod eval_fingers;
mod eval_hands;
mod finger;
mod hands;
mod kiosk;
mod model;
mod office;
mod system;
mod vault;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::home::Home;
use context::{Answer, Context};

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
    Kiosk(kiosk::Command),
    #[command(flatten)]
    Hands(hands::Command),
    #[command(flatten)]
    Office(office::Command),
    #[command(flatten)]
    Vault(vault::Command),
    #[command(flatten)]
    Finger(finger::Command),
    #[command(flatten)]
    Model(model::Command),
    #[command(flatten)]
    System(system::Command),
    /// Measure accuracy on a labelled folder
    #[command(subcommand)]
    Eval(Eval),
    /// Measure speed on this machine, at several store sizes
    Bench(bench::Args),
    /// Measure how well stored records are protected
    Audit(audit::Args),
}

#[derive(Subcommand)]
enum Eval {
    /// Hands, in folders laid out as <hand>/enroll and <hand>/probe
    Hands(eval_hands::Args),
    /// Fingerprints, in files named <finger>_<impression>
    Fingers(eval_fingers::Args),
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    forbid_core_dumps();
    let answer = run(Cli::parse()).unwrap_or_else(|error| {
        // A reader such as `head` closing the pipe needs no message.
        let closed = error.downcast_ref::<std::io::Error>().is_some_and(|e| e.kind() == std::io::ErrorKind::BrokenPipe);
        if !closed {
            context::warn(format_args!("{error:#}"));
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

fn run(cli: Cli) -> Result<Answer> {
    let home = cli.home.map_or_else(Home::of_user, |folder| Ok(Home::at(&folder)))?;
    let context = &Context { home, json: cli.json };
    match cli.command {
        None => kiosk::start(context),
        Some(Command::Kiosk(command)) => kiosk::run(command, context),
        Some(Command::Hands(command)) => hands::run(command, context),
        Some(Command::Office(command)) => office::run(command, context),
        Some(Command::Vault(command)) => vault::run(command, context),
        Some(Command::Finger(command)) => finger::run(command, context),
        Some(Command::Model(command)) => model::run(command, context),
        Some(Command::System(command)) => system::run(command, context),
        Some(Command::Eval(Eval::Hands(args))) => eval_hands::run(args, context),
        Some(Command::Eval(Eval::Fingers(args))) => eval_fingers::run(args, context),
        Some(Command::Bench(args)) => bench::run(args, context),
        Some(Command::Audit(args)) => audit::run(args, context),
    }
}
