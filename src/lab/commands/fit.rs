//! The `fit` command.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use crate::app::model;
use crate::biometrics::detect;
use crate::lab::{dataset, fit};
use crate::ui::cli::{Answer, Context};

/// Only hands whose folder name ends in an even digit are used, so that the others can measure the result.
#[derive(clap::Args)]
pub(crate) struct Args {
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
    /// The regressions that settle the palm square, and the spread of hand geometry. Needs the landmark model
    Finder {
        /// More open palms, of anyone: in rooms, far away or drawn
        #[arg(long, num_args = 1.., value_name = "PICTURE")]
        palms: Vec<PathBuf>,
        /// Backs of hands, and fists
        #[arg(long, required = true, num_args = 1.., value_name = "PICTURE")]
        not_palms: Vec<PathBuf>,
        /// The file to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
}

pub(super) fn run(args: Args, context: &Context) -> Result<Answer> {
    let mut sets = Vec::new();
    for (folder, crops) in [(&args.hands, false), (&args.crops, true)] {
        if let Some(folder) = folder {
            let hands = dataset::read(folder)?.into_iter().filter(|hand| !hand.is_held_out()).collect();
            sets.push(fit::Set { reader: model::reader(&context.home, crops)?, hands });
        }
    }
    match args.constants {
        Constants::Whitening { output } => write(&fit::whitening(&sets)?.to_bytes(), &output, context)?,
        Constants::Finder { palms, not_palms, output } => {
            ensure!(
                args.hands.is_some() && args.crops.is_none(),
                "the finder is fitted on whole hands: give --hands alone"
            );
            let networks = model::load(&context.home)?
                .context("the pictures are labelled by the landmark model; run `palmclock model install`")?;
            let hands =
                sets.iter().flat_map(|set| &set.hands).map(|hand| [&hand.enroll[..], &hand.probe].concat()).collect();
            let material = detect::fit::Material { hands, palms, not_palms };
            write(&detect::fit::fit(&networks, &material)?.to_bytes(), &output, context)?;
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

fn write(bytes: &[u8], output: &Path, context: &Context) -> Result<()> {
    std::fs::write(output, bytes).with_context(|| format!("cannot write {}", output.display()))?;
    context.print(&json!({"bytes": bytes.len()}), format_args!("Wrote {}", output.display()))
}
