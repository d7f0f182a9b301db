//! Turns a drawn hand and a pose into a picture.

use std::ops::Range;

use glam::{Affine2, UVec2, Vec2, Vec3, uvec2, vec2, vec3};
use image::Rgb;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use super::DrawnHand;
use super::anatomy::{PALM_BOUNDS, WRIST_Y_MM};
use super::field::ramp;
use super::pose::Pose;
use super::scenery;
use crate::biometrics::detect::Side;
use crate::imaging::Picture;

// The numbers here were chosen by eye.

/// Shade takes least from red, which makes creases and fingertips pink.
const SHADE_TINT: Vec3 = vec3(0.8, 1.1, 1.1);
/// How far in from its edge the hand curves away from the light, and how much darker the edge is.
const CURVE_MM: f32 = 8.0;
const EDGE_SHADE: f32 = 0.24;
const SLEEVE: Vec3 = vec3(58.0, 82.0, 128.0);
const CUFF_Y_MM: f32 = WRIST_Y_MM + 14.0;
const SLEEVE_SLACK_MM: f32 = 6.0;
const GOLD: Vec3 = vec3(226.0, 196.0, 110.0);
const RING_FINGER: usize = 3;
/// Where a ring sits, from the finger's root.
const RING_MM: Range<f32> = 15.0..20.0;
/// Long enough to leave any picture in which the hand can be seen.
const ARM_MM: f32 = 2000.0;

/// What the hand puts at one pixel.
#[derive(Clone, Copy)]
struct Spot {
    /// Millimetres outside the palm's edge.
    palm: f32,
    /// Millimetres outside the whole hand's edge.
    edge: f32,
    shade: f32,
    wearing: Option<Worn>,
}

#[derive(Clone, Copy)]
enum Worn {
    Sleeve,
    Ring,
}

const FAR: Spot = Spot { palm: 99.0, edge: 99.0, shade: 0.0, wearing: None };

pub(super) fn photograph(hand: Option<&DrawnHand>, pose: &Pose) -> Picture {
    let mut picture = scenery::backdrop(pose);
    if let Some(hand) = hand {
        paint(hand, pose, &mut picture);
    }
    if pose.blur > 0.0 {
        picture = image::imageops::fast_blur(&picture, pose.blur);
    }
    expose(&mut picture, pose);
    picture
}

fn paint(hand: &DrawnHand, pose: &Pose, picture: &mut Picture) {
    let scale = pose.pixels_per_mm();
    let mirror = if hand.side() == Side::Right { -1.0 } else { 1.0 };
    let placed = Affine2::from_scale_angle_translation(vec2(mirror, 1.0) * scale, pose.turn, pose.palm_centre());
    let arm = Patch::new([PALM_BOUNDS[0], vec2(PALM_BOUNDS[1].x, ARM_MM)], placed);
    let digits = hand.anatomy.digits.map(|digit| {
        let lean = digit.lean[0] + (digit.lean[1] - digit.lean[0]) * pose.spread;
        Patch::new(digit.bounds(), placed * Affine2::from_angle_translation(lean, digit.root))
    });
    let mut spots = vec![FAR; pose.size.x as usize];
    for (y, row) in picture.rows_mut().enumerate() {
        spots.fill(FAR);
        for (spot, point) in arm.crossing(y, &mut spots) {
            *spot = palm_spot(hand, pose, point);
        }
        for (n, digit) in digits.iter().enumerate() {
            for (spot, point) in digit.crossing(y, &mut spots) {
                add_digit(spot, hand, n, pose, point);
            }
        }
        for (pixel, spot) in row.zip(&spots).filter(|(_, spot)| spot.edge * scale < 0.75) {
            let behind = Vec3::from(pixel.0.map(f32::from));
            let colour = behind.lerp(colour_of(spot, hand), ramp(spot.edge * scale, 0.75, -0.75));
            *pixel = Rgb(colour.to_array().map(|level| level as u8));
        }
    }
}

