//! How often someone else's hand decodes an unsealed record. A thief runs no test after decoding, so none is run here.

use anyhow::Result;
use rayon::prelude::*;
use serde_json::json;

use super::guessing::any_decodes;
use super::report::{Figure, Report};
use super::subjects::Subjects;
use crate::biometrics::palm::features::{FeatureVector, Sample, WARP_TERMS, Warp};
use crate::biometrics::palm::record::Sketch;
use crate::biometrics::palm::search::Alignments;
use crate::lab::paper::Llrs;
use crate::lab::stats::Rate;

/// The paper's decoder takes milliseconds to give up.
const MOST_PAPER_PAIRS: usize = 3000;
/// As the search's own last round of alignment.
const CLIMB_STEPS: [f32; 2] = [0.8, 0.5];

pub(super) fn measure(subjects: &Subjects, report: &mut Report) -> Result<()> {
    let (all, wanted) = (&subjects.all, subjects.plan.impostor_pairs);
    // Every hand's first probe, then every second one, and so on.
    let most_probes = all.iter().map(|subject| subject.hand.probe.len()).max().unwrap_or_default();
    let nth_probes = |nth| all.iter().enumerate().filter_map(move |(mate, it)| Some((mate, it.hand.probe.get(nth)?)));
    let probes: Vec<_> = (0..most_probes).flat_map(nth_probes).take(wanted.div_ceil(all.len() - 1)).collect();
    let tries = probes.into_par_iter().map(|(mate, path)| {
        let Some(sample) = subjects.sample(path)? else { return Ok(Vec::new()) };
        let vectors = Alignments::of(&sample).vectors;
        Ok(all.iter().enumerate().map(|(at, it)| (at == mate, decodes(&it.sketch, &sample, &vectors))).collect())
    });
    let ours = rates(tries.collect::<Result<Vec<Vec<_>>>>()?.concat());

    let paper = subjects.paper.as_ref().map(|(code, all)| {
        let each = (MOST_PAPER_PAIRS.min(wanted) / all.len()).clamp(1, all.len() - 1);
        let tries = all.par_iter().enumerate().flat_map_iter(|(mate, subject)| {
            let llrs = subject.probe.llrs(Llrs::Estimated);
            (0..=each).map(move |step| (step == 0, code.accepts(&all[(mate + step) % all.len()].record, &llrs)))
        });
        rates(tries.collect())
    });

    report
        .row("stranger_decodes", "With the key: a stranger decodes it", Figure::of(ours.1))
        .paper(paper.map(|paper| Figure::of(paper.1)))
        .method(
            "A picture of another hand is decoded in every view, and again after aligning it to the record. Only the \
             hash is checked. The same hand in two folders counts against this figure.",
        );
    report.row("work", "With the key: pictures to try", work(ours.1)).paper(paper.map(|paper| work(paper.1))).method(
        "One over that rate, in bits, and the least that a 95% interval allows. Pairs share hands, so the interval \
         is somewhat narrow. With no decode seen, only the bound is known, and more pairs would raise it.",
    );
    report
        .row("own_decodes", "With the key: its own hand decodes it", Figure::of(ours.0))
        .paper(paper.map(|paper| Figure::of(paper.0)))
        .method("The same attack with a picture of the enrolled hand, which also shows that the attack works.");
    Ok(())
}

fn decodes(sketch: &Sketch, sample: &Sample, vectors: &[FeatureVector]) -> bool {
    let combine = |warp: &Warp| sketch.syndrome.combine(&sample.palm.vector(warp).0);
    let mut words: Vec<_> = vectors.iter().map(|vector| sketch.syndrome.combine(&vector.0)).collect();
    let energies = Warp::tried().iter().zip(words.iter().map(|word| word.energy()));
    let start = energies.max_by(|a, b| a.1.total_cmp(&b.1)).map_or_else(Warp::default, |best| *best.0);
    words.push(combine(&start.climb(WARP_TERMS, &CLIMB_STEPS, |warp| combine(warp).energy()).0));
    any_decodes(sketch, &words)
}

/// From whether each try was of the record's own hand and whether it decoded: the rates of own hands and of others.
fn rates(tries: Vec<(bool, bool)>) -> (Rate, Rate) {
    let rate = |mate| tries.iter().filter(|tried| tried.0 == mate).map(|tried| tried.1).collect();
    (rate(true), rate(false))
}

fn work(rate: Rate) -> Figure {
    let (bits, least) = ((rate.count > 0).then(|| -rate.fraction().log2()), -rate.bounds().1.log2());
    let words = match bits {
        Some(bits) => format!("{bits:.1} bits (>= {least:.1})"),
        None => format!(">= {least:.1} bits"),
    };
    if rate.of == 0 { Figure::default() } else { Figure::new(words, json!({ "bits": bits, "least_bits": least })) }
}
