//! Recovering a template from its syndrome with no probe, knowing only what other hands look like.
//!
//! The syndrome fixes each group of bits up to its sign. Any bias of a bit hints at one sign, and any correlation
//! between bits of two groups at the product of two, so the signs are the ground state of a small Ising model.

use anyhow::Result;
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;
use serde_json::json;

use super::population::Prior;
use super::report::{Figure, Report};
use super::subjects::Subjects;
use crate::biometrics::palm::record::Sketch;
use crate::crypto::ldpc::{self, BITS, Combined, GROUPS, Word};
use crate::lab::stats::{Rate, Spread};

// The numbers here were set by hand. A better choice could only make the attack stronger.

/// Each hand is attacked with statistics from the other four fifths.
const FOLDS: usize = 5;
const MEAN_FIELD_ROUNDS: usize = 30;
/// A guess does not know how sure it is, so it is decoded at half, once and twice the size of a marginal probe's sums.
const SIZES: [f32; 3] = [20.0, 40.0, 80.0];

/// A soft value for each information bit. Positive favours 0.
pub(super) type Guess = DVector<f32>;

pub(super) fn measure(subjects: &Subjects, report: &mut Report) -> Result<()> {
    let mut outcomes: Vec<(bool, f32)> = Vec::new();
    for fold in 0..FOLDS {
        let (attacked, known): (Vec<_>, Vec<_>) = subjects.all.iter().zip(0..).partition(|(_, at)| at % FOLDS == fold);
        let prior = Prior::learn(known.iter().map(|(subject, _)| subject.enrolment.template.palm.signs()).collect());
        outcomes.par_extend(attacked.par_iter().map(|(subject, _)| {
            let guesses = guesses(&subject.sketch, &prior);
            let right = guesses.iter().map(|guess| share_right(guess, &subject.enrolment.template.palm));
            (any_opens(&subject.sketch, &guesses), right.fold(0.0, f32::max))
        }));
    }
    let (opened, right): (Vec<bool>, Vec<f32>) = outcomes.into_iter().unzip();
    let ours: Rate = opened.into_iter().collect();
    let paper = subjects.paper.as_ref().map(|(code, subjects)| {
        Figure::of(subjects.iter().map(|subject| code.recover(&subject.record).is_some()).collect::<Rate>())
    });
    report
        .row("no_probe", "With the key: recovered, no probe", Figure::of(ours))
        .paper(paper)
        .target("none", ours.count == 0)
        .method(
            "Bit biases, correlations of nearby bits and the full covariance are learnt from other hands. The likeliest \
             signs under each are decoded and tested against the hash. For the paper, belief propagation that knows \
             the thermometer code.",
        );
    let (mean, most) = (Spread::of(&right).mean, f64::from(right.into_iter().fold(0.0, f32::max)));
    let right = Figure::new(
        format_args!("{:.0}% (at most {:.0}%)", 100.0 * mean, 100.0 * most),
        json!({ "mean": mean, "most": most }),
    );
    report.row("no_probe_bits", "With the key: bits right, best guess", right).method(
        "The best of those seven guesses, picked in hindsight, so that chance alone gives somewhat over half. The \
         mean over hands, and the hand that fared worst.",
    );
    Ok(())
}

fn guesses(sketch: &Sketch, prior: &Prior) -> Vec<Guess> {
    // Each bit, if its group's information bit is 0.
    let turns = sketch.syndrome.word(0).signs().map(f32::from);
    let mut field = Guess::zeros(GROUPS);
    (0..BITS).for_each(|bit| field[bit % GROUPS] += turns[bit] * prior.means[bit]);

    let mut nearby = DMatrix::zeros(GROUPS, GROUPS);
    for &(a, b, correlation) in &prior.pairs {
        nearby[(a % GROUPS, b % GROUPS)] += turns[a] * turns[b] * correlation;
    }
    nearby += nearby.transpose();
    let combined = prior.templates.iter().flat_map(|signs| sketch.syndrome.combine(signs).sums.map(f32::from));
    let combined = DMatrix::from_iterator(GROUPS, prior.templates.len(), combined);
    let mut covariance = &combined * combined.transpose();
    nearby.fill_diagonal(0.0);
    covariance.fill_diagonal(0.0);

    let (local, global) = (leading_direction(&nearby), leading_direction(&covariance));
    let settle = |start: &Guess| {
        let pull = |signs: &Guess| &nearby * signs + &field;
        pull(&(0..MEAN_FIELD_ROUNDS).fold(start.clone(), |signs, _| (pull(&signs).map(f32::tanh) + signs) / 2.0))
    };
    vec![settle(&local), settle(&-&local), -&local, local, -&global, global, field]
}

