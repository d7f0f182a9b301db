//! The `bench` command.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::RangedU64ValueParser;

use crate::app::model;
use crate::biometrics::detect::Finder;
use crate::lab::bench::{self, Crowd, Pruning, Searches, Source};
use crate::lab::desk_bench::{self, Size};
use crate::simd;
use crate::ui::cli::{Answer, Context, progress};

/// Everything is measured in temporary stores; the site's own is not touched.
#[derive(clap::Args)]
pub struct Args {
    /// Measure only these parts
    #[arg(long, value_delimiter = ',', default_value = "desk,startup,frames,search")]
    only: Vec<Part>,
    /// The numbers of hands to search among
    #[arg(long, value_delimiter = ',', default_value = "100,1000,10000,100000")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=1_000_000))]
    sizes: Vec<usize>,
    /// Search for the hands of this labelled folder, not for drawn ones
    #[arg(long, value_name = "DIR")]
    hands: Option<PathBuf>,
    /// Search for the palm squares of this labelled folder
    #[arg(long, value_name = "DIR")]
    crops: Option<PathBuf>,
    /// The most probes to take from each hand of a folder
    #[arg(long, default_value_t = 10)]
    probes: usize,
    /// Check the search among 1,000 against decoding every view; this many probes meet every record, a second each
    #[arg(long, value_name = "PROBES")]
    pruning: Option<usize>,
    /// Punches in the desk's store, with a person for every 500; five million take 2 GB of disk and a minute
    #[arg(long, default_value_t = Size::FULL.punches as u64, value_parser = clap::value_parser!(u64).range(1000..=50_000_000))]
    punches: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Part {
    Search,
    Frames,
    Startup,
    Desk,
}

pub fn run(args: Args, context: &Context) -> Result<Answer> {
    context.say(format_args!("Vector instructions: {}; cores: {}", simd::name(), rayon::current_num_threads()))?;
    // First, since it reports the most memory that the process has held.
    if args.only.contains(&Part::Desk) {
        let size = Size { people: (args.punches / 500) as usize, punches: args.punches as usize };
        let (folder, bar) = (tempfile::tempdir()?, progress(size.punches, "filling a store with punches"));
        let rows = desk_bench::run(size, folder.path(), |added| bar.inc(added as u64))?;
        bar.finish_and_clear();
        context.say(format_args!("The desk, with {} people and {} punches", size.people, size.punches))?;
        rows.iter().try_for_each(|row| context.print(row, row))?;
    }
    if args.only.iter().any(|&part| part != Part::Desk) {
        recognition(&args, context)?;
    }
    Ok(Answer::Done)
}

fn recognition(args: &Args, context: &Context) -> Result<()> {
    let crowd = crowd(args, context)?;
    let networks = model::load(&context.home)?;
    // Before any large gallery, whose freed memory would hide what a store takes.
    if args.only.contains(&Part::Startup) {
        let model = networks.is_some().then(|| model::file(&context.home));
        let largest = args.sizes.iter().copied().fold(1, usize::max);
        let figures = bench::startup(&crowd, largest, &std::env::current_exe()?, model.as_deref())?;
        figures.iter().try_for_each(|figure| context.print(figure, figure))?;
    }
    if args.only.contains(&Part::Frames) {
        for networks in [None].into_iter().chain(networks.map(Some)) {
            let figure = bench::frames(&crowd, &Finder::new(networks))?;
            context.print(&figure, &figure)?;
        }
    }
    for &size in args.sizes.iter().filter(|_| args.only.contains(&Part::Search)) {
        let searches = Searches::of(&crowd.gallery(size), &crowd.probes);
        context.print(&searches, &searches)?;
    }
    if let Some(in_full) = args.pruning {
        let pruning = Pruning::of(&crowd.gallery(crowd.subjects.len().max(1000)), &crowd.probes, in_full);
        context.print(&pruning, &pruning)?;
    }
    Ok(())
}

fn crowd(args: &Args, context: &Context) -> Result<Crowd> {
    let mut sources = Vec::new();
    for (folder, crops) in [(&args.hands, false), (&args.crops, true)] {
        if let Some(folder) = folder {
            sources.push(Source { folder, reader: model::reader(&context.home, crops)?, probes: args.probes });
        }
    }
    if sources.is_empty() { Crowd::drawn() } else { Crowd::of_folders(&sources) }
}
