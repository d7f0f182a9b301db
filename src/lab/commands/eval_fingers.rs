//! The `eval fingers` command.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::lab::fingers::report::{self, Row};
use crate::lab::fingers::sets::{self, Set};
use crate::lab::fingers::speed::Speed;
use crate::lab::fingers::studies::{Exposure, SWEPT_M, SWEPT_Q, Sweeper};
use crate::lab::fingers::{Accuracy, Hashers, MATCHERS};
use crate::lab::page::Page;
use crate::ui::cli::{Answer, Context, progress};

/// Prints that are timed.
const TIMED_PRINTS: usize = 40;
/// New keys for each print: the paper's 50, and fewer where one key is 87 million weights.
const RENEWALS: (u64, u64) = (50, 5);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder of prints, or a folder of such folders
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Dots per inch [default: 569 for a folder named like FVC2002 DB2, otherwise 500]
    #[arg(long, value_parser = clap::value_parser!(u32).range(250..=2000))]
    dpi: Option<u32>,
    /// Add the paper's studies: sweeps of m and q, unlinkability, revocability and inversion
    #[arg(long, alias = "sweep")]
    full: bool,
    /// Which of many keys everyone shares
    #[arg(long, default_value_t = 0, value_name = "NUMBER")]
    key: u64,
    /// Where to write the page
    #[arg(long, short = 'o', value_name = "FILE", default_value = "eval-fingers.html")]
    report: PathBuf,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Answer> {
    let folders = sets::folders(&args.folder)?;
    let bar = progress(2 * folders.len(), "Measuring");
    let sets: Vec<Set> = bar.wrap_iter(folders.iter()).map(|folder| folder.read(args.dpi)).collect::<Result<_>>()?;
    let hashers = Hashers::new(args.key);
    let measured: Vec<Accuracy> = bar.wrap_iter(sets.iter()).map(|set| Accuracy::of(set, &hashers)).collect();
    bar.finish_and_clear();

    let mut rows: Vec<Row> =
        (0..sets.len()).map(|at| Row::of(&sets[at].name, &sets[at..=at], &measured[at..=at])).collect();
    rows.push(Row::of("all", &sets, &measured));
    let mut page = report::page(&rows, &measured)?;
    if args.full {
        studies(&sets, &measured, &hashers, args.key, &mut page, context)?;
    }
    let speed = Speed::of(&sets[0].prints[..TIMED_PRINTS.min(sets[0].prints.len())]);
    let words = format!("Hashing a print takes {:.2} ms, and comparing two {:.3} ms", speed.hash_ms, speed.compare_ms);
    context.print(&speed, format_args!("{words}\n"))?;

    let width = rows.iter().map(|row| row.name.chars().count()).max().unwrap_or_default();
    let header = Row::eer_header();
    let line = |cells: &[String]| {
        let figures = cells.iter().zip(&header).skip(1).map(|(cell, title)| format!("  {cell:>0$}", title.len()));
        format!("{:width$}{}", cells[0], figures.collect::<String>())
    };
    context.say(line(&header.iter().map(|title| title.to_string()).collect::<Vec<_>>()))?;
    for (at, row) in rows.iter().enumerate() {
        let mut object = row.json();
        object["dpi"] = sets.get(at).map(|set| set.dpi).into();
        context.print(&object, line(&row.eer_cells()))?;
    }
    context.say(format_args!("\n{}", rows[sets.len()].decision_words()))?;
    page.save(&args.report)?;
    context.say(format_args!("Wrote {}", args.report.display()))?;
    Ok(Answer::Done)
}

fn studies(
    sets: &[Set],
    measured: &[Accuracy],
    hashers: &Hashers,
    key: u64,
    page: &mut Page,
    context: &Context,
) -> Result<()> {
    let bar = progress(sets.len() + 2, "Studying");
    let sweeper = Sweeper::new(key);
    let sweeps: Vec<_> = bar.wrap_iter(sets.iter()).map(|set| sweeper.sweep(set)).collect();
    let settings = [(0, &hashers.default, RENEWALS.0), (2, &hashers.paper, RENEWALS.1)];
    let exposures = bar.wrap_iter(settings.iter()).map(|&(at, hasher, keys)| (at, Exposure::of(sets, hasher, keys)));
    let exposures: Vec<_> = exposures.collect();
    bar.finish_and_clear();

    report::add_sweeps(page, sets, &sweeps)?;
    for (set, sweep) in sets.iter().zip(&sweeps).filter(|_| context.json) {
        context.print(&json!({"study": "sweep", "set": set.name, "m": SWEPT_M, "q": SWEPT_Q, "eer": sweep}), "")?;
    }
    for (matcher, exposure) in exposures {
        let ((setting, name), figures) = (MATCHERS[matcher], exposure.figures());
        let same_key: Vec<_> = measured.iter().map(|accuracy| &accuracy.trials[matcher].all).collect();
        report::add_exposure(page, name, &exposure, &same_key)?;
        let words = format!(
            "{name}: linkability {:.3} (noise {:.3}); with the key, a recovered cylinder correlates {:.2}",
            figures.d_sys, figures.d_sys_floor, figures.recovered_correlation
        );
        context.print(&json!({"study": "exposure", "setting": setting, "figures": figures}), words)?;
    }
    Ok(())
}