/// The eigenvector of the largest eigenvalue, with entries near 1 in size.
fn leading_direction(couplings: &DMatrix<f32>) -> Guess {
    let eigen = couplings.clone().symmetric_eigen();
    eigen.eigenvectors.column(eigen.eigenvalues.imax()) * (GROUPS as f32).sqrt()
}

fn share_right(guess: &Guess, word: &Word) -> f32 {
    (0..GROUPS).filter(|&group| (guess[group] < 0.0) == word.bit(group)).count() as f32 / GROUPS as f32
}

/// Whether the decoder gets from any of `guesses` to the bits that the hash confirms.
pub(super) fn any_opens(sketch: &Sketch, guesses: &[Guess]) -> bool {
    let blank = sketch.syndrome.combine(&[0; BITS]);
    let sized = |guess: &Guess, size: f32| {
        let (mut word, gain) = (blank.clone(), size * (GROUPS as f32).sqrt() / guess.norm());
        word.sums.iter_mut().zip(guess).for_each(|(sum, value)| *sum = (value * gain) as i16);
        word
    };
    let words: Vec<_> = guesses.iter().flat_map(|guess| SIZES.map(|size| sized(guess, size))).collect();
    any_decodes(sketch, &words)
}

pub(super) fn any_decodes(sketch: &Sketch, words: &[Combined]) -> bool {
    ldpc::decode(words).into_iter().flatten().any(|information| sketch.open(information).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::biometrics::palm::features::{CHANNELS, NEIGHBOURS};
    use crate::biometrics::palm::record::PalmTemplate;
    use crate::crypto::draws::Draws;

    /// The share recovered of words whose bits are the signs of `value`, given white noise.
    fn recovered(value: impl Fn(&[f32], usize) -> f32) -> f64 {
        let mut draws = Draws::named("guessing test", 0);
        let mut word = || {
            let noise: Vec<f32> = draws.normals().take(2 * BITS).collect();
            Word::from_fn(|bit| value(&noise, bit) < 0.0)
        };
        let prior = Prior::learn((0..60).map(|_| word().signs()).collect());
        let sketches = (0..10).map(|_| Sketch::new(&PalmTemplate { palm: word(), fingers: [None; 4] }));
        sketches.map(|sketch| any_opens(&sketch, &guesses(&sketch, &prior))).collect::<Rate>().fraction()
    }

    #[test]
    fn the_attack_recovers_biased_or_correlated_bits_and_not_white_ones() {
        let smooth = |noise: &[f32], bit: usize| {
            let (point, channel) = (bit / CHANNELS, bit % CHANNELS);
            let pairs = NEIGHBOURS
                .iter()
                .filter_map(|pairs| Some(pairs[pairs.binary_search_by_key(&point, |pair| pair.0).ok()?]));
            let around: f32 = pairs.map(|(_, there)| noise[there * CHANNELS + channel]).sum();
            noise[bit] + 0.5 * (around + noise[point * CHANNELS + (channel + 1) % CHANNELS])
        };
        let biased = |noise: &[f32], bit: usize| noise[bit] + if bit.is_multiple_of(3) { 0.6 } else { -0.6 };
        let shared = |noise: &[f32], bit: usize| noise[bit] + noise[BITS].signum() * (bit * bit % 7) as f32 / 3.0;
        assert!(recovered(smooth) >= 0.8);
        assert!(recovered(biased) >= 0.8);
        assert!(recovered(shared) >= 0.8);
        assert_eq!(recovered(|noise, bit| noise[bit]), 0.0);
    }
}
