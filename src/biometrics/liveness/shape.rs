//! Compares two frames of a hand: whether the palm is the same, and how far the fingers moved on their own.
//!
//! The finder only says where to look. What is measured is the pixels, so its errors do not pass for a movement.

use glam::{Affine2, Vec2};

use super::paper::{Pair, Paper, Stiffness};
use super::patch::{Match, Patch};
use super::sheet::Sheet;
use super::spots::{self, PALM_SPOTS, Spot};
use crate::biometrics::detect::{Hand, Region};
use crate::imaging::Picture;

// The numbers here were set by hand.

/// The middle of the hand, along the palm square.
const MIDDLE: f32 = -0.6;
/// Fewer matches than this cannot pin the paper down.
const LEAST_MATCHES: usize = 5;
/// By how much a place must correlate better than the one where paper would put the patch, to be preferred.
const CLEARLY_BETTER: f32 = 0.02;

// What counts as a witness of movement. Set on photos under moving shadows, glare and a holder's finger.
/// The least correlation of its patch.
const SURE_LIKENESS: f32 = 0.92;
/// How far it may lie along its finger from where paper would have it, in palm sides. Farther, it slid down an edge.
const MOST_SLIDE: f32 = 0.06;
/// How many must agree.
const WITNESSES: usize = 4;

/// The hand in one frame.
pub(super) struct Shape {
    sheet: Sheet,
    spots: Vec<Option<Spot>>,
    patches: Vec<Option<Patch>>,
    /// From the frame's pixels to palm sides, across and along from the middle of the hand.
    to_hand: Affine2,
}

/// A patch of one shape on its way to being found in another.
struct PatchSearch<'a> {
    patch: &'a Patch,
    /// In the hand's coordinates.
    from: Region,
    outward: Vec2,
    on_palm: bool,
    found: Option<Match>,
}

impl PatchSearch<'_> {
    fn is_sure(&self) -> bool {
        self.found.is_some_and(|found| found.likeness >= SURE_LIKENESS)
    }
}

impl Shape {
    pub(super) fn of(frame: &Picture, hand: &Hand) -> Shape {
        let (spots, palm) = (spots::of(hand), hand.palm);
        let sheet = Sheet::around(frame, spots.iter().flatten().map(|spot| spot.region.centre), palm.along.length());
        let patches = spots.iter().map(|spot| Patch::cut(&sheet, &spot.as_ref()?.region)).collect();
        let to_hand = Affine2::from_cols(palm.across, palm.along, palm.at(0.0, MIDDLE)).inverse();
        Shape { sheet, spots, patches, to_hand }
    }

    /// The mean correlation of the two palms, once they are laid over each other.
    pub(super) fn palm_likeness(&self, other: &Shape) -> f32 {
        let mut searches = self.searches(other, PALM_SPOTS);
        let Some(paper) = other.align(&mut searches, &[Stiffness::Flat]) else { return 0.0 };
        let likeness = |search: &PatchSearch| search.patch.likeness(&other.sheet, &other.expected(search, &paper));
        let likenesses: Vec<f32> = searches.iter().filter_map(likeness).collect();
        likenesses.iter().sum::<f32>() / likenesses.len().max(LEAST_MATCHES) as f32
    }

    /// How far the fingers of `other` are from where any paper would have this shape's, in palm sides.
    pub(super) fn movement(&self, other: &Shape) -> f32 {
        let mut searches = self.searches(other, self.spots.len());
        let Some(paper) = other.align(&mut searches, &[Stiffness::Flat, Stiffness::Bent]) else { return 0.0 };
        let witness = |search: &PatchSearch| {
            let pair = other.pair(search).filter(|_| search.is_sure())?;
            let error = |axis: Vec2| paper.error(&pair).dot(axis.normalize()).abs();
            (error(search.from.along) <= MOST_SLIDE).then(|| paper.misfit(&pair).min(error(search.from.across)))
        };
        let mut misfits: Vec<f32> = searches.iter().filter(|search| !search.on_palm).filter_map(witness).collect();
        misfits.sort_by(|a, b| b.total_cmp(a));
        misfits.get(WITNESSES - 1).copied().unwrap_or(0.0)
    }

    /// Looks for this shape's first `count` patches where the finder puts them in `other`.
    fn searches(&self, other: &Shape, count: usize) -> Vec<PatchSearch<'_>> {
        let search = |index: usize| {
            let (spot, patch) = (self.spots[index]?, self.patches[index].as_ref()?);
            let from = moved(&spot.region, |point| self.to_hand.transform_point2(point));
            let outward = from.across.normalize() * spot.outward.x + from.along.normalize() * spot.outward.y;
            let guess = other.spots[index].map_or_else(|| other.in_frame(&from), |spot| spot.region);
            Some(PatchSearch {
                patch,
                from,
                outward,
                on_palm: index < PALM_SPOTS,
                found: patch.search(&other.sheet, &guess),
            })
        };
        (0..count).filter_map(search).collect()
    }

    /// The paper that best explains where the patches are in this frame. It gets the benefit of the doubt: in each
    /// round, every patch is looked for again where the paper would put it, and as the paper would skew it.
    fn align(&self, searches: &mut [PatchSearch], rounds: &[Stiffness]) -> Option<Paper> {
        for &stiffness in rounds {
            let paper = self.fit(searches, stiffness)?;
            for search in searches.iter_mut() {
                let near = search.patch.refine(&self.sheet, &self.expected(search, &paper));
                let better = |found: &Match| near.is_some_and(|near| found.likeness > near.likeness + CLEARLY_BETTER);
                search.found = search.found.filter(better).or(near);
            }
        }
        self.fit(searches, Stiffness::Bent)
    }

    fn fit(&self, searches: &[PatchSearch], stiffness: Stiffness) -> Option<Paper> {
        let pairs: Vec<_> = searches.iter().filter_map(|search| self.pair(search)).collect();
        if pairs.len() < LEAST_MATCHES { None } else { Paper::fit(&pairs, stiffness) }
    }

    fn pair(&self, search: &PatchSearch) -> Option<Pair> {
        let (found, scale) = (search.found?, self.to_hand.matrix2);
        let covariance = scale * found.covariance * scale.transpose();
        Some(Pair::new(search.from.centre, self.to_hand.transform_point2(found.centre), search.outward, covariance))
    }

    fn expected(&self, search: &PatchSearch, paper: &Paper) -> Region {
        self.in_frame(&moved(&search.from, |point| paper.moves(point)))
    }

    fn in_frame(&self, region: &Region) -> Region {
        let to_frame = self.to_hand.inverse();
        moved(region, |point| to_frame.transform_point2(point))
    }
}

/// `region` under a mapping that is nearly affine over it.
fn moved(region: &Region, map: impl Fn(Vec2) -> Vec2) -> Region {
    let edge = |edge: Vec2| map(region.centre + edge / 2.0) - map(region.centre - edge / 2.0);
    Region { centre: map(region.centre), across: edge(region.across), along: edge(region.along) }
}
