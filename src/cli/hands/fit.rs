//! The `fit` command.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde_json::json;

use crate::cli::{Answer, Context};
use crate::lab::{dataset, fit};
use crate::recognizer::Reader;

/// Only hands whose folder name ends in an even digit are used, so that the others can measure the result.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    constants: Constants,
    /// A labelled folder of whole hands
    #[arg(long, global = true, value_name = "DIR")]
    hands: Option<PathBuf>,
    /// A labelled folder of palm squares
    #[arg(long, global = true, value_name = "DIR")]
    crops: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Constants {
    /// The patterns that palms share and the filter that decorrelates their lines
    Whitening {
        /// The file to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// The tail of strangers' scores, from which the threshold follows
    Tail,
}

pub fn run(args: Args, context: &Context) -> Result<Answer> {
    let mut sets = Vec::new();
    for (folder, crops) in [(&args.hands, false), (&args.crops, true)] {
        if let Some(folder) = folder {
            let hands = dataset::read(folder)?.into_iter().filter(|hand| !hand.is_held_out()).collect();
            sets.push(fit::Set { reader: Reader::open(&context.home, crops)?, hands });
        }
    }
    match args.constants {
        Constants::Whitening { output } => {
            let bytes = fit::whitening(&sets)?.to_bytes();
            std::fs::write(&output, &bytes).with_context(|| format!("cannot write {}", output.display()))?;
            context.print(&json!({"bytes": bytes.len()}), format_args!("Wrote {}", output.display()))?;
        }
        Constants::Tail => {
            for set in &sets {
                let fitted = fit::tail(set)?;
                context.print(&fitted, &fitted)?;
            }
        }
    }
    Ok(Answer::Done)
}
