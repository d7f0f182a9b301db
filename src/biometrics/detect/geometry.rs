//! The paper's 35 measures of a hand, and their transform into values that tell hands apart.

use nalgebra::{DMatrix, DVector};

use super::trace::Tracing;
use super::{GEOMETRY_MEASURES, Geometry, Hand};

// The numbers here were set by hand: a distance that one true measure in 2,000 exceeds, and a third of the measures.

/// A measure further than this from the population's mean, in standard deviations, is a tracing error.
const BELIEVABLE: f32 = 3.5;
/// With fewer measures, a geometry would say more of the population than of the hand.
const LEAST_MEASURES: usize = 12;

/// Logarithms of lengths in palm sides, so free of distance: for each digit four widths, length and perimeter, then
/// five distances within the palm. `None` where a part is hidden.
pub(super) struct Measures(pub [Option<f32>; GEOMETRY_MEASURES]);

impl Measures {
    pub(super) fn of(tracing: &Tracing, hand: &Hand) -> Measures {
        let mut lengths = [None; GEOMETRY_MEASURES];
        let (digits, palm) = lengths.split_at_mut(30);
        for (digit, out) in digits.as_chunks_mut::<6>().0.iter_mut().enumerate() {
            if let Some(traced) = tracing.whole(digit) {
                let [a, b, c, d] = traced.widths();
                // The thumb is traced for a fixed length, so its own is taken to its web.
                let to_web = hand.webs[0].filter(|_| digit == 0).map(|web| web.distance(traced.digit.tip));
                *out = [a, b, c, d, to_web.unwrap_or(traced.digit.length()), traced.perimeter()].map(Some);
            }
        }
        let [_, index_edge, little_edge] = hand.reference_points();
        let base = |digit| tracing.whole(digit).map(|traced| traced.digit.base);
        let spans = [
            (index_edge, little_edge),
            (hand.webs[0], little_edge),
            (base(1), base(2)),
            (base(2), base(3)),
            (base(3), base(4)),
        ];
        palm.copy_from_slice(&spans.map(|(from, to)| Some(from?.distance(to?))));
        Measures(lengths.map(|length| Some((length? / hand.palm.size()).ln()).filter(|measure| measure.is_finite())))
    }
}

/// How the measures are spread over all hands.
#[derive(Clone)]
pub(super) struct Population {
    pub(super) mean: DVector<f32>,
    pub(super) covariance: DMatrix<f32>,
    /// From centred measures to a [`Geometry`].
    pub(super) transform: DMatrix<f32>,
}

impl Population {
    pub(super) fn geometry(&self, measures: &Measures) -> Option<Geometry> {
        let values = &self.transform * self.centred(measures)?;
        Some(Geometry(std::array::from_fn(|index| values[index])))
    }

    /// The measures less their means. A missing one takes the value that the others make most likely.
    pub(super) fn centred(&self, measures: &Measures) -> Option<DVector<f32>> {
        let believable = |index: usize| {
            let centred = measures.0[index]? - self.mean[index];
            (centred.abs() < BELIEVABLE * self.covariance[(index, index)].sqrt()).then_some((index, centred))
        };
        let (known, values): (Vec<_>, Vec<_>) = (0..GEOMETRY_MEASURES).filter_map(believable).unzip();
        if known.len() < LEAST_MEASURES {
            return None;
        }
        let with_known = self.covariance.select_columns(&known);
        Some(&with_known * with_known.select_rows(&known).cholesky()?.solve(&DVector::from_vec(values)))
    }
}