fn palm_spot(hand: &DrawnHand, pose: &Pose, point: Vec2) -> Spot {
    let palm = hand.anatomy.palm.at(point);
    if pose.sleeve && point.y > CUFF_Y_MM {
        Spot { palm, edge: palm - SLEEVE_SLACK_MM, shade: 0.0, wearing: Some(Worn::Sleeve) }
    } else {
        Spot { palm, edge: palm, shade: if palm < 2.0 { hand.skin.palm.at(point) } else { 0.0 }, wearing: None }
    }
}

fn add_digit(spot: &mut Spot, hand: &DrawnHand, n: usize, pose: &Pose, point: Vec2) {
    let digit = &hand.anatomy.digits[n];
    let distance = digit.edge_distance(point);
    // A smooth minimum: the web fills the corner between digit and palm, and deep inside it hides the seam.
    let reach = digit.web + (-2.0 * distance.max(spot.palm)).clamp(0.0, CURVE_MM);
    let edge = distance.min(spot.palm) - (reach - (distance - spot.palm).abs()).max(0.0).powi(2) / (4.0 * reach);
    if edge < spot.edge {
        spot.edge = edge;
        if edge < 2.0 {
            spot.shade += (hand.skin.digits[n].at(point) - spot.shade) * ramp(spot.palm, -4.0, 0.0);
        }
        if pose.ring && n == RING_FINGER && RING_MM.contains(&-point.y) {
            spot.wearing = Some(Worn::Ring);
        }
    }
}

fn colour_of(spot: &Spot, hand: &DrawnHand) -> Vec3 {
    let colour = match spot.wearing {
        None => hand.skin.colour * (1.0 - SHADE_TINT * spot.shade),
        Some(Worn::Sleeve) => SLEEVE,
        Some(Worn::Ring) => GOLD,
    };
    colour * (1.0 - EDGE_SHADE * (1.0 + spot.edge / CURVE_MM).clamp(0.0, 1.0).powi(2))
}

/// Applies the light and the sensor's noise, in fixed point so that the loop vectorises.
fn expose(picture: &mut Picture, pose: &Pose) {
    const ONE: f32 = 1024.0;
    /// The standard deviation of a uniform byte.
    const BYTE_SPREAD: f32 = 73.9;
    let UVec2 { x: width, y: height } = pose.size;
    let gain = |slant: f32, at: u32, of: u32| pose.light * slant * (at as f32 / of as f32 - 0.5) * ONE;
    let across: Vec<i16> = (0..width * 3).map(|at| gain(pose.slant.x, at / 3, width) as i16).collect();
    let noise = (pose.noise / BYTE_SPREAD * ONE) as i16;
    let mut sensor = Xoshiro256PlusPlus::seed_from_u64(pose.grain);
    let mut grains = vec![0; across.len()];
    for (y, row) in (0..).zip(picture.chunks_exact_mut(across.len())) {
        let down = (pose.light * ONE + gain(pose.slant.y, y, height)) as i16;
        sensor.fill_bytes(&mut grains);
        for ((level, &across), &grain) in row.iter_mut().zip(&across).zip(&grains) {
            let lit = i32::from(*level) * i32::from(down.saturating_add(across));
            *level = ((lit + i32::from(grain as i8) * i32::from(noise) + 512) >> 10).clamp(0, 255) as u8;
        }
    }
}

/// A box in the frame of one part of the hand, as it lies in the picture.
struct Patch {
    bounds: [Vec2; 2],
    from_pixels: Affine2,
}

impl Patch {
    fn new(bounds: [Vec2; 2], to_pixels: Affine2) -> Patch {
        Patch { bounds, from_pixels: to_pixels.inverse() }
    }

    /// The spots of row `y` that lie in the box, each with its place in the part's frame.
    fn crossing<'a>(&self, y: usize, row: &'a mut [Spot]) -> impl Iterator<Item = (&'a mut Spot, Vec2)> {
        let start = self.from_pixels.transform_point2(uvec2(0, y as u32).as_vec2() + 0.5);
        let step = self.from_pixels.matrix2.x_axis;
        let [low, high] = self.bounds.map(|corner| (corner - start) / step);
        let last = (low.max(high).min_element().ceil() as usize).min(row.len());
        let first = (low.min(high).max_element().ceil() as usize).min(last);
        row[first..last].iter_mut().zip(first as u32..).map(move |(spot, x)| (spot, start + step * x as f32))
    }
}
