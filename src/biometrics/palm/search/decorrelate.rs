//! Takes out of one enrolment the likeness between neighbouring values that the shipped whitening has left in it.
//!
//! That whitening suits the average palm. A smooth or blurred one stays correlated, and with the repetition checks such
//! bits can be recovered with no probe, as `audit` shows. Only weak values change sign here, so a probe, which is left
//! as it is, agrees with the template nearly as well as before.

use crate::biometrics::palm::features::{CHANNELS, FEATURE_VALUES, NEIGHBOURS};

/// On held-out whole hands, four rounds at this rate cost 1% of a genuine score and narrow impostors' scores by 2%.
/// Twice the rate overshoots on very smooth palms.
const RATE: f32 = 0.25;
const ROUNDS: usize = 4;

pub(super) fn decorrelate(sums: &[i32; FEATURE_VALUES]) -> [f32; FEATURE_VALUES] {
    let neighbours = neighbours();
    (0..ROUNDS).fold(sums.map(|sum| sum as f32), |values, _| {
        let variance = values.iter().map(|value| value * value).sum::<f32>().max(1.0) / FEATURE_VALUES as f32;
        let mut flatter = values;
        for pairs in &neighbours {
            let count = pairs.len() as f32;
            let seen = pairs.iter().map(|&(a, b)| values[a] * values[b]).sum::<f32>() / (count * variance);
            // What is within sampling noise stays: a correlation of exactly zero would itself tell a thief something.
            let share = RATE * seen * (1.0 - 1.0 / (count * seen * seen)).max(0.0);
            for &(a, b) in pairs {
                flatter[a] -= share * values[b];
                flatter[b] -= share * values[a];
            }
        }
        flatter
    })
}

/// For each two channels, their values at one point and at each kind of neighbouring points.
fn neighbours() -> Vec<Vec<(usize, usize)>> {
    let same_point: Vec<_> = (0..FEATURE_VALUES / CHANNELS).map(|point| (point, point)).collect();
    let mut kinds = Vec::new();
    for (from, to) in (0..CHANNELS * CHANNELS).map(|pair| (pair / CHANNELS, pair % CHANNELS)) {
        for points in NEIGHBOURS.iter().chain((from < to).then_some(&same_point)) {
            kinds.push(points.iter().map(|(here, there)| (here * CHANNELS + from, there * CHANNELS + to)).collect());
        }
    }
    kinds
}
