//! The ways in which two pictures of one palm can be out of line.

use std::sync::LazyLock;

/// Shift across and along, turn, scale, two of tilt, and six of bending.
pub const WARP_TERMS: usize = 12;
/// The first terms, which move the palm without changing its shape.
pub const RIGID_TERMS: usize = 4;
/// How many rigid warps a search tries.
pub const TRIED_WARPS: usize = 512;

/// How far views stray from the palm square that the finder gave, as standard deviations of the rigid terms between
/// pictures of one hand in the fitting hands.
const SPREAD: [f32; RIGID_TERMS] = [1.7, 1.8, 0.9, 1.3];

/// A displacement of the palm. One unit of any term moves a point by about 1/64 of the palm at most.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Warp(pub [f32; WARP_TERMS]);

impl Warp {
    /// Rigid warps on a lattice, likeliest first.
    pub fn tried() -> &'static [Warp] {
        static TRIED: LazyLock<Vec<Warp>> = LazyLock::new(lattice);
        &TRIED
    }

    /// Where the point (`x`, `y`) of the palm square, each from -0.5 to 0.5, is looked up.
    #[inline(always)]
    pub fn place(&self, x: f32, y: f32) -> (f32, f32) {
        let [across, along, turn, scale, squash, shear, xx0, xx1, yy0, yy1, xy0, xy1] = self.0;
        let (xx, yy, xy) = (8.0 * x * x - 0.67, 8.0 * y * y - 0.67, 6.0 * x * y);
        let dx = across + 2.0 * (x * (scale + squash) + y * (shear - turn)) + xx * xx0 + yy * yy0 + xy * xy0;
        let dy = along + 2.0 * (y * (scale - squash) + x * (shear + turn)) + xx * xx1 + yy * yy1 + xy * xy1;
        (x + dx / 64.0, y + dy / 64.0)
    }

    /// This warp plus `amount` times `other`.
    pub fn plus(&self, other: &Warp, amount: f32) -> Warp {
        Warp(std::array::from_fn(|term| self.0[term] + amount * other.0[term]))
    }

    /// Walks uphill on `score` in the first `terms` terms, one round for each step size, and never ends lower.
    ///
    /// A round fits a parabola along each term and moves along all of them at once.
    pub fn climb(self, terms: usize, steps: &[f32], score: impl Fn(&Warp) -> f32) -> (Warp, f32) {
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

/// The checkerboard lattice, which covers four dimensions with the fewest points for its gaps.
fn lattice() -> Vec<Warp> {
    const STEP: [f32; RIGID_TERMS] = [1.6, 1.6, 1.8, 1.8];
    const REACH: i32 = 7;
    let span = 2 * REACH + 1;
    let mut warps: Vec<(f32, Warp)> = Vec::new();
    for index in 0..span.pow(RIGID_TERMS as u32) {
        let point: [i32; RIGID_TERMS] = std::array::from_fn(|term| index / span.pow(term as u32) % span - REACH);
        let mut warp = Warp::default();
        (0..RIGID_TERMS).for_each(|term| warp.0[term] = point[term] as f32 * STEP[term]);
        let distance: f32 = warp.0.iter().zip(SPREAD).map(|(term, spread)| (term / spread) * (term / spread)).sum();
        if point.iter().sum::<i32>() % 2 == 0 && distance < 64.0 {
            warps.push((distance, warp));
        }
    }
    warps.sort_by(|a, b| a.0.total_cmp(&b.0));
    warps[..TRIED_WARPS].iter().map(|&(_, warp)| warp).collect()
}
