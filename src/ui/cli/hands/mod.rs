//! Commands that enrol and identify hands.

mod enroll;
mod identify;

use anyhow::Result;

use super::context::warn;
use super::{Answer, Context};
use crate::app::desk::{Actor, Desk};
use crate::app::model;
use crate::app::recognizer::Recognizer;
use crate::biometrics::palm::Reader;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Enrol one hand from pictures, or many from a folder
    #[command(alias = "enrol")]
    Enroll(enroll::Args),
    /// Say whose hand each picture shows; records no punch
    Identify(identify::Args),
}

pub fn run(command: Command, context: &Context) -> Result<Answer> {
    match command {
        Command::Enroll(args) => enroll::run(args, context),
        Command::Identify(args) => identify::run(args, context),
    }
}

/// Opens the store and the finder, and reports any record that is left out.
fn open(context: &Context, crops: bool) -> Result<(Desk, Recognizer, Reader)> {
    let desk = context.desk(Actor::Command)?;
    let recognizer = Recognizer::open(&desk)?;
    recognizer.refused().iter().for_each(warn);
    Ok((desk, recognizer, model::reader(&context.home, crops)?))
}
