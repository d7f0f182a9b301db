//! The score that a match needs, from the tail of impostors' scores and the size of the store.

// The two limits below are requirements, not measurements.
/// The most searches of the whole store that one visit to the kiosk may make.
pub(crate) const SEARCHES_PER_VISIT: usize = 30;
/// The chance that an impostor's whole visit ends in a match.
pub(crate) const VISIT_RISK: f64 = 1e-4;

/// A Gaussian tail, as the best of many normal scores has: impostors reach [`Tail::start`] at [`Tail::rate`], and ten
/// times less often each time the square of the score grows by [`Tail::decade`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tail {
    pub(crate) start: f32,
    rate: f64,
    decade: f32,
}

/// From `palmclock fit tail` on whole hands, whose tail is longer than that of palm crops, rounded up.
pub(crate) const IMPOSTORS: Tail = Tail { start: 0.17, rate: 1e-2, decade: 0.0083 };

impl Tail {
    /// How often one impostor scores at least `score` against one record.
    pub(crate) fn rate_at(&self, score: f32) -> f64 {
        self.rate * libm::exp10(f64::from((self.start * self.start - score * score) / self.decade))
    }

    fn score_at(&self, rate: f64) -> f32 {
        (self.start * self.start + self.decade * libm::log10(self.rate / rate) as f32).max(0.0).sqrt()
    }
}

/// The fused score that a match needs among `hands` records.
pub(crate) fn threshold(hands: usize) -> f32 {
    /// A small store is given the caution of this many, since it holds relatives and colleagues and grows.
    const FEWEST: usize = 100;
    IMPOSTORS.score_at(VISIT_RISK / (SEARCHES_PER_VISIT * hands.max(FEWEST)) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_visit_stays_within_its_risk_at_every_size() {
        for hands in [1, 100, 1_000, 100_000] {
            let visit = IMPOSTORS.rate_at(threshold(hands)) * (hands * SEARCHES_PER_VISIT) as f64;
            assert!(visit <= VISIT_RISK * 1.001, "{visit} among {hands}");
        }
        assert!(threshold(100_000) > threshold(1_000));
    }
}
