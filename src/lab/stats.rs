//! Error rates and the statistics of score distributions. A higher score always means more alike.

use std::fmt;

use serde::Serialize;

/// How often something happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rate {
    pub(super) count: usize,
    pub(super) of: usize,
}

impl Rate {
    pub fn fraction(self) -> f64 {
        self.count as f64 / self.of.max(1) as f64
    }

    /// The exact (Clopper-Pearson) 95% interval. It takes trials as independent, so it is narrow for repeated hands.
    pub(super) fn bounds(self) -> (f64, f64) {
        let low = if self.count == 0 { 0.0 } else { self.chance_where(self.count - 1, 0.975) };
        let high = if self.count == self.of { 1.0 } else { self.chance_where(self.count, 0.025) };
        (low, high)
    }

    /// The chance per trial at which at most `count` events have the probability `level`.
    fn chance_where(self, count: usize, level: f64) -> f64 {
        let trials = self.of as f64;
        let log_ways = |k: f64| libm::lgamma(trials + 1.0) - libm::lgamma(k + 1.0) - libm::lgamma(trials - k + 1.0);
        let log_ways: Vec<f64> = (0..=count).map(|k| log_ways(k as f64)).collect();
        let (mut low, mut high) = (0.0f64, 1.0);
        for _ in 0..50 {
            let chance = low.midpoint(high);
            let (hit, miss) = (chance.ln(), (-chance).ln_1p());
            let terms = log_ways.iter().enumerate().map(|(k, ways)| ways + k as f64 * hit + (trials - k as f64) * miss);
            *(if terms.map(f64::exp).sum::<f64>() > level { &mut low } else { &mut high }) = chance;
        }
        low
    }
}

impl FromIterator<bool> for Rate {
    fn from_iter<I: IntoIterator<Item = bool>>(trials: I) -> Rate {
        trials.into_iter().map(|happened| Rate { count: happened.into(), of: 1 }).sum()
    }
}

impl std::iter::Sum for Rate {
    fn sum<I: Iterator<Item = Rate>>(rates: I) -> Rate {
        rates.fold(Rate::default(), |sum, rate| Rate { count: sum.count + rate.count, of: sum.of + rate.of })
    }
}

/// `3/200 = 1.50%`; with `{:#}`, followed by the interval.
impl fmt::Display for Rate {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.of == 0 {
            return out.pad("-");
        }
        let mut text = format!("{}/{} = {}", self.count, self.of, percent(self.fraction()));
        if out.alternate() {
            let (low, high) = self.bounds();
            text += &format!(" ({} to {})", percent(low), percent(high));
        }
        out.pad(&text)
    }
}

impl Serialize for Rate {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (low, high) = self.bounds();
        serde_json::json!({"count": self.count, "of": self.of, "rate": self.fraction(), "low": low, "high": high})
            .serialize(out)
    }
}

/// A fraction as a percentage, or a dash if it is not a number.
pub(super) fn percent(fraction: f64) -> String {
    let digits = if fraction > 0.0 && fraction < 1e-4 { 4 } else { 2 };
    if fraction.is_nan() { "-".into() } else { format!("{:.digits$}%", 100.0 * fraction) }
}

/// The scores of same-person and different-person comparisons. Figures that need a missing side are NaN.
#[derive(Clone, Debug, Default)]
pub struct Scores {
    genuine: Vec<f32>,
    impostor: Vec<f32>,
}

impl Scores {
    pub fn new(mut genuine: Vec<f32>, mut impostor: Vec<f32>) -> Scores {
        genuine.sort_unstable_by(f32::total_cmp);
        impostor.sort_unstable_by(f32::total_cmp);
        Scores { genuine, impostor }
    }

    /// In rising order.
    pub(super) fn genuine(&self) -> &[f32] {
        &self.genuine
    }

    /// In rising order.
    pub(super) fn impostor(&self) -> &[f32] {
        &self.impostor
    }

    pub(super) fn missed_at(&self, threshold: f32) -> Rate {
        Rate { count: self.genuine.partition_point(|&score| score < threshold), of: self.genuine.len() }
    }

    pub(super) fn admitted_at(&self, threshold: f32) -> Rate {
        let of = self.impostor.len();
        Rate { count: of - self.impostor.partition_point(|&score| score < threshold), of }
    }

    /// The corners of the detection error trade-off, as (false matches, misses), from loose to strict.
    pub(super) fn det(&self) -> Vec<(f64, f64)> {
        let thresholds = self.genuine.iter().flat_map(|&score| [score, score.next_up()]);
        let mut thresholds: Vec<f32> = thresholds.chain([f32::NEG_INFINITY, f32::INFINITY]).collect();
        thresholds.sort_unstable_by(f32::total_cmp);
        thresholds.dedup();
        thresholds.into_iter().map(|at| (self.admitted_at(at).fraction(), self.missed_at(at).fraction())).collect()
    }

