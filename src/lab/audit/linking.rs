//! Whether records at two sites can be told to be of one hand: as they are stored, and once both keys are known.

use anyhow::Result;
use serde_json::json;

use super::population::agreement;
use super::report::{Figure, Report};
use super::stores::Site;
use super::subjects::Subjects;
use crate::crypto::ldpc::{BITS, MEMBERS, Syndrome};
use crate::lab::page::Plot;
use crate::lab::stats::d_sys;

// The numbers here were set by hand.

/// D_sys is above 0 by sampling alone; with this many mated scores, by about 0.015.
const SEALED_SCORES: usize = 20_000;
const MOST_LINKABLE: f64 = 0.05;
/// Enough for a smooth histogram.
const NON_MATED_SCORES: usize = 20_000;

/// Fewer scores make a histogram of one bin, in which nothing looks linkable.
const FEWEST_MATED: usize = 20;
const STORED: &str = "Stored records: linking, D_sys";

/// Scores of two records from different sites, when they are of one hand and when they are not.
pub(super) struct Links {
    mated: Vec<f32>,
    non_mated: Vec<f32>,
}

impl Links {
    /// `score` takes the number of a hand at the first site, and of one at the second.
    pub(super) fn of(hands: usize, score: impl Fn(usize, usize) -> f32) -> Links {
        let others = (1..hands).flat_map(|step| (0..hands).map(move |hand| (hand, (hand + step) % hands)));
        Links {
            mated: (0..hands).map(|hand| score(hand, hand)).collect(),
            non_mated: others.take(NON_MATED_SCORES).map(|(a, b)| score(a, b)).collect(),
        }
    }

    /// With the value that as many non-mated scores give in place of the mated ones, which is all noise.
    pub(super) fn figure(&self) -> Figure {
        if self.mated.len() < FEWEST_MATED {
            return Figure::default();
        }
        let (stand_ins, rest) = self.non_mated.split_at(self.mated.len().min(self.non_mated.len() / 2));
        let (linkability, noise) = (d_sys(&self.mated, &self.non_mated), d_sys(stand_ins, rest));
        Figure::new(
            format_args!("{linkability:.3} (noise {noise:.3})"),
            json!({ "d_sys": linkability, "noise": noise }),
        )
    }

    pub(super) fn plot(&self, title: &str, score: &str) -> Plot {
        Plot::distributions(title, score, &[("mated", &self.mated), ("impostor", &self.non_mated)])
    }
}

pub(super) fn measure(subjects: &Subjects, report: &mut Report) -> Result<()> {
    let twice = subjects.enrolled_twice();
    if twice.len() < 2 {
        report.row("unlinkability", STORED, Figure::default()).method("It needs probes, as a second enrolment.");
        return Ok(());
    }
    let copies = SEALED_SCORES.div_ceil(twice.len()).isqrt() + 1;
    let here = Site::holding(twice.iter().map(|(subject, _)| &subject.enrolment), copies)?.sealed()?;
    let there = Site::holding(twice.iter().map(|&(_, second)| second), copies)?.sealed()?;
    let (genuine, sealed) = compare_sealed(&here, &there, copies);
    let paper = subjects.paper.as_ref().map(|(code, all)| {
        let there: Vec<_> = all.iter().map(|subject| code.matrix.syndrome(&subject.probe.bits())).collect();
        Links::of(all.len(), |a, b| agreement(&all[a].record.parity, &there[b]))
    });
    report
        .row("unlinkability", STORED, sealed.figure())
        .paper(paper.as_ref().map(Links::figure))
        .target("<= 0.05", d_sys(&sealed.mated, &sealed.non_mated) <= MOST_LINKABLE)
        .method(
            "Each hand is enrolled in two real stores from different pictures, several times over, and the stored \
             bytes are compared bit by bit. For the paper, the stored parity. D_sys runs from 0, unlinkable, to 1. \
             Ids and names are stored in the clear, and link people whatever this says.",
        );
    let samples =
        [("genuine (one site)", &genuine[..]), ("mated (two sites)", &sealed.mated), ("impostor", &sealed.non_mated)];
    report.plot(Plot::distributions("Our records, as stored", "share of equal bits", &samples));
    paper.iter().for_each(|paper| report.plot(paper.plot("The paper's records, as stored", "share of equal bits")));

    let there: Vec<_> = twice.iter().map(|(_, second)| second.template.palm.syndrome()).collect();
    let opened = Links::of(twice.len(), |a, b| likeness(&twice[a].0.sketch.syndrome, &there[b]));
    report
        .row("linking_syndromes", "With both keys: linking palms, D_sys", opened.figure())
        .paper(paper.as_ref().map(Links::figure))
        .method("The two syndromes are compared group by group, as they stand. The paper's scheme has no key.");
    report.plot(opened.plot("Our syndromes, with both keys", "likeness"));
    Ok(())
}

/// The scores of one hand within a site, and the links between sites. Each hand has `copies` records in a row.
fn compare_sealed(here: &[Vec<u8>], there: &[Vec<u8>], copies: usize) -> (Vec<f32>, Links) {
    let (here, there): (Vec<_>, Vec<_>) = (here.chunks(copies).collect(), there.chunks(copies).collect());
    let across = |step: usize| {
        let hands = here.iter().zip(there.iter().cycle().skip(step));
        hands.flat_map(|(here, there)| here.iter().flat_map(move |a| there.iter().map(move |b| equal_bits(a, b))))
    };
    let within = |hand: &&[Vec<u8>]| -> Vec<f32> {
        (0..copies).flat_map(|a| (0..a).map(move |b| (a, b))).map(|(a, b)| equal_bits(&hand[a], &hand[b])).collect()
    };
    let non_mated = (1..here.len().min(5)).flat_map(across).collect();
    (here.iter().flat_map(within).collect(), Links { mated: across(0).collect(), non_mated })
}

fn equal_bits(a: &[u8], b: &[u8]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a ^ b).count_zeros()).sum::<u32>() as f32 / (8 * a.len().min(b.len())) as f32
}

/// The log of how far the groups are from agreeing by chance, whichever their signs: about 0 for impostors.
fn likeness(a: &Syndrome, b: &Syndrome) -> f32 {
    let lean = |(a, b): (&u16, &u16)| (MEMBERS as f32 - 2.0 * (a ^ b).count_ones() as f32).powi(2);
    (a.repetition.iter().zip(&b.repetition).map(lean).sum::<f32>() / BITS as f32).ln()
}
