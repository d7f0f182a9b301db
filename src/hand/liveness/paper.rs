//! The closest that a picture on paper can come to a movement: a homography, and a gentle bend.
//!
//! Positions are measured from the middle of the hand, in sides of the palm square.

use glam::{Mat2, Vec2};
use nalgebra::{SMatrix, SVector};

use crate::hand::Region;

/// Terms of a cubic in x and y; the first three are affine.
const TERMS: usize = 10;
/// A cubic for each coordinate, and the two terms of perspective.
const UNKNOWNS: usize = 2 * TERMS + 2;
/// No match is trusted to be closer than this.
const PRECISION: f32 = 0.003;
/// How large a cubic's terms of second and third degree are expected to be, from bending and from the lens.
const BEND: [f32; 2] = [0.004, 0.002];
const PERSPECTIVE: f32 = 0.3;
/// The misfit at which a point counts half, in each round of fitting. Fingers that moved then drop out of the fit.
const PATIENCE: [f32; 4] = [f32::INFINITY, 0.03, 0.015, 0.01];

/// A point of one frame and where it is in another.
pub struct Pair {
    from: Vec2,
    to: Vec2,
    /// At most the identity: less in a direction in which the match is unsure.
    trust: Mat2,
}

impl Pair {
    pub fn new(from: Vec2, to: Vec2, covariance: Mat2) -> Pair {
        Pair { from, to, trust: (covariance / (PRECISION * PRECISION) + Mat2::IDENTITY).inverse() }
    }
}

pub struct Paper(SVector<f64, UNKNOWNS>);

impl Paper {
    pub fn fit(pairs: &[Pair]) -> Option<Paper> {
        let expected = SVector::<f64, UNKNOWNS>::from_fn(|index, _| match (index / TERMS, index % TERMS) {
            (2, _) => f64::from(PERSPECTIVE),
            (_, 0..3) => 10.0,
            (_, 3..6) => f64::from(BEND[0]),
            _ => f64::from(BEND[1]),
        });
        let prior = SMatrix::from_diagonal(&expected.map(|size| (f64::from(PRECISION) / size).powi(2)));
        let mut paper = Paper(SVector::zeros());
        for patience in PATIENCE {
            let (mut normal, mut target) = (prior, SVector::zeros());
            for pair in pairs {
                let trust = pair.trust / (1.0 + (paper.misfit(pair) / patience).powi(2));
                let rows = equations(pair);
                let weighted = rows * SMatrix::<f64, 2, 2>::from_iterator(trust.to_cols_array().map(f64::from));
                normal += weighted * rows.transpose();
                target += weighted * SVector::from(pair.to.to_array().map(f64::from));
            }
            paper = Paper(normal.cholesky()?.solve(&target));
        }
        Some(paper)
    }

    /// How far a point surely is from where the paper would have it.
    pub fn misfit(&self, pair: &Pair) -> f32 {
        let error = pair.to - self.moves(pair.from);
        error.dot(pair.trust * error).max(0.0).sqrt()
    }

    pub fn moves(&self, point: Vec2) -> Vec2 {
        let unknown = |index: usize| self.0[index] as f32;
        let terms = terms(point).into_iter().enumerate();
        let cubic: Vec2 = terms.map(|(nth, term)| Vec2::new(unknown(nth), unknown(TERMS + nth)) * term).sum();
        cubic / (1.0 + point.dot(Vec2::new(unknown(2 * TERMS), unknown(2 * TERMS + 1))))
    }

    pub fn moves_region(&self, region: &Region) -> Region {
        let edge = |edge: Vec2| self.moves(region.centre + edge / 2.0) - self.moves(region.centre - edge / 2.0);
        Region { centre: self.moves(region.centre), across: edge(region.across), along: edge(region.along) }
    }
}

fn terms(Vec2 { x, y }: Vec2) -> [f32; TERMS] {
    [1.0, x, y, x * x, x * y, y * y, x * x * x, x * x * y, x * y * y, y * y * y]
}

/// [`Paper::moves`] multiplied by its divisor, which makes it linear: one column for each coordinate.
fn equations(pair: &Pair) -> SMatrix<f64, UNKNOWNS, 2> {
    let terms = terms(pair.from);
    SMatrix::from_fn(|index, axis| match index / TERMS {
        2 => f64::from(-pair.to[axis] * pair.from[index % TERMS]),
        own if own == axis => f64::from(terms[index % TERMS]),
        _ => 0.0,
    })
}
