//! Traces the hand's edges in the picture, from a settled palm and rough digits.
//!
//! No threshold is involved, so this works on clutter and between closed fingers, and gives the same contour whichever
//! finder came first. Places on the hand are in palm sides from the palm's centre: medians of 350 pictures.

mod digit;
mod snap;

use glam::Vec2;

use super::pose::{Digit, Pose};
use super::{Hand, Region, Side};
use crate::imaging::Picture;
use digit::Traced;
use snap::{Edge, Station, snap};

// The places, lengths and widths are those medians. The limits, spacings and reaches were set by hand.

/// Where each finger leaves the palm, index first, and its usual length and width.
const ROOTS: [(f32, f32); 4] = [(-0.59, -0.6), (-0.205, -0.72), (0.175, -0.72), (0.56, -0.67)];
const LENGTHS: [f32; 4] = [1.1, 1.28, 1.19, 0.88];
const WIDTHS: [f32; 4] = [0.3, 0.3, 0.285, 0.265];
/// A finger that shows less than this share of its usual length is bent.
const STRAIGHT: f32 = 0.62;
/// The part of the thumb that stands free of the palm.
const THUMB_LENGTH: f32 = 0.62;
const THUMB_WIDTH: f32 = 0.33;
/// The webs between the fingers.
const WEBS: [(f32, f32); 3] = [(-0.4, -0.67), (-0.02, -0.78), (0.39, -0.67)];
/// The palm's edge from the wrist to the thumb, from there to the index finger, and from the little finger back.
const THUMB_SIDE: [(f32, f32); 2] = [(-0.08, 1.08), (-0.48, 0.88)];
const INDEX_SIDE: [(f32, f32); 2] = [(-0.65, 0.15), (-0.69, -0.3)];
const LITTLE_SIDE: [(f32, f32); 3] = [(0.73, -0.35), (0.8, 0.3), (0.7, 0.85)];
/// Between stations along the palm's edge, how far each looks, and how far inside it the skin is sampled.
const PALM_SPACING: f32 = 0.08;
const PALM_REACH: f32 = 0.15;
const PALM_INSET: f32 = 0.2;
/// A finger region's width, clear of the edges.
const REGION_WIDTH: f32 = 0.24;
/// A tip closer than this to the picture's border may be cut off.
const BORDER: f32 = 0.02;

pub(super) struct Tracing {
    pub(super) palm: Region,
    /// Thumb to little finger, where they are straight.
    digits: [Option<Traced>; 5],
    /// Whether each digit's tip is in the picture.
    in_view: [bool; 5],
    webs: [Option<Vec2>; 4],
    outline: Vec<Vec2>,
}

impl Tracing {
    pub(super) fn of(picture: &Picture, pose: &Pose) -> Tracing {
        let palm = pose.palm;
        let turn = if palm.side() == Side::Left { 1.0 } else { -1.0 };
        let thumb = pose.thumb.map(|thumb| {
            let root = thumb.tip - thumb.axis() * THUMB_LENGTH * palm.size();
            Traced::near(picture, thumb, root, THUMB_WIDTH * palm.size(), turn)
        });
        let [index, middle, ring, little] = std::array::from_fn(|finger| {
            let (root, width) = (on(&palm, ROOTS[finger]), WIDTHS[finger] * palm.size());
            Some(Traced::near(picture, straight(pose, finger)?, root, width, turn))
        });
        let digits = [thumb, index, middle, ring, little];
        let in_view = digits
            .each_ref()
            .map(|traced| traced.as_ref().is_some_and(|traced| shows(picture, traced.digit.tip, BORDER * palm.size())));
        let mut tracing = Tracing { palm, digits, in_view, webs: [None; 4], outline: Vec::new() };
        for gap in 1..4 {
            tracing.webs[gap] = tracing.web(picture, gap);
        }
        if tracing.straight_fingers() > 0 {
            tracing.join(picture, turn);
        }
        tracing
    }

    /// A digit that is straight and in the picture to its tip. The thumb is 0.
    pub(super) fn whole(&self, digit: usize) -> Option<&Traced> {
        self.digits[digit].as_ref().filter(|_| self.in_view[digit])
    }

    pub(super) fn straight_fingers(&self) -> usize {
        self.digits[1..].iter().flatten().count()
    }

    /// The points traced round the four fingers.
    pub(super) fn finger_edges(&self) -> impl Iterator<Item = &Edge> {
        self.digits[1..].iter().flatten().flat_map(|traced| &traced.edges)
    }

