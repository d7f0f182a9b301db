//! The `eval hands` command.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};

use crate::app::model;
use crate::biometrics::detect::Finder;
use crate::biometrics::palm::Reader;
use crate::lab::dataset;
use crate::lab::hands::report::{self, Fault};
use crate::lab::hands::{Alteration, Figures, Plan, Source, ours, paper};
use crate::ui::cli::{Answer, Context, progress};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The pictures are palm squares already
    #[arg(long, conflicts_with_all = ["enroll_with", "probe_with"])]
    crop: bool,
    /// Only these sets: `phone` is the hands phone-001, phone-002 and so on
    #[arg(long, alias = "set", value_delimiter = ',', value_name = "SET,...")]
    sets: Vec<String>,
    /// Only the hands that `fit` leaves out: those whose name ends in an odd digit
    #[arg(long)]
    held_out: bool,
    /// The finder for enrolment pictures [default: landmarks, if the model is installed]
    #[arg(long, value_name = "FINDER")]
    enroll_with: Option<FinderKind>,
    /// The finder for probes [default: the same]
    #[arg(long, value_name = "FINDER")]
    probe_with: Option<FinderKind>,
    /// Change the probes in these ways, in order
    #[arg(long, value_delimiter = ',', value_name = "HOW,...")]
    alter: Vec<Alteration>,
    /// Change the enrolment pictures in the same ways
    #[arg(long, requires = "alter")]
    alter_both: bool,
    /// `paper` runs the hand paper's scheme beside this program's
    #[arg(long, default_value = "ours")]
    scheme: Scheme,
    /// Pairs of strangers to score for EER and curves; searches always meet everyone
    #[arg(long, default_value_t = 30_000, value_name = "PAIRS")]
    impostors: usize,
    /// Where to write the page
    #[arg(long, short = 'o', value_name = "FILE", default_value = "eval-hands.html")]
    report: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FinderKind {
    Outline,
    Landmarks,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Scheme {
    Ours,
    Paper,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Answer> {
    let plan = plan(&args, context)?;
    let with_paper = args.scheme == Scheme::Paper;
    let bar = progress(plan.steps() * (1 + usize::from(with_paper)), "Measuring");
    let mut evaluations = vec![ours::evaluate(&plan, || bar.inc(1))];
    if with_paper {
        evaluations.extend(paper::evaluate(&plan, || bar.inc(1))?);
    }
    bar.finish_and_clear();

    for fault in Fault::all(&plan, &evaluations[0]) {
        context.print(&fault, &fault)?;
    }
    let figures: Vec<_> = evaluations.iter().map(|evaluation| Figures::by_set(&plan, evaluation)).collect();
    // This program's total comes last, where a script looks for it.
    for row in figures[1..].iter().chain(&figures[..1]).flatten() {
        context.print(row, row)?;
    }
    report::page(&plan, &evaluations.into_iter().zip(figures).collect::<Vec<_>>())?.save(&args.report)?;
    context.say(format_args!("Wrote {}", args.report.display()))?;
    Ok(Answer::Done)
}

fn plan(args: &Args, context: &Context) -> Result<Plan> {
    let mut hands = dataset::read(&args.folder)?;
    for set in &args.sets {
        let known = hands.iter().any(|hand| hand.set().eq_ignore_ascii_case(set));
        ensure!(known, "{} has no set named {set}", args.folder.display());
    }
    hands.retain(|hand| args.sets.is_empty() || args.sets.iter().any(|set| hand.set().eq_ignore_ascii_case(set)));
    hands.retain(|hand| !args.held_out || hand.is_held_out());
    ensure!(hands.iter().any(|hand| !hand.probe.is_empty()), "no hand has pictures in <hand>/probe");
    let reader = |kind| match kind {
        None => model::reader(&context.home, args.crop),
        Some(FinderKind::Outline) => Ok(Reader::Hands(Finder::new(None))),
        Some(FinderKind::Landmarks) => {
            let networks =
                model::load(&context.home)?.context("landmarks need the model: run `palmclock model install`")?;
            Ok(Reader::Hands(Finder::new(Some(networks))))
        }
    };
    let alterations = if args.alter_both { args.alter.clone() } else { Vec::new() };
    Ok(Plan {
        hands,
        enrolling: Source { reader: reader(args.enroll_with)?, alterations },
        probing: Source { reader: reader(args.probe_with.or(args.enroll_with))?, alterations: args.alter.clone() },
        impostor_pairs: args.impostors,
    })
}
