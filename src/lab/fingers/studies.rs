//! The gIoM paper's further experiments: the sizes of a code, linking and renewing codes, and inverting one.

use rayon::prelude::*;
use serde::Serialize;

use super::sets::Set;
use crate::biometrics::finger::{Codes, Hasher, Print, Setting, greedy};
use crate::crypto::giom::{Projection, Shape, indices_of_max};
use crate::lab::stats::{Spread, d_sys};

/// The paper's values.
pub(crate) const SWEPT_M: [usize; 10] = [5, 10, 50, 100, 150, 200, 250, 300, 500, 700];
pub(crate) const SWEPT_Q: [usize; 8] = [5, 10, 50, 100, 150, 200, 250, 300];
/// Basis vectors that are projected at once to read the directions out.
const BASIS_BATCH: usize = 64;

/// EER over all impostor pairs, by the places of q and m in [`SWEPT_Q`] and [`SWEPT_M`].
pub(super) type Sweep = Vec<Vec<f64>>;

/// One projection of the largest size, of which every smaller one is a part.
pub(crate) struct Sweeper(Projection);

impl Sweeper {
    pub(crate) fn new(key_number: u64) -> Sweeper {
        let (m, q) = (SWEPT_M[SWEPT_M.len() - 1], SWEPT_Q[SWEPT_Q.len() - 1]);
        let shape = Shape { dimension: Setting::PAPER.layout.dimension(), m, q };
        Sweeper(Projection::gaussian(&super::key(key_number), shape))
    }

    pub(crate) fn sweep(&self, set: &Set) -> Sweep {
        let Shape { m: longest, q: widest, .. } = self.0.shape();
        // An index below 300 needs two bytes, so these codes are compared here and not as stored ones are.
        let hash = |print: &Print| {
            let values = self.0.project(Setting::PAPER.layout.cylinders(print).cells());
            SWEPT_Q.map(|q| {
                let narrowed: Vec<f32> = values.chunks(widest).flat_map(|group| &group[..q]).copied().collect();
                indices_of_max(&narrowed, q).into_iter().map(|index| index as u16).collect::<Vec<u16>>()
            })
        };
        let codes: Vec<_> = set.prints.par_iter().map(hash).collect();
        let eer = |place: usize, m: usize| {
            let equal = |a: &[u16], b: &[u16]| a[..m].iter().zip(b).map(|(a, b)| u16::from(a == b)).sum::<u16>();
            let trial = set.trial(&codes, |a, b| {
                let (a, b) = (a[place].chunks(longest), b[place].chunks(longest));
                let table: Vec<u16> = a.flat_map(|a| b.clone().map(move |b| equal(a, b))).collect();
                greedy::similarity(&table, b.len(), Setting::PAPER.pairs)
            });
            trial.all.eer()
        };
        (0..SWEPT_Q.len()).map(|place| SWEPT_M.map(|m| eer(place, m)).to_vec()).collect()
    }
}

/// What one setting's codes give away, measured on the first impression of each finger.
pub(crate) struct Exposure {
    /// Scores of the very same impression under two keys: an old code against its renewal.
    pub(super) mated: Vec<f32>,
    /// Scores of different fingers under two keys.
    pub(super) non_mated: Vec<f32>,
    /// For each cylinder, the correlation between it and an estimate made from its code and key.
    pub(super) recovered: Vec<f32>,
    /// The same for the estimate made from another cylinder's code: what can be had without this one.
    pub(super) guessed: Vec<f32>,
}

#[derive(Serialize)]
pub(crate) struct ExposureFigures {
    pub(crate) d_sys: f64,
    /// What sampling noise alone gives: the same measure between non-mated scores.
    pub(crate) d_sys_floor: f64,
    pub(crate) recovered_correlation: f64,
    pub(super) guessed_correlation: f64,
}

impl Exposure {
    /// Renews every code under `renewals` further keys.
    pub(crate) fn of(sets: &[Set], hasher: &Hasher, renewals: u64) -> Exposure {
        let firsts =
            sets.iter().flat_map(|set| set.prints.iter().enumerate().filter(|(print, _)| set.is_first(*print)));
        let prints: Vec<&Print> = firsts.map(|(_, print)| print).collect();
        let hash = |hasher: &Hasher| prints.par_iter().map(|print| hasher.hash(print)).collect::<Vec<_>>();
        let (setting, originals) = (hasher.setting, hash(hasher));
        let (mut mated, mut non_mated) = (Vec::new(), Vec::new());
        for renewal in 0..renewals {
            for (finger, renewed) in hash(&setting.keyed(&super::key(u64::MAX - renewal))).iter().enumerate() {
                for (other, original) in originals.iter().enumerate() {
                    (if other == finger { &mut mated } else { &mut non_mated })
                        .push(setting.similarity(original, renewed));
                }
            }
        }
        let cells: Vec<f32> =
            prints.iter().flat_map(|print| setting.layout.cylinders(print).cells().to_vec()).collect();
        let cylinders: Vec<&[f32]> = cells.chunks(hasher.projection.shape().dimension).collect();
        let estimates = invert(&hasher.projection, &originals);
        let against = |shift: usize| {
            let shifted = estimates.iter().cycle().skip(shift);
            cylinders.iter().zip(shifted).map(|(cylinder, estimate)| correlation(cylinder, estimate)).collect()
        };
        Exposure { mated, non_mated, recovered: against(0), guessed: against(estimates.len() / 2) }
    }

    pub(crate) fn figures(&self) -> ExposureFigures {
        let stride = self.non_mated.len() / self.mated.len();
        let sample: Vec<f32> = self.non_mated.iter().copied().step_by(stride + 1).collect();
        ExposureFigures {
            d_sys: d_sys(&self.mated, &self.non_mated),
            d_sys_floor: d_sys(&sample, &self.non_mated),
            recovered_correlation: Spread::of(&self.recovered).mean,
            guessed_correlation: Spread::of(&self.guessed).mean,
        }
    }
}

/// Estimates each cylinder as the sum of the directions that won. It is the plainest estimate, so a lower bound.
fn invert(projection: &Projection, prints: &[Codes]) -> Vec<Vec<f32>> {
    let Shape { dimension, m, q } = projection.shape();
    let codes: Vec<&[u8]> = prints.iter().flat_map(|codes| codes.0.chunks(m)).collect();
    let mut estimates = vec![Vec::with_capacity(dimension); codes.len()];
    for cells in (0..dimension).collect::<Vec<_>>().chunks(BASIS_BATCH) {
        let basis = cells.iter().flat_map(|&cell| (0..dimension).map(move |other| f32::from(other == cell)));
        for weights in projection.project(&basis.collect::<Vec<_>>()).chunks(m * q) {
            for (estimate, code) in estimates.iter_mut().zip(&codes) {
                estimate.push(weights.chunks(q).zip(*code).map(|(group, &index)| group[usize::from(index)]).sum());
            }
        }
    }
    estimates
}

fn correlation(a: &[f32], b: &[f32]) -> f32 {
    let (first, second) = (Spread::of(a), Spread::of(b));
    let products = a.iter().zip(b).map(|(&a, &b)| (f64::from(a) - first.mean) * (f64::from(b) - second.mean));
    (super::mean(products) / (first.deviation * second.deviation)) as f32
}
