//! What two unsealed records of one hand give away together.
//!
//! Two enrolments never lie quite on top of each other, so a bit of one resembles the neighbours of that bit in the
//! other. Neighbours belong to other groups. That ties the signs of different groups together, which one syndrome
//! never does.

use std::collections::HashMap;

use anyhow::Result;
use glam::Vec2;
use rayon::prelude::*;

use super::guessing::{Guess, any_opens};
use super::report::{Figure, Report};
use super::subjects::{Subject, Subjects};
use crate::biometrics::palm::features::{CHANNELS, grid_points};
use crate::biometrics::palm::record::Sketch;
use crate::biometrics::palm::search::Enrolment;
use crate::crypto::ldpc::{GROUPS, Syndrome};
use crate::lab::stats::Rate;

// The numbers here were set by hand. A better choice could only make the attack stronger.

/// The groups of one channel. Only bits of one channel resemble each other.
const SIDE: usize = GROUPS / CHANNELS;
/// Shifts are tried in half points of the grid, up to this many.
const SHIFT_STEPS: i8 = 3;
/// No change of scale or turn, and 3% of either: about how much two enrolments differ.
const STRETCHES: [Vec2; 5] =
    [Vec2::ZERO, Vec2::new(0.03, 0.0), Vec2::new(-0.03, 0.0), Vec2::new(0.0, 0.03), Vec2::new(0.0, -0.03)];

/// One way in which two enrolments may be out of line: a point of the first, one of the second, and their overlap.
type Overlaps = Vec<(usize, usize, f32)>;

pub(super) fn measure(subjects: &Subjects, report: &mut Report) -> Result<()> {
    let differs = |subject: &Subject| Sketch::new(&subject.enrolment.template).syndrome != subject.sketch.syndrome;
    let reissued: Rate = subjects.all.iter().map(differs).collect();
    report
        .row("same_bits", "With the key: a reissue adds equations", Figure::of(reissued))
        .target("none", reissued.count == 0)
        .method(
            "A second record of the same bits has a new mask and hash. It adds nothing if its syndrome is the same.",
        );

    let displacements = displacements();
    let attack = |(subject, second): (&Subject, &Enrolment)| {
        recovers(&subject.sketch, &second.template.palm.syndrome(), &displacements)
    };
    let recovered: Vec<bool> = subjects.enrolled_twice().into_par_iter().map(attack).collect();
    report
        .row("two_records", "With the keys: recovered from two enrolments", Figure::of(Rate::from_iter(recovered)))
        .method(
            "Two syndromes from different pictures of one hand, and no probe. For each of 245 displacements between \
             them, the signs of the groups are joined up where they overlap, then decoded and tested against the hash.",
        );
    Ok(())
}

/// Smallest first.
fn displacements() -> Vec<Overlaps> {
    let points = grid_points();
    let numbers: HashMap<(i32, i32), usize> = points.iter().copied().zip(0..).collect();
    let steps = || (-SHIFT_STEPS..=SHIFT_STEPS).map(|step| f32::from(step) / 2.0);
    let mut shifts: Vec<Vec2> = steps().flat_map(|x| steps().map(move |y| Vec2::new(x, y))).collect();
    shifts.sort_by(|a, b| a.length().total_cmp(&b.length()));
    let overlaps = |shift: Vec2, stretch: Vec2| {
        let mut overlaps = Overlaps::new();
        for (second, &(row, column)) in points.iter().enumerate() {
            let place = (Vec2::X + stretch).rotate(Vec2::new(row as f32, column as f32)) + shift;
            for corner in [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|corner| place.floor() + corner) {
                let overlap = (1.0 - (place - corner).abs()).element_product();
                overlaps
                    .extend(numbers.get(&(corner.x as i32, corner.y as i32)).map(|&first| (first, second, overlap)));
            }
        }
        overlaps
    };
    shifts.into_iter().flat_map(|shift| STRETCHES.map(|stretch| overlaps(shift, stretch))).collect()
}

fn recovers(first: &Sketch, second: &Syndrome, displacements: &[Overlaps]) -> bool {
    const { assert!(GROUPS.is_multiple_of(CHANNELS)) };
    let [turns, other_turns] = [&first.syndrome, second].map(|syndrome| syndrome.word(0).signs().map(f32::from));
    displacements.iter().any(|overlaps| {
        let signs: [_; CHANNELS] = std::array::from_fn(|channel| {
            let mut couplings = [[0.0; 2 * SIDE]; 2 * SIDE];
            for &(a, b, overlap) in overlaps {
                let coupling = overlap * turns[a * CHANNELS + channel] * other_turns[b * CHANNELS + channel];
                couplings[a % SIDE][SIDE + b % SIDE] += coupling;
                couplings[SIDE + b % SIDE][a % SIDE] += coupling;
            }
            join_up(couplings)
        });
        // Each channel is known only up to its own sign.
        let guess = |flips: usize| {
            let flip = |channel: usize| if flips >> channel & 1 == 1 { -1.0 } else { 1.0 };
            Guess::from_fn(GROUPS, |group, _| signs[group % CHANNELS][group / CHANNELS] * flip(group % CHANNELS))
        };
        any_opens(first, &(0..1 << CHANNELS).map(guess).collect::<Vec<_>>())
    })
}

/// Signs that agree with most couplings, found by merging the two most strongly coupled clusters until one is left.
fn join_up<const N: usize>(mut couplings: [[f32; N]; N]) -> [f32; N] {
    let (mut signs, mut cluster_of) = ([1.0; N], std::array::from_fn::<_, N, _>(|node| node));
    let mut clusters: Vec<usize> = (0..N).collect();
    while clusters.len() > 1 {
        let mut strongest = (0, 1, 0.0);
        for (at, &b) in clusters.iter().enumerate() {
            for &a in &clusters[..at] {
                if couplings[b][a].abs() >= strongest.2 {
                    strongest = (a, b, couplings[b][a].abs());
                }
            }
        }
        let (kept, merged, _) = strongest;
        let sign = couplings[kept][merged].signum();
        clusters.retain(|&cluster| cluster != merged);
        for &other in &clusters {
            couplings[kept][other] += sign * couplings[merged][other];
            couplings[other][kept] = couplings[kept][other];
        }
        for (cluster, own) in cluster_of.iter_mut().zip(&mut signs).filter(|(cluster, _)| **cluster == merged) {
            (*cluster, *own) = (kept, *own * sign);
        }
    }
    signs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::biometrics::palm::record::PalmTemplate;
    use crate::crypto::draws::Draws;
    use crate::crypto::ldpc::{BITS, Word};

    #[test]
    fn a_displaced_second_record_gives_the_bits_away_and_an_equal_one_does_not() {
        let (points, displacements) = (grid_points(), displacements());
        let outcome = |seed, step: (i32, i32)| {
            let values: Vec<f32> = Draws::named("pairing test", seed).normals().take(BITS).collect();
            let first = Sketch::new(&PalmTemplate { palm: Word::from_fn(|bit| values[bit] < 0.0), fingers: [None; 4] });
            let further_on = |bit: usize| {
                let (row, column) = points[bit / CHANNELS];
                let there = points.binary_search(&(row + step.0, column + step.1));
                there.map_or(0.0, |point| values[point * CHANNELS + bit % CHANNELS])
            };
            let halfway = Word::from_fn(|bit| values[bit] + further_on(bit) < 0.0);
            recovers(&first, &halfway.syndrome(), &displacements)
        };
        assert!((0..6).filter(|&seed| outcome(seed, (1, 0))).count() >= 4);
        assert!(!outcome(0, (0, 0)));
    }
}
