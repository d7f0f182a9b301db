//! The shape of a drawn hand, in millimetres.
//!
//! It is laid out as a left palm with the fingers up: the origin is the palm's centre, x runs from the thumb to the
//! little finger and y toward the wrist. The measures are those of a typical adult, adjusted by eye.

use glam::{Vec2, vec2};

use super::field::Field;
use super::jitter::Jitter;
use crate::crypto::draws::Draws;

/// From the wrist to the middle fingertip.
pub(super) const HAND_LENGTH_MM: f32 = 185.0;
pub(super) const WRIST_Y_MM: f32 = 66.0;
/// Everything but the digits, down to where the forearm runs straight.
pub(super) const PALM_BOUNDS: [Vec2; 2] = [vec2(-68.0, -56.0), vec2(58.0, 130.0)];

/// Palm and forearm, clockwise from the index finger's base. The corners are rounded off.
const PALM_CORNERS: [Vec2; 19] = [
    vec2(-39.0, -36.0),
    vec2(-20.0, -40.0),
    vec2(1.0, -41.5),
    vec2(22.0, -35.0),
    vec2(39.0, -27.0),
    vec2(42.0, -5.0),
    vec2(44.0, 25.0),
    vec2(39.0, 52.0),
    vec2(29.0, 68.0),
    vec2(30.0, 95.0),
    vec2(34.0, 135.0),
    vec2(34.0, 260.0),
    vec2(-34.0, 260.0),
    vec2(-34.0, 135.0),
    vec2(-30.0, 95.0),
    vec2(-28.0, 70.0),
    vec2(-46.0, 48.0),
    vec2(-46.0, 14.0),
    vec2(-40.5, -10.0),
];

/// Thumb to little finger.
const TYPICAL_DIGITS: [Digit; 5] = [
    Digit { root: vec2(-27.0, 41.0), length: 89.0, radii: [18.0, 9.6], lean: [-0.55, -1.0], web: 11.0 },
    Digit { root: vec2(-29.5, -31.0), length: 77.0, radii: [9.8, 8.0], lean: [0.045, -0.27], web: 3.0 },
    Digit { root: vec2(-8.5, -35.0), length: 85.0, radii: [9.6, 8.2], lean: [0.0, -0.04], web: 3.0 },
    Digit { root: vec2(12.0, -32.0), length: 79.0, radii: [9.2, 7.8], lean: [-0.045, 0.19], web: 3.0 },
    Digit { root: vec2(31.0, -22.5), length: 65.0, radii: [8.6, 7.1], lean: [-0.07, 0.5], web: 3.0 },
];

/// A finger or the thumb. In its own frame the root is the origin and the tip lies at `(0, -length)`.
#[derive(Clone, Copy)]
pub(super) struct Digit {
    /// The point that it turns about.
    pub(super) root: Vec2,
    pub(super) length: f32,
    /// Half its width, at the root and near the tip.
    pub(super) radii: [f32; 2],
    /// Radians clockwise from straight up, closed and fully spread.
    pub(super) lean: [f32; 2],
    /// How far the skin that joins it to the palm reaches.
    pub(super) web: f32,
}

impl Digit {
    /// The distance from its edge, negative inside.
    #[inline]
    pub(super) fn edge_distance(&self, point: Vec2) -> f32 {
        let shaft = self.length - self.radii[1];
        let along = (-point.y / shaft).clamp(0.0, 1.0);
        vec2(point.x, point.y + along * shaft).length() - (self.radii[0] + (self.radii[1] - self.radii[0]) * along)
    }

    /// A box round it and its web, in its own frame.
    pub(super) fn bounds(&self) -> [Vec2; 2] {
        let reach = self.radii[0] + self.web;
        [vec2(-reach, -self.length - 2.0), vec2(reach, reach)]
    }
}

#[derive(Clone)]
pub(super) struct Anatomy {
    /// The distance from the edge of palm and forearm, negative inside.
    pub(super) palm: Field,
    pub(super) digits: [Digit; 5],
}

impl Anatomy {
    pub(super) fn of(person: u64) -> Anatomy {
        let mut draws = Draws::named("drawn shape", person);
        let build = vec2(draws.between(0.94, 1.07), draws.between(0.95, 1.05));
        let (long, thick) = (draws.between(0.93, 1.06), draws.between(0.92, 1.02) * build.x);
        let digits = TYPICAL_DIGITS.map(|digit| Digit {
            root: digit.root * build + draws.offset(0.4),
            length: digit.length * long * draws.between(0.96, 1.04),
            radii: [digit.radii[0] * draws.between(0.96, 1.03), digit.radii[1] * draws.between(0.92, 1.1)]
                .map(|radius| radius * thick),
            lean: [digit.lean[0], digit.lean[1] + draws.within(0.025)],
            web: digit.web,
        });
        let corners = PALM_CORNERS.map(|corner| corner * build + draws.offset(1.2));
        let edge = rounded(&rounded(&corners));
        Anatomy { palm: Field::new(PALM_BOUNDS, 2.0, |point| polygon_distance(&edge, point)), digits }
    }
}

fn sides(corners: &[Vec2]) -> impl Iterator<Item = (Vec2, Vec2)> {
    corners.iter().copied().zip(corners.iter().copied().cycle().skip(1))
}

/// One round of Chaikin's corner cutting.
fn rounded(corners: &[Vec2]) -> Vec<Vec2> {
    sides(corners).flat_map(|(from, to)| [from.lerp(to, 0.25), from.lerp(to, 0.75)]).collect()
}

fn polygon_distance(corners: &[Vec2], point: Vec2) -> f32 {
    let (mut nearest, mut inside) = (f32::MAX, false);
    for (from, to) in sides(corners) {
        let (side, offset) = (to - from, point - from);
        let along = (offset.dot(side) / side.length_squared()).clamp(0.0, 1.0);
        nearest = nearest.min(offset.distance_squared(side * along));
        inside ^= (from.y > point.y) != (to.y > point.y) && side.perp_dot(offset) * side.y > 0.0;
    }
    if inside { -nearest.sqrt() } else { nearest.sqrt() }
}
