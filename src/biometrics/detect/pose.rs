//! A first guess at where a hand's parts lie. Both finders end here, and share all that follows.

use glam::{Vec2, Vec4};

use super::Region;
use super::landmarks::Landmarks;

// The numbers here were set by hand, unless a measurement is given.

/// From the square on the wrist and the knuckles to the outline's palm square: the median over 820 pictures.
const KNUCKLES_TO_PALM: Vec4 = Vec4::new(-0.083, 0.137, -0.387, 0.206);
/// How far the skin reaches beyond a fingertip's landmark, in lengths of the last bone. The median of 350 pictures.
const BEYOND_TIP: f32 = 0.3;
/// Where a finger leaves the palm, as a share of its first bone.
const BASE_ON_BONE: f32 = 0.45;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pose {
    pub(super) palm: Region,
    pub(super) thumb: Option<Digit>,
    /// Index to little finger, unless they could not be told apart.
    pub(super) fingers: Option<[Digit; 4]>,
}

/// The axis of a finger or thumb.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Digit {
    pub(super) base: Vec2,
    pub(super) tip: Vec2,
}

impl Digit {
    pub(super) fn length(&self) -> f32 {
        self.base.distance(self.tip)
    }

    /// The direction in which it points.
    pub(super) fn axis(&self) -> Vec2 {
        (self.tip - self.base).normalize_or(Vec2::NEG_Y)
    }
}

impl Pose {
    pub(super) fn of(landmarks: &Landmarks) -> Pose {
        let points = &landmarks.points;
        let knuckles = (points[5] + points[9] + points[13] + points[17]) / 4.0;
        let along = points[0] - knuckles;
        let across = along.perp() * along.perp_dot(points[17] - points[5]).signum();
        let digit = |first: usize| Digit {
            base: points[first].lerp(points[first + 1], BASE_ON_BONE),
            tip: points[first + 2].lerp(points[first + 3], 1.0 + BEYOND_TIP),
        };
        Pose {
            palm: Region { centre: knuckles + along / 5.0, across, along }.moved(KNUCKLES_TO_PALM),
            thumb: Some(Digit { base: points[2].midpoint(points[3]), ..digit(1) }),
            fingers: Some([5, 9, 13, 17].map(digit)),
        }
    }

    /// The same pose in another picture's pixels.
    pub(super) fn map(&self, place: impl Fn(Vec2) -> Vec2) -> Pose {
        let digit = |digit: Digit| Digit { base: place(digit.base), tip: place(digit.tip) };
        Pose {
            palm: self.palm.map(&place),
            thumb: self.thumb.map(digit),
            fingers: self.fingers.map(|fingers| fingers.map(digit)),
        }
    }
}
