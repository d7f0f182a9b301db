//! The ways in which two pictures of one palm can be out of line.

use std::sync::LazyLock;

// The number, spacing and spread of the tried warps were set by hand, with all the labelled pictures in view.

/// Shift across and along, turn, scale, two of tilt, and six of bending.
pub(crate) const WARP_TERMS: usize = 12;
/// The first terms: all but bending.
pub(crate) const FLAT_TERMS: usize = 6;
/// The most warps that a search tries.
pub(crate) const TRIED_WARPS: usize = 1536;

/// For each flat term: the step between tried warps, and its standard deviation between pictures of one hand.
const LATTICE: [(f32, f32); FLAT_TERMS] = [(1.6, 1.7), (1.6, 1.8), (1.8, 0.9), (1.8, 1.1), (1.8, 0.6), (1.8, 0.6)];

/// A displacement of the palm. One unit of any term moves a point by about 1/64 of the palm at most.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Warp(pub [f32; WARP_TERMS]);

impl Warp {
    /// Flat warps on a lattice, likeliest first.
    pub fn tried() -> &'static [Warp] {
        static TRIED: LazyLock<Vec<Warp>> = LazyLock::new(lattice);
        &TRIED
    }

    /// Where the point (`x`, `y`) of the palm square, each from -0.5 to 0.5, is looked up.
    ///
    /// The factors give each term about the same reach. 0.67 is the mean of `8 x^2`, so a bend shifts nothing.
    #[inline(always)]
    pub(super) fn place(&self, x: f32, y: f32) -> (f32, f32) {
        let [across, along, turn, scale, squash, shear, xx0, xx1, yy0, yy1, xy0, xy1] = self.0;
        let (xx, yy, xy) = (8.0 * x * x - 0.67, 8.0 * y * y - 0.67, 6.0 * x * y);
        let dx = across + 2.0 * (x * (scale + squash) + y * (shear - turn)) + xx * xx0 + yy * yy0 + xy * xy0;
        let dy = along + 2.0 * (y * (scale - squash) + x * (shear + turn)) + xx * xx1 + yy * yy1 + xy * xy1;
        (x + dx / 64.0, y + dy / 64.0)
    }

    /// This warp plus `amount` times `other`.
    pub(crate) fn plus(&self, other: &Warp, amount: f32) -> Warp {
        Warp(std::array::from_fn(|term| self.0[term] + amount * other.0[term]))
    }

    /// Walks uphill on `score` in the first `terms` terms, one round for each step size, and never ends lower.
    ///
    /// A round fits a parabola along each term and moves along all of them at once.
    pub(crate) fn climb(self, terms: usize, steps: &[f32], score: impl Fn(&Warp) -> f32) -> (Warp, f32) {
        let mut best = (self, score(&self));
        for &step in steps {
            let (from, here) = best;
            let mut consider = |warp: Warp| {
                let height = score(&warp);
                if height > best.1 {
                    best = (warp, height);
                }
                height
            };
            let mut uphill = Warp::default();
            for term in 0..terms {
                let mut axis = Warp::default();
                axis.0[term] = step;
                let (ahead, behind) = (consider(from.plus(&axis, 1.0)), consider(from.plus(&axis, -1.0)));
                let bend = (2.0 * here - ahead - behind).max(0.01 * here.abs() + f32::EPSILON);
                uphill.0[term] = ((ahead - behind) / (2.0 * bend)).clamp(-1.0, 1.0) * step;
            }
            consider(from.plus(&uphill, 1.0));
            consider(from.plus(&uphill, 0.5));
        }
        best
    }
}

/// The checkerboard lattice, which leaves smaller gaps than a square one with as many points.
fn lattice() -> Vec<Warp> {
    /// Squared standard deviations within which there are more than enough points.
    const FURTHEST: f32 = 40.0;
    let mut points = vec![(0.0, true, Warp::default())];
    for (term, (step, spread)) in LATTICE.into_iter().enumerate() {
        let along = |&(distance, even, mut warp): &(f32, bool, Warp)| {
            (-8..=8).map(move |count: i32| {
                warp.0[term] = count as f32 * step;
                let deviations = warp.0[term] / spread;
                (distance + deviations * deviations, even == (count % 2 == 0), warp)
            })
        };
        points = points.iter().flat_map(along).filter(|&(distance, ..)| distance < FURTHEST).collect();
    }
    points.retain(|&(_, even, _)| even);
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    points[..TRIED_WARPS].iter().map(|&(.., warp)| warp).collect()
}
