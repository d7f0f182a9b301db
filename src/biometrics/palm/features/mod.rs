//! Regions of a hand as feature vectors. Knows nothing of keys.
//!
//! Everything here shapes stored templates. A change to how a vector is made needs a new record format.

mod fingers;
mod lines;
mod patch;
mod vector;
mod warp;
pub(crate) mod whitening;

use glam::Vec2;

pub(super) use fingers::{CreaseVector, Creases, FINGER_VALUES};
pub(crate) use lines::{CHANNELS, Lines};
pub(crate) use patch::Patch;
pub(super) use patch::SIDE as PLANE_SIDE;
pub(super) use vector::FEATURE_SCALE;
use vector::PalmMap;
pub(crate) use vector::{FEATURE_VALUES, FeatureVector, NEIGHBOURS, grid_points};
pub(crate) use warp::WARP_TERMS;
pub use warp::Warp;
pub(super) use warp::{FLAT_TERMS, TRIED_WARPS};

use crate::biometrics::detect::{Geometry, Hand, Region};
use crate::imaging::Picture;
use whitening::Whitening;

// The faintest real palms that are still recognised have a contrast of 0.025, and the least usual a likeness of 0.13.
const FAINT_CONTRAST: f32 = 0.018;
const LEAST_LIKENESS: f32 = 0.11;

/// The plain features of one picture. They live in memory only.
#[derive(Clone)]
pub struct Sample {
    pub palm: PalmMap,
    /// Index, middle, ring and little finger.
    pub fingers: [Option<Creases>; 4],
    pub geometry: Option<Geometry>,
    pub texture: Texture,
}

/// How much there is to see in a palm.
#[derive(Clone, Copy, Debug)]
pub struct Texture {
    /// The typical strength of its lines, in log brightness.
    pub contrast: f32,
    /// The share of its lines that run where palms have them.
    pub likeness: f32,
}

impl Texture {
    /// Too little to be recognised by later.
    pub(super) fn is_faint(&self) -> bool {
        self.contrast < FAINT_CONTRAST
    }

    pub(super) fn is_like_a_palm(&self) -> bool {
        self.likeness > LEAST_LIKENESS
    }
}

impl Sample {
    pub fn of_hand(picture: &Picture, hand: &Hand) -> Sample {
        Sample {
            fingers: hand.fingers.map(|finger| Creases::cut(picture, &finger?)),
            geometry: hand.geometry.clone(),
            ..Sample::of_palm(picture, &as_seen(&hand.palm))
        }
    }

    /// For a picture that is a palm square already, fingers up.
    pub fn of_crop(picture: &Picture) -> Sample {
        Sample::of_palm(picture, &whole(picture))
    }

    fn of_palm(picture: &Picture, palm: &Region) -> Sample {
        let patch = Patch::cut(picture, palm);
        let Lines { mut channels, contrast, gain } = Lines::of(&patch);
        let likeness = Whitening::shipped().remove_shared(&mut channels);
        let palm = PalmMap::new(&Whitening::shipped().apply(&channels, &patch.seen), gain);
        Sample { palm, fingers: Default::default(), geometry: None, texture: Texture { contrast, likeness } }
    }
}

/// The square without mirroring. A person's two palms are alike in a mirror, and unlike as they are; and a finder
/// that mistakes the side then costs nothing.
pub(super) fn as_seen(palm: &Region) -> Region {
    Region { across: palm.across * palm.across.perp_dot(palm.along).signum(), ..*palm }
}

/// The region that is all of a picture.
pub(crate) fn whole(picture: &Picture) -> Region {
    let size = Vec2::new(picture.width() as f32, picture.height() as f32);
    Region { centre: size / 2.0, across: size * Vec2::X, along: size * Vec2::Y }
}
