//! The key points of a hand, and the regions that follow from them.

use glam::Vec2;

use super::{Region, Side};

/// From the middle of the outer webs to the palm's centre, in spans.
const PALM_DEPTH: f32 = 0.85;
/// The palm square's side, in spans.
const PALM_SIDE: f32 = 1.25;
/// A finger region's width, in spans.
const FINGER_WIDTH: f32 = 0.3;

/// Where a hand's key points lie. Its span is the distance between the first and last of `webs`.
#[derive(Clone, Copy, Debug)]
pub struct Pose {
    /// Between index and middle, middle and ring, and ring and little finger.
    pub webs: [Vec2; 3],
    /// Index to little finger.
    pub tips: [Vec2; 4],
    pub bases: [Vec2; 4],
    /// The thumb's tip and its web.
    pub thumb: Option<[Vec2; 2]>,
}

impl Pose {
    pub fn map(&self, place: impl Fn(Vec2) -> Vec2) -> Pose {
        Pose {
            webs: self.webs.map(&place),
            tips: self.tips.map(&place),
            bases: self.bases.map(&place),
            thumb: self.thumb.map(|thumb| thumb.map(&place)),
        }
    }

    fn across(&self) -> Vec2 {
        self.webs[2] - self.webs[0]
    }

    pub fn side(&self) -> Side {
        // A right palm with its fingers up shows its thumb on the viewer's right.
        if self.across().perp_dot(self.bases[1] - self.tips[1]) < 0.0 { Side::Right } else { Side::Left }
    }

    /// `across` turned a quarter toward the wrist.
    fn turned(&self, across: Vec2) -> Vec2 {
        if self.side() == Side::Left { across.perp() } else { -across.perp() }
    }

    pub fn palm(&self) -> Region {
        let (across, along) = (self.across(), self.turned(self.across()));
        let centre = self.webs[0].midpoint(self.webs[2]) + along * PALM_DEPTH;
        Region { centre, across: across * PALM_SIDE, along: along * PALM_SIDE }
    }

    pub fn finger(&self, finger: usize) -> Region {
        let along = self.bases[finger] - self.tips[finger];
        let across = -self.turned(along.normalize_or_zero()) * self.across().length() * FINGER_WIDTH;
        Region { centre: self.tips[finger].midpoint(self.bases[finger]), across, along }
    }
}
