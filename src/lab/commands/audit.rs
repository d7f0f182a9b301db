//! The `audit` command.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use tempfile::TempDir;

use crate::app::model;
use crate::lab::audit::{self, Plan};
use crate::lab::dataset::{self, LabelledHand};
use crate::synthetic::hand::{self, Batch};
use crate::ui::cli::{Answer, Context, progress};

/// Enough for the paper's scheme, which takes 40 features from the differences between hands.
const DRAWN_HANDS: u64 = 60;
/// Several measures compare every hand with every other.
const MOST_HANDS: u64 = 2000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Hands in folders laid out as <hand>/enroll and <hand>/probe [default: drawn hands]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// The pictures are palm squares already
    #[arg(long)]
    crop: bool,
    /// How many hands to draw, or the most to take from the folder [default: 60 drawn, or 2000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(4..=MOST_HANDS))]
    hands: Option<u64>,
    /// Only the hands whose label ends in an odd digit, which the shipped constants were not fitted on
    #[arg(long, requires = "folder")]
    held_out: bool,
    /// How many times to try a picture against someone else's record; more give a higher bound
    #[arg(long, default_value_t = 30_000, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pairs: u32,
    /// Where to write the page
    #[arg(long, short = 'o', value_name = "FILE", default_value = "audit.html")]
    report: PathBuf,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Answer> {
    let drawings = TempDir::new()?;
    let (hands, source) = match &args.folder {
        Some(folder) => {
            let hands = dataset::read(folder)?.into_iter().filter(|hand| !args.held_out || hand.is_held_out());
            (hands.take(args.hands.unwrap_or(MOST_HANDS) as usize).collect(), folder.display().to_string())
        }
        None => (draw(&args, &drawings)?, "drawings, which are no measure of real palms".to_owned()),
    };
    let plan = Plan { hands, reader: model::reader(&context.home, args.crop)?, impostor_pairs: args.pairs as usize };
    let bar = progress(audit::STEPS, "Measuring");
    let report = audit::run(&plan, || bar.inc(1))?;
    bar.finish_and_clear();

    let summary = json!({ "hands": report.hands, "offered": report.offered, "report": args.report.to_string_lossy() });
    context.print(&summary, format_args!("{} hands, from {source}\n\n{report}", report.hands))?;
    report.rows.iter().filter(|_| context.json).try_for_each(|row| context.print(row, ""))?;
    report.page(&source)?.save(&args.report)?;
    context.say(format_args!("Wrote {}", args.report.display()))?;
    Ok(Answer::Done)
}

fn draw(args: &Args, folder: &TempDir) -> Result<Vec<LabelledHand>> {
    let batch = Batch { first_seed: 0, hands: args.hands.unwrap_or(DRAWN_HANDS), enroll: 3, probe: 3, crop: args.crop };
    let bar = progress(batch.hands as usize, "Drawing");
    let hands = hand::write_folder(folder.path(), batch, || bar.inc(1));
    bar.finish_and_clear();
    hands
}
