//! The commands that measure and fit.

mod audit;
mod bench;
mod eval_fingers;
mod eval_hands;
mod fit;

use anyhow::Result;
use clap::Subcommand;

use crate::ui::cli::{Answer, Context};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Measure accuracy on a labelled folder
    #[command(subcommand)]
    Eval(Eval),
    /// Measure speed on this machine, at several store sizes
    Bench(bench::Args),
    /// Measure how well stored records are protected
    Audit(audit::Args),
    /// Fit the population constants again, for a new record format
    Fit(fit::Args),
}

#[derive(Subcommand)]
pub(crate) enum Eval {
    /// Hands, in folders laid out as <hand>/enroll and <hand>/probe
    Hands(eval_hands::Args),
    /// Fingerprints, in files named <finger>_<impression>
    Fingers(eval_fingers::Args),
}

pub(crate) fn run(command: Command, context: &Context) -> Result<Answer> {
    match command {
        Command::Eval(Eval::Hands(args)) => eval_hands::run(args, context),
        Command::Eval(Eval::Fingers(args)) => eval_fingers::run(args, context),
        Command::Bench(args) => bench::run(args, context),
        Command::Audit(args) => audit::run(args, context),
        Command::Fit(args) => fit::run(args, context),
    }
}
