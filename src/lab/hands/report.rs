//! The findings of `eval hands`, in words and as a page.

use std::fmt;

use anyhow::Result;
use serde::Serialize;

use super::paper::{CODES, DECODED_IMPOSTORS};
use super::{Evaluation, Figures, Outcome, Plan};
use crate::biometrics::palm::search::{IMPOSTORS, SEARCHES_PER_VISIT, VISIT_RISK, threshold};
use crate::lab::page::{Axis, Page, Plot};
use crate::lab::paper::{Code, FEATURES, Llrs};
use crate::lab::stats::{Scores, percent};

/// Simulated probes behind each correction curve.
const CORRECTION_TRIALS: usize = 600;
/// Past this, the page would be too long to read. The JSON lines have them all.
const MOST_LISTED: usize = 500;

/// A refused hand, or a picture that was missed or matched someone else.
#[derive(Serialize)]
pub(crate) struct Fault {
    hand: String,
    picture: Option<String>,
    outcome: Outcome,
    reason: String,
    score: Option<f32>,
}

impl Fault {
    pub(crate) fn all(plan: &Plan, evaluation: &Evaluation) -> Vec<Fault> {
        let label = |hand: usize| plan.hands[hand].label.clone();
        let refusals = evaluation.hands.iter().enumerate().filter_map(|(hand, enrolled)| {
            let reason = format!("refused: {}", enrolled.refusal.as_ref()?);
            Some(Fault { hand: label(hand), picture: None, outcome: Outcome::NotEnrolled, reason, score: None })
        });
        let misses = evaluation.probes.iter().filter_map(|probe| {
            let outcome = evaluation.outcome(probe);
            let reason = match (outcome, probe.found, probe.false_match) {
                (Outcome::WrongPerson, Some(other), _) => format!("taken for {}", label(other)),
                (_, _, Some(other)) => format!("taken for {} with its own hand left out", label(other)),
                (Outcome::Retry, ..) => probe.unusable.clone()?,
                (Outcome::Unknown, ..) => "not found".into(),
                _ => return None,
            };
            let picture = Some(probe.path.to_string_lossy().into());
            Some(Fault { hand: label(probe.hand), picture, outcome, reason, score: probe.score() })
        });
        refusals.chain(misses).collect()
    }

    fn cells(&self) -> [String; 3] {
        let score = self.score.map(|score| format!("{score:.3}")).unwrap_or_default();
        [self.picture.as_ref().unwrap_or(&self.hand).clone(), self.reason.clone(), score]
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [what, reason, _] = self.cells();
        write!(out, "{what}: {reason}")?;
        self.score.iter().try_for_each(|score| write!(out, " (score {score:.3})"))
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Figures { scheme, set, missed, refused, not_acquired, wrong_person, false_matches, .. } = self;
        let [dark, middle, light] = self.missed_by_lightness.each_ref().map(|band| band.missed);
        writeln!(out, "{scheme}, {set}: missed {missed:#}")?;
        writeln!(out, "  not acquired {not_acquired}, hands refused {refused}")?;
        writeln!(out, "  wrong person {wrong_person}, matched with its own hand left out {false_matches:#}")?;
        write!(out, "  EER {}, d' {}", percent(self.eer), decimal(self.d_prime))?;
        if self.geometry_first.of > 0 {
            write!(out, ", first by geometry {}, mean rank {}", self.geometry_first, decimal(self.geometry_mean_rank))?;
        }
        write!(out, "\n  missed by lightness: darkest {dark}, middle {middle}, lightest {light}")
    }
}

fn decimal(value: f64) -> String {
    if value.is_finite() { format!("{value:.1}") } else { "-".into() }
}

/// `schemes` holds the product's first, and then the paper's if it was run.
pub(crate) fn page(plan: &Plan, schemes: &[(Evaluation, Vec<Figures>)]) -> Result<Page> {
    let mut page = Page::new("Hand accuracy");
    page.text(format_args!(
        "{} hands in one store, enrolled {} and probed {}. One picture is one attempt, and a picture that cannot be \
         used or a hand that was refused counts as a miss. Bounds are 95% and take attempts as independent. Hands \
         that the shipped constants were fitted on will look better than new ones.",
        plan.hands.len(),
        plan.enrolling.describe(),
        plan.probing.describe()
    ));
    add_tables(&mut page, &schemes.iter().flat_map(|(_, figures)| figures).collect::<Vec<_>>());
    let totals: Vec<_> =
        schemes.iter().filter_map(|(evaluation, figures)| Some((evaluation, figures.last()?))).collect();
    let (ours, total) = totals[0];
    let needed = threshold(ours.stored());
    page.heading("Scores").text(format_args!(
        "Scores are those of the test after decoding, as if every record had decoded; in a search, a stranger's \
         almost never does. The threshold for this store, {needed:.3}, is where the fitted tail puts a stranger's \
         visit of {SEARCHES_PER_VISIT} searches at 1 in {:.0}.",
        1.0 / VISIT_RISK
    ));
    page.plot(&distributions("Fused score", total.deciding()).mark("threshold", needed.into()))?;
    page.plot(&tail(total.deciding(), needed))?.plot(&by_part(ours, total))?;
    let ranked: Vec<_> = totals.iter().take(2).filter(|(_, total)| !total.geometry_ranks.is_empty()).collect();
    if !ranked.is_empty() {
        let plot = Plot::new("Order by geometry", Axis::log("rank"), Axis::linear("share found"));
        page.plot(&ranked.iter().fold(plot, |plot, (_, total)| plot.line(total.scheme, rank_curve(total))))?;
    }
    if let Some(&(paper, paper_total)) = totals.get(1) {
        add_paper(&mut page, paper, paper_total, total)?;
    }
    let faults = Fault::all(plan, ours);
    page.heading(format_args!("What went wrong ({})", faults.len()));
    page.table(&["Hand or picture", "What happened", "Own score"], faults.iter().take(MOST_LISTED).map(Fault::cells));
    Ok(page)
}

