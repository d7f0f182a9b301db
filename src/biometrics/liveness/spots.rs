//! Where on a hand the patches lie. The same place in the list is the same place on the hand in every frame.

use glam::Vec2;

use crate::biometrics::detect::{Hand, Region};

// The numbers here were set by hand, from the usual proportions of a hand. A finger is about 0.3 palm sides wide.

/// A square patch's side, in palm sides: wide enough for both edges of a finger.
const SIDE: f32 = 0.38;
/// The width of a patch on a finger's edge, narrow enough to leave the other edge out.
const EDGE_WIDTH: f32 = 0.21;
/// Across and along the palm square.
const ON_PALM: [f32; 3] = [-0.33, 0.0, 0.33];
/// Along a finger's region.
const ON_TIP: f32 = -0.45;
const ON_EDGES: [f32; 3] = [-0.25, 0.0, 0.25];
/// Along the thumb, in palm sides from its tip.
const ON_THUMB: [f32; 2] = [0.1, 0.35];

/// The list begins with this many spots on the palm.
pub(super) const PALM_SPOTS: usize = ON_PALM.len() * ON_PALM.len();

#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub(super) region: Region,
    /// Out of the finger, along the region's `across` and `along`; zero where there is no edge.
    pub(super) outward: Vec2,
}

/// In frame pixels; `None` on a finger that was not located.
pub(super) fn of(hand: &Hand) -> Vec<Option<Spot>> {
    let palm = hand.palm;
    let spot = |centre, toward_wrist, width: f32, outward| {
        let turn = Vec2::from_angle(palm.along.angle_to(toward_wrist));
        let (across, along) = (turn.rotate(palm.across) * width, turn.rotate(palm.along) * SIDE);
        Spot { region: Region { centre, across, along }, outward }
    };
    let mut spots = Vec::new();
    for along in ON_PALM {
        spots.extend(ON_PALM.map(|across| Some(spot(palm.at(across, along), palm.along, SIDE, Vec2::ZERO))));
    }
    for finger in hand.fingers {
        // The tip's patch holds three edges, of which the sides cancel.
        spots.push(finger.map(|finger| spot(finger.at(0.0, ON_TIP), finger.along, SIDE, Vec2::NEG_Y / 2.0)));
        for outward in [Vec2::NEG_X, Vec2::X] {
            let on_edge = |along| finger.map(|f| spot(f.at(outward.x / 2.0, along), f.along, EDGE_WIDTH, outward));
            spots.extend(ON_EDGES.map(on_edge));
        }
    }
    spots.extend(ON_THUMB.map(|along| {
        let tip = hand.tips[0]?;
        let axis = (palm.at(-0.5, 0.5) - tip).try_normalize()?;
        Some(spot(tip + axis * along * palm.along.length(), axis, SIDE, Vec2::ZERO))
    }));
    spots
}