    /// The hand, as yet without its geometry.
    pub(super) fn hand(&self) -> Hand {
        let region = |Digit { base, tip }| {
            let turn = Vec2::from_angle(self.palm.along.angle_to(base - tip));
            Region {
                centre: tip.midpoint(base),
                across: turn.rotate(self.palm.across) * REGION_WIDTH,
                along: base - tip,
            }
        };
        Hand {
            side: self.palm.side(),
            palm: self.palm,
            fingers: std::array::from_fn(|finger| Some(region(self.whole(finger + 1)?.digit))),
            geometry: None,
            tips: std::array::from_fn(|digit| Some(self.whole(digit)?.digit.tip)),
            webs: self.webs,
            outline: self.outline.clone(),
        }
    }

    /// Where the skin ends, going up the middle of the gap that follows digit `gap`.
    fn web(&self, picture: &Picture, gap: usize) -> Option<Vec2> {
        let (before, after) = (self.digits[gap].as_ref()?, self.digits[gap + 1].as_ref()?);
        let outward = (before.digit.axis() + after.digit.axis()).try_normalize()?;
        let mouth = before.feet()[1].midpoint(after.feet()[0]);
        let at = mouth + (on(&self.palm, WEBS[gap - 1]) - mouth).project_onto_normalized(outward);
        let station = Station { at, outward, skin: at - outward * PALM_INSET * self.palm.size() };
        Some(snap(picture, &[station], PALM_REACH * self.palm.size())[0].at)
    }

    /// Joins the digits by the webs and the palm's edges, and finds the thumb's web on the way.
    fn join(&mut self, picture: &Picture, turn: f32) {
        let foot = |digit: usize, end: usize| self.digits[digit].as_ref().map(|traced| traced.feet()[end]);
        let edge = |from: Option<Vec2>, places: &[(f32, f32)], to: Option<Vec2>| {
            let corners: Vec<_> =
                from.into_iter().chain(places.iter().map(|&place| on(&self.palm, place))).chain(to).collect();
            palm_edge(picture, &corners, self.palm.size(), turn)
        };
        let index_side = edge(foot(0, 1), &INDEX_SIDE, foot(1, 0));
        let mut outline = edge(None, &THUMB_SIDE, foot(0, 0));
        for (digit, traced) in self.digits.iter().enumerate() {
            outline.extend(traced.iter().flat_map(|traced| &traced.edges).map(|edge| edge.at));
            match digit {
                0 => outline.extend(&index_side),
                4 => outline.extend(edge(foot(4, 1), &LITTLE_SIDE, None)),
                gap => outline.extend(self.webs[gap]),
            }
        }
        if let [Some(thumb), Some(index), ..] = &self.digits {
            let depth = |point: &Vec2| point.distance(thumb.digit.tip) + point.distance(index.digit.tip);
            self.webs[0] = index_side.into_iter().max_by(|a, b| depth(a).total_cmp(&depth(b)));
        }
        self.outline = outline;
    }
}

/// A finger, if it points away from the palm for most of its usual length.
pub(super) fn straight(pose: &Pose, finger: usize) -> Option<Digit> {
    let digit = pose.fingers?[finger];
    let reach = digit.tip - on(&pose.palm, ROOTS[finger]);
    (reach.dot(pose.palm.along) < 0.0 && reach.length() > STRAIGHT * LENGTHS[finger] * pose.palm.size())
        .then_some(digit)
}

/// Whether `point` is at least `margin` inside the picture.
pub(super) fn shows(picture: &Picture, point: Vec2, margin: f32) -> bool {
    let size = Vec2::new(picture.width() as f32, picture.height() as f32);
    point.min(size - point).min_element() >= margin
}

fn on(palm: &Region, (across, along): (f32, f32)) -> Vec2 {
    palm.at(across, along)
}

fn palm_edge(picture: &Picture, corners: &[Vec2], size: f32, turn: f32) -> Vec<Vec2> {
    let stations = corners.windows(2).flat_map(|pair| {
        let count = (pair[0].distance(pair[1]) / (PALM_SPACING * size)).clamp(1.0, 16.0) as usize;
        let outward = -(pair[1] - pair[0]).normalize_or_zero().perp() * turn;
        (0..count).map(move |index| {
            let at = pair[0].lerp(pair[1], (index as f32 + 0.5) / count as f32);
            Station { at, outward, skin: at - outward * PALM_INSET * size }
        })
    });
    snap(picture, &stations.collect::<Vec<_>>(), PALM_REACH * size).iter().map(|edge| edge.at).collect()
}