fn add_tables(page: &mut Page, rows: &[&Figures]) {
    let table = |page: &mut Page, header: &[&str], cells: &dyn Fn(&Figures) -> Vec<String>| {
        let named = rows.iter().map(|row| [vec![row.scheme.into(), row.set.clone()], cells(row)].concat());
        page.table(&[&["Scheme", "Set"], header].concat(), named);
    };
    page.heading("Decisions");
    table(page, &["Missed", "Not acquired", "Hands refused", "Wrong person", "Matched, own hand left out"], &|row| {
        let plain = [row.not_acquired, row.refused, row.wrong_person].map(|rate| rate.to_string());
        [&[format!("{:#}", row.missed)], &plain[..], &[format!("{:#}", row.false_matches)]].concat()
    });
    page.heading("Separation");
    table(page, &["EER", "d'", "Impostor pairs", "First by geometry", "Mean rank"], &|row| {
        let (pairs, first) = (row.impostor_pairs.to_string(), row.geometry_first.to_string());
        vec![percent(row.eer), decimal(row.d_prime), pairs, first, decimal(row.geometry_mean_rank)]
    });
    page.heading("Misses by skin lightness").text(
        "The hands of each set in thirds, by the lightness (CIE L*) of the palm in an enrolment picture. That depends \
         on exposure as well as on skin.",
    );
    table(page, &["Darkest third", "Middle third", "Lightest third"], &|row| {
        let bands = row.missed_by_lightness.iter();
        bands.map(|band| format!("L* {}: {:#}", decimal(band.mean_lightness.into()), band.missed)).collect()
    });
}

fn distributions(title: &str, scores: &Scores) -> Plot {
    Plot::distributions(title, "score", &[("same hand", scores.genuine()), ("other hand", scores.impostor())])
}

fn by_part(evaluation: &Evaluation, total: &Figures) -> Plot {
    let seen = evaluation.parts.iter().zip(&total.scores).filter(|(_, scores)| !scores.genuine().is_empty());
    let named: Vec<_> = seen.map(|(part, scores)| (format!("{part}, EER {}", percent(scores.eer())), scores)).collect();
    Plot::det("Error trade-off by part", &named.iter().map(|(name, scores)| (&name[..], *scores)).collect::<Vec<_>>())
}

/// The share of impostors at or above each score, beside the tail that the threshold is read from.
fn tail(scores: &Scores, needed: f32) -> Plot {
    let impostor = scores.impostor();
    let counts = std::iter::successors(Some(1), |count| Some(count + 1 + count / 8));
    let measured = counts.map_while(|count| {
        Some((f64::from(impostor[impostor.len().checked_sub(count)?]), count as f64 / impostor.len() as f64))
    });
    let steps = (0..=20u8).map(|step| IMPOSTORS.start + (needed - IMPOSTORS.start) * f32::from(step) / 20.0);
    let fitted = steps.map(|score| (f64::from(score), IMPOSTORS.rate_at(score)));
    let plot = Plot::new("Strangers' tail", Axis::linear("score"), Axis::log("share at or above"));
    plot.line("measured here", measured).dashed("fitted, as shipped", fitted).mark("threshold", needed.into())
}

fn rank_curve(figures: &Figures) -> impl Iterator<Item = (f64, f64)> {
    let mut ranks = figures.geometry_ranks.clone();
    ranks.sort_unstable();
    let share = move |rank| (rank as f64, ranks.partition_point(|&found| found <= rank) as f64 / ranks.len() as f64);
    (1..=figures.refused.of).map(share)
}

fn add_paper(page: &mut Page, paper: &Evaluation, total: &Figures, ours: &Figures) -> Result<()> {
    page.heading("The paper's scheme").text(format_args!(
        "It is fitted on the enrolment pictures themselves, as in the paper, and each of them becomes a record. A \
         probe is decoded against its own records and the {DECODED_IMPOSTORS} closest of others, so false matches are \
         a lower bound. Its score is the share of equal bits. The correction curves are from simulated probes."
    ));
    page.plot(&distributions("Equal bits", total.deciding()))?.plot(&by_part(paper, total))?;
    page.plot(&Plot::det("Both schemes", &[(ours.scheme, ours.deciding()), ("paper", total.deciding())]))?;
    let mut plot = Plot::new("Correction", Axis::linear("bit error rate"), Axis::linear("share corrected"));
    for (parity, name) in CODES {
        let curve = |llrs| Code::new(parity, FEATURES).correction_curve(llrs, CORRECTION_TRIALS);
        let (estimated, fixed) = rayon::join(|| curve(Llrs::Estimated), || curve(Llrs::Fixed));
        plot = plot.line(&format!("{name}, estimated LLRs"), estimated).dashed(&format!("{name}, fixed LLRs"), fixed);
    }
    page.plot(&plot)?;
    Ok(())
}
