//! Compares two frames of a hand: whether the palm is the same, and how far the fingers moved on their own.
//!
//! The finder only says where to look. What is measured is the pixels, so its errors cannot pass for a movement.

use glam::{Mat2, Vec2};

use super::paper::{Pair, Paper};
use super::patch::{Match, Patch};
use super::sheet::Sheet;
use crate::hand::{Hand, Region};
use crate::picture::Picture;

/// A patch's side, in palm sides: wide enough for both edges of a finger, so that glare or blur leaves its middle put.
const PATCH_SIDE: f32 = 0.38;
/// Where patches lie across and along the palm square.
const ON_PALM: [f32; 3] = [-0.33, 0.0, 0.33];
/// Where patches lie along a finger, from its tip.
const ON_FINGER: [f32; 4] = [-0.42, -0.2, 0.05, 0.35];
/// Where patches lie along the thumb, in palm sides from its tip.
const ON_THUMB: [f32; 2] = [0.1, 0.35];
const PALM_SPOTS: usize = ON_PALM.len() * ON_PALM.len();
const SPOTS: usize = PALM_SPOTS + 4 * ON_FINGER.len() + ON_THUMB.len();

/// The least correlation of a patch that shows a movement.
const SURE_LIKENESS: f32 = 0.85;
/// How much better than the place where paper would put it another place must fit.
const CLEARLY_BETTER: f32 = 0.02;
/// Fewer matches than this cannot pin the paper down.
const LEAST_MATCHES: usize = 5;

/// One frame, ready to be compared.
pub struct View {
    sheet: Sheet,
    palm: Region,
    /// Where the patches lie: the palm's, each finger's, then the thumb's.
    spots: [Option<Region>; SPOTS],
}

/// What is kept of a frame to compare later ones with.
pub struct Shape {
    patches: Vec<Spot>,
}

struct Spot {
    index: usize,
    /// On the hand: see [`on_hand`].
    region: Region,
    patch: Patch,
}

impl View {
    pub fn of(frame: &Picture, hand: &Hand) -> View {
        let palm = hand.palm;
        let side = palm.along.length();
        let spot = |centre, toward_wrist: Vec2| {
            let turn = Vec2::from_angle(palm.along.angle_to(toward_wrist)) * PATCH_SIDE;
            Region { centre, across: turn.rotate(palm.across), along: turn.rotate(palm.along) }
        };
        let on_palm =
            ON_PALM.iter().flat_map(|&along| ON_PALM.map(|across| Some(spot(palm.at(across, along), palm.along))));
        let on_fingers = hand
            .fingers
            .iter()
            .flat_map(|finger| ON_FINGER.map(|along| finger.map(|finger| spot(finger.at(0.0, along), finger.along))));
        let on_thumb = ON_THUMB.map(|along| {
            let tip = hand.tips[0]?;
            let axis = (palm.at(-0.5, 0.5) - tip).try_normalize()?;
            Some(spot(tip + axis * along * side, axis))
        });
        let mut all = on_palm.chain(on_fingers).chain(on_thumb);
        let spots: [_; SPOTS] = std::array::from_fn(|_| all.next().flatten());
        View { sheet: Sheet::around(frame, spots.iter().flatten().map(|spot| spot.centre), side), palm, spots }
    }

    pub fn shape(&self) -> Shape {
        let patches = self.spots.iter().enumerate().filter_map(|(index, region)| {
            let region = region.as_ref()?;
            Some(Spot {
                index,
                region: changed(region, |p| on_hand(&self.palm, p)),
                patch: Patch::cut(&self.sheet, region)?,
            })
        });
        Shape { patches: patches.collect() }
    }

    /// Finds each of `spots`, and the paper that explains them best. `None` if too few are found.
    fn align(&self, spots: &[Spot]) -> Option<(Paper, Vec<Option<Match>>)> {
        let guess = |spot: &Spot| self.spots[spot.index].unwrap_or(self.in_frame(&spot.region));
        let mut matches: Vec<_> = spots.iter().map(|spot| spot.patch.search(&self.sheet, &guess(spot))).collect();
        let mut paper = self.fit(spots, &matches)?;
        // Give paper the benefit of the doubt: look again where it would put each patch, and as it would skew it.
        for _ in 0..2 {
            for (spot, found) in spots.iter().zip(&mut matches) {
                let on_paper = spot.patch.refine(&self.sheet, &self.expected(spot, &paper));
                let better =
                    |found: &Match| on_paper.is_some_and(|near| found.likeness > near.likeness + CLEARLY_BETTER);
                *found = found.filter(better).or(on_paper);
            }
            paper = self.fit(spots, &matches)?;
        }
        Some((paper, matches))
    }

    fn fit(&self, spots: &[Spot], matches: &[Option<Match>]) -> Option<Paper> {
        let pairs: Vec<_> =
            spots.iter().zip(matches).filter_map(|(spot, found)| Some(self.pair(spot, found.as_ref()?))).collect();
        if pairs.len() < LEAST_MATCHES { None } else { Paper::fit(&pairs) }
    }

    fn expected(&self, spot: &Spot, paper: &Paper) -> Region {
        self.in_frame(&paper.moves_region(&spot.region))
    }

    fn in_frame(&self, region: &Region) -> Region {
        changed(region, |point| self.palm.at(point.x, point.y + MIDDLE))
    }

    fn pair(&self, spot: &Spot, found: &Match) -> Pair {
        let to_hand = Mat2::from_cols(self.palm.across, self.palm.along).inverse();
        Pair::new(
            spot.region.centre,
            on_hand(&self.palm, found.centre),
            to_hand * found.covariance * to_hand.transpose(),
        )
    }
}

impl Shape {
    /// The mean correlation of the palm's patches with `view`, once the two palms are laid over each other.
    pub fn palm_likeness(&self, view: &View) -> f32 {
        let spots = &self.patches[..self.patches.partition_point(|spot| spot.index < PALM_SPOTS)];
        let Some((paper, _)) = view.align(spots) else { return 0.0 };
        let likeness = |spot: &Spot| spot.patch.likeness(&view.sheet, &view.expected(spot, &paper));
        let likenesses: Vec<f32> = spots.iter().filter_map(likeness).collect();
        likenesses.iter().sum::<f32>() / likenesses.len().max(LEAST_MATCHES) as f32
    }

    /// How far the fingers in `view` are from where any paper would have them, in palm sides.
    pub fn movement(&self, view: &View) -> f32 {
        let Some((paper, matches)) = view.align(&self.patches) else { return 0.0 };
        let sure = self.patches.iter().zip(matches).filter_map(|(spot, found)| {
            let found = found.filter(|found| spot.index >= PALM_SPOTS && found.likeness >= SURE_LIKENESS)?;
            Some(paper.misfit(&view.pair(spot, &found)))
        });
        let mut misfits: Vec<f32> = sure.collect();
        misfits.sort_by(|a, b| b.total_cmp(a));
        misfits.get(2).copied().unwrap_or(0.0)
    }
}

/// The middle of the hand, along the palm square.
const MIDDLE: f32 = -0.6;

/// A point of the frame, in palm sides across and along from the middle of the hand.
fn on_hand(palm: &Region, point: Vec2) -> Vec2 {
    Mat2::from_cols(palm.across, palm.along).inverse() * (point - palm.at(0.0, MIDDLE))
}

/// `region` under an affine change of coordinates.
fn changed(region: &Region, change: impl Fn(Vec2) -> Vec2) -> Region {
    let centre = change(region.centre);
    Region { centre, across: change(region.at(1.0, 0.0)) - centre, along: change(region.at(0.0, 1.0)) - centre }
}
