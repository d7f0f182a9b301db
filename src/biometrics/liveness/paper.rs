//! The closest that a picture on paper can come to a movement: a homography, and a smooth bend on top of it.
//!
//! Paper that widens the gaps between fingers widens the fingers too, which is what gives a real hand away. Positions
//! are in palm sides, from the middle of the hand.

use glam::{Mat2, Vec2};
use nalgebra::{SMatrix, SVector};

// The numbers here were set by hand, on stills that a program warped as held prints.

/// Terms of a cubic in x and y. The unknowns are a cubic for each coordinate, then perspective, then swelling.
const TERMS: usize = 10;
const PERSPECTIVE: usize = 2 * TERMS;
const SWELLING: usize = PERSPECTIVE + 2;
const UNKNOWNS: usize = SWELLING + 1;

/// No match is trusted to be closer than this, which is half a pixel on a usual hand.
const PRECISION: f32 = 0.003;
/// How large the terms of second and third degree may well be. With these, a print curled to a radius of 20 cm before
/// a lens with 3% distortion fits as closely as a flat one.
const BEND: [f32; 2] = [0.05, 0.02];
/// The same for the terms of perspective, and for how far blur and exposure move every edge outward.
const USUAL_PERSPECTIVE: f32 = 0.3;
const USUAL_SWELLING: f32 = 0.002;
/// The misfit at which a point counts half, in each round of fitting, so that wrong matches drop out.
const ROBUST_SCALES: [f32; 4] = [f32::INFINITY, 0.03, 0.015, 0.01];

/// A point of one frame and where it is in another.
pub(super) struct Pair {
    from: Vec2,
    to: Vec2,
    /// Out of the finger, for a point on its edge.
    outward: Vec2,
    /// At most the identity: less in a direction in which the match is unsure.
    weight: Mat2,
}

impl Pair {
    pub(super) fn new(from: Vec2, to: Vec2, outward: Vec2, covariance: Mat2) -> Pair {
        Pair { from, to, outward, weight: (covariance / (PRECISION * PRECISION) + Mat2::IDENTITY).inverse() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stiffness {
    Flat,
    Bent,
}

pub(super) struct Paper(SVector<f64, UNKNOWNS>);

impl Paper {
    /// Least squares, reweighted a few times, with each unknown drawn toward zero by its usual size.
    pub(super) fn fit(pairs: &[Pair], stiffness: Stiffness) -> Option<Paper> {
        let usual = |index: usize| match (index, index % TERMS) {
            (SWELLING, _) => USUAL_SWELLING,
            (PERSPECTIVE.., _) => USUAL_PERSPECTIVE,
            (_, 0..3) => 10.0,
            _ if stiffness == Stiffness::Flat => 1e-4,
            (_, 3..6) => BEND[0],
            _ => BEND[1],
        };
        let prior = SMatrix::<f64, UNKNOWNS, UNKNOWNS>::from_diagonal(&SVector::from_fn(|index, _| {
            f64::from(PRECISION / usual(index)).powi(2)
        }));
        let mut paper = Paper(SVector::zeros());
        for scale in ROBUST_SCALES {
            let (mut normal, mut target) = (prior, SVector::zeros());
            for pair in pairs {
                let weight = pair.weight / (1.0 + (paper.misfit(pair) / scale).powi(2));
                let rows = equations(pair);
                let weighted = rows * SMatrix::<f64, 2, 2>::from_iterator(weight.to_cols_array().map(f64::from));
                normal.gemm(1.0, &weighted, &rows.transpose(), 1.0);
                target += weighted * SVector::from(pair.to.to_array().map(f64::from));
            }
            paper = Paper(normal.cholesky()?.solve(&target));
        }
        Some(paper)
    }

    /// From where the paper would have a point to where it is.
    pub(super) fn error(&self, pair: &Pair) -> Vec2 {
        pair.to - self.moves(pair.from) - pair.outward * self.0[SWELLING] as f32
    }

    /// As much of the error's length as the match is sure of.
    pub(super) fn misfit(&self, pair: &Pair) -> f32 {
        let error = self.error(pair);
        error.dot(pair.weight * error).max(0.0).sqrt()
    }

    pub(super) fn moves(&self, point: Vec2) -> Vec2 {
        let unknown = |index: usize| self.0[index] as f32;
        let terms = terms(point).into_iter().enumerate();
        let cubic: Vec2 = terms.map(|(nth, term)| Vec2::new(unknown(nth), unknown(TERMS + nth)) * term).sum();
        cubic / (1.0 + point.dot(Vec2::new(unknown(PERSPECTIVE), unknown(PERSPECTIVE + 1))))
    }
}

fn terms(Vec2 { x, y }: Vec2) -> [f32; TERMS] {
    [1.0, x, y, x * x, x * y, y * y, x * x * x, x * x * y, x * y * y, y * y * y]
}

/// [`Paper::moves`] multiplied by its divisor, which makes it linear: one column for each coordinate.
fn equations(pair: &Pair) -> SMatrix<f64, UNKNOWNS, 2> {
    let terms = terms(pair.from);
    SMatrix::from_fn(|index, axis| {
        f64::from(match index {
            SWELLING => pair.outward[axis],
            PERSPECTIVE.. => -pair.to[axis] * pair.from[index - PERSPECTIVE],
            _ if index / TERMS == axis => terms[index % TERMS],
            _ => 0.0,
        })
    })
}