    /// The equal error rate: where the trade-off crosses the diagonal.
    pub fn eer(&self) -> f64 {
        if self.genuine.is_empty() || self.impostor.is_empty() {
            return f64::NAN;
        }
        let det = self.det();
        let crossing = det.array_windows().find(|[_, (admitted, missed)]| missed >= admitted);
        crossing.map_or(f64::NAN, |[before, after]| {
            let (above, below) = (before.0 - before.1, after.1 - after.0);
            before.1 + (after.1 - before.1) * above / (above + below)
        })
    }

    /// The distance between the two means, in pooled standard deviations.
    pub fn d_prime(&self) -> f64 {
        let (genuine, impostor) = (Spread::of(&self.genuine), Spread::of(&self.impostor));
        (genuine.mean - impostor.mean) / genuine.deviation.powi(2).midpoint(impostor.deviation.powi(2)).sqrt()
    }
}

/// Mean and standard deviation of the finite values.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Spread {
    pub(super) mean: f64,
    pub(super) deviation: f64,
}

impl Spread {
    pub(super) fn of(values: &[f32]) -> Spread {
        let count = finite(values).count() as f64;
        let mean = finite(values).sum::<f64>() / count;
        Spread { mean, deviation: (finite(values).map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt() }
    }
}

fn finite(values: &[f32]) -> impl Iterator<Item = f64> {
    values.iter().filter(|value| value.is_finite()).map(|&value| f64::from(value))
}

/// Equal bins that cover several samples, so that their histograms can be compared.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bins {
    low: f64,
    width: f64,
    count: usize,
}

impl Bins {
    pub(super) fn covering(samples: &[&[f32]], count: usize) -> Bins {
        let values = || samples.iter().flat_map(|sample| finite(sample));
        let (low, high) = (values().reduce(f64::min).unwrap_or(0.0), values().reduce(f64::max).unwrap_or(0.0));
        let count = count.max(1);
        Bins { low, width: if high > low { (high - low) / count as f64 } else { 1.0 }, count }
    }

    /// Where bin `number` starts.
    pub(super) fn edge(self, number: usize) -> f64 {
        self.low + number as f64 * self.width
    }

    /// The share of `sample` in each bin.
    pub(super) fn shares(self, sample: &[f32]) -> Vec<f64> {
        let mut shares = vec![0.0; self.count];
        for value in finite(sample) {
            shares[(((value - self.low) / self.width) as usize).min(self.count - 1)] += 1.0 / sample.len() as f64;
        }
        shares
    }
}

/// The linkability measure of Gomez-Barrero and others (2018), from the scores of records under different keys:
/// 0 if this score cannot tell whether two records are of one person, 1 if it always can.
///
/// Sampling noise alone gives a value above 0; two samples of non-mated scores show how much.
pub(super) fn d_sys(mated: &[f32], non_mated: &[f32]) -> f64 {
    let bins = Bins::covering(&[mated, non_mated], (mated.len() / 10).min(100));
    let shares = bins.shares(mated).into_iter().zip(bins.shares(non_mated));
    shares.filter(|(mated, other)| mated > other).map(|(mated, other)| mated * (mated - other) / (mated + other)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crypto::draws::Draws;

    fn normals(stream: u64, mean: f32) -> Vec<f32> {
        Draws::named("stats", stream).normals().take(50_000).map(|value| value + mean).collect()
    }

    #[test]
    fn bounds_are_clopper_pearson() {
        for (count, of, low, high) in [(0, 100, 0.0, 0.03622), (5, 20, 0.08657, 0.49105), (10, 10, 0.69150, 1.0)] {
            let bounds = Rate { count, of }.bounds();
            assert!((bounds.0 - low).abs() < 1e-5 && (bounds.1 - high).abs() < 1e-5, "{bounds:?}");
        }
    }

    #[test]
    fn two_normals_give_the_textbook_figures() {
        let scores = Scores::new(normals(0, 2.0), normals(1, 0.0));
        assert!((scores.eer() - 0.1587).abs() < 0.005);
        assert!((scores.d_prime() - 2.0).abs() < 0.03);
        assert!((scores.admitted_at(2.0).fraction() - 0.0228).abs() < 0.002);
    }

    #[test]
    fn ties_and_failures_do_not_flatter_the_eer() {
        assert_eq!(Scores::new(vec![1.0; 3], vec![1.0; 5]).eer(), 0.5);
        assert_eq!(Scores::new(vec![2.0, 3.0], vec![0.0, 1.0]).eer(), 0.0);
        assert_eq!(Scores::new(vec![f32::NEG_INFINITY, 2.0, 3.0, 4.0], vec![0.0, 1.0]).eer(), 0.25);
        assert!(Scores::new(vec![1.0], vec![]).eer().is_nan());
    }

    #[test]
    fn linkability_runs_from_zero_to_one() {
        assert!(d_sys(&normals(0, 0.0), &normals(1, 0.0)) < 0.02);
        assert!(d_sys(&normals(0, 20.0), &normals(1, 0.0)) > 0.99);
    }
}
