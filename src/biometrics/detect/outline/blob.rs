//! Guesses at a palm whose fingers are closed or cut off, from the largest circle that fits in the skin.

use std::f32::consts::TAU;

use glam::Vec2;
use image::{GrayImage, Luma};
use imageproc::distance_transform::euclidean_squared_distance_transform;

use crate::biometrics::detect::Region;

// The numbers here were set by hand, with all the labelled pictures in view.

/// Pixels between the points that the circle is sought among.
const STEP: u32 = 4;
/// The smallest circle, in pixels of the downscaled picture. With no fingers to go by, only a near palm is believed.
const LEAST_RADIUS: f32 = 24.0;
/// A circle may be this much wider than its distance from the border, since the heel may be cut off.
const OVERHANG: f32 = 1.5;
const DIRECTIONS: usize = 16;
/// How far from the centre the fingers are looked for, in radii.
const TO_FINGERS: f32 = 1.6;
/// The palm square's side in radii.
const PALM_SIDE: f32 = 1.4;

pub(super) struct Blob {
    pub(super) centre: Vec2,
    radius: f32,
    /// Whether the skin goes on in each direction.
    limbs: [bool; DIRECTIONS],
}

impl Blob {
    /// The widest part of `plane` above `level`, if limbs leave it in some directions only.
    pub(super) fn of(plane: &GrayImage, level: u8) -> Option<Blob> {
        let (width, height) = (plane.width() / STEP, plane.height() / STEP);
        let outside =
            GrayImage::from_fn(width, height, |x, y| Luma([u8::from(plane[(x * STEP, y * STEP)][0] <= level)]));
        let distances = euclidean_squared_distance_transform(&outside);
        let circles = distances.enumerate_pixels().map(|(x, y, squared)| {
            let to_border = x.min(y).min(width - x).min(height - y) as f32;
            (
                Vec2::new(x as f32, y as f32) * STEP as f32,
                (squared[0] as f32).sqrt().min(to_border * OVERHANG) * STEP as f32,
            )
        });
        let (centre, radius) = circles.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let is_skin = |at: Vec2| {
            let at = at.as_uvec2();
            plane[(at.x.min(plane.width() - 1), at.y.min(plane.height() - 1))][0] > level
        };
        let limbs = std::array::from_fn(|index| is_skin(centre + direction(index) * radius * TO_FINGERS));
        let count = limbs.iter().filter(|&&limb| limb).count();
        (radius >= LEAST_RADIUS && count <= DIRECTIONS * 3 / 4).then_some(Blob { centre, radius, limbs })
    }

    pub(super) fn overlaps(&self, other: &Blob) -> bool {
        self.centre.distance(other.centre) + (self.radius - other.radius).abs() < self.radius / 4.0
    }

    /// A left and a right palm for each direction in which the fingers may lie.
    pub(super) fn palms(&self) -> impl Iterator<Item = Region> {
        (0..DIRECTIONS).filter(|&index| self.limbs[index]).flat_map(|index| {
            let along = -direction(index) * self.radius * PALM_SIDE;
            [along.perp(), -along.perp()].map(|across| Region { centre: self.centre, across, along })
        })
    }
}

fn direction(index: usize) -> Vec2 {
    Vec2::from_angle(TAU * index as f32 / DIRECTIONS as f32)
}
