//! The `draw` command.

use std::path::PathBuf;

use anyhow::Result;
use clap::value_parser;
use serde_json::json;

use crate::synthetic::hand::{self, Batch, DrawnHand};
use crate::ui::cli::context::{Answer, Context, progress};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write <hand>/enroll and <hand>/probe into
    folder: PathBuf,
    /// How many hands
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u64).range(1..=100_000))]
    hands: u64,
    /// Enrolment pictures of each hand
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u64).range(1..=100))]
    enroll: u64,
    /// Probe pictures of each hand
    #[arg(long, default_value_t = 2, value_parser = value_parser!(u64).range(..=100))]
    probe: u64,
    /// The first hand's seed; the same seed always gives the same hand
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// Draw palm squares instead of whole hands
    #[arg(long)]
    crop: bool,
    /// Also write this many frames of each hand spreading its fingers, into <hand>/spread
    #[arg(long, value_name = "FRAMES", conflicts_with = "crop", value_parser = value_parser!(u16).range(2..=999))]
    spread: Option<u16>,
}

pub fn run(args: Args, context: &Context) -> Result<Answer> {
    let Args { folder, hands, enroll, probe, seed, crop, spread } = args;
    let batch = Batch { first_seed: seed.into(), hands, enroll, probe, crop };
    let bar = progress(hands as usize, "Drawing");
    let written = hand::write_folder(&folder, batch, || bar.inc(1))?;
    if let Some(frames) = spread {
        bar.reset();
        for (seed, hand) in bar.wrap_iter((batch.first_seed..).zip(&written)) {
            for (n, frame) in DrawnHand::new(seed).spreading(enroll + probe, frames.into()).enumerate() {
                hand::save(&frame, &folder.join(&hand.label).join(format!("spread/{n:03}.jpg")))?;
            }
        }
    }
    bar.finish_and_clear();
    let summary = json!({ "folder": folder.to_string_lossy(), "hands": hands });
    context.print(&summary, format_args!("Drew {hands} hands in {}", folder.display()))?;
    Ok(Answer::Done)
}
