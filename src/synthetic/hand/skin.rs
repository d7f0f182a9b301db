//! The colour and creases of a drawn hand, laid out as in [`super::anatomy`]. All amounts were chosen by eye.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2, vec3};

use super::anatomy::{Anatomy, Digit, PALM_BOUNDS, WRIST_Y_MM};
use super::field::{Field, ramp};
use super::jitter::Jitter;
use crate::crypto::draws::Draws;

/// The ends of the range of palms, in RGB. Palms are lighter than the rest of the skin.
const DARKEST: Vec3 = vec3(132.0, 88.0, 66.0);
const LIGHTEST: Vec3 = vec3(236.0, 188.0, 168.0);
/// A little finer than a pixel of a hand that fills a 640x480 frame.
const CELL_MM: f32 = 0.45;
/// Enough that any patch of a few millimetres has a direction of its own.
const FINE_CREASES: usize = 230;

/// The heart, head and life line, each as the four control points of a curve.
const PRINCIPAL_LINES: [[Vec2; 4]; 3] = [
    [vec2(43.0, -7.0), vec2(20.0, -8.0), vec2(0.0, -12.0), vec2(-18.0, -29.0)],
    [vec2(-42.0, -13.0), vec2(-20.0, -9.0), vec2(2.0, -1.0), vec2(26.0, 16.0)],
    [vec2(-42.0, -10.0), vec2(-12.0, -3.0), vec2(4.0, 28.0), vec2(-6.0, 61.0)],
];

/// Centre, radius and shade of the mounds and the hollow.
const MOUNDS: [(Vec2, f32, f32); 4] = [
    (vec2(-25.0, 36.0), 28.0, -0.07),
    (vec2(27.0, 34.0), 26.0, -0.05),
    (vec2(0.0, 6.0), 30.0, 0.07),
    (vec2(0.0, 84.0), 40.0, 0.08),
];

#[derive(Clone)]
pub(super) struct Skin {
    pub(super) colour: Vec3,
    /// How much darker than `colour` each point is, as a fraction.
    pub(super) palm: Field,
    /// The same for each digit, in its own frame.
    pub(super) digits: [Field; 5],
}

impl Skin {
    pub(super) fn of(seed: u64, anatomy: &Anatomy) -> Skin {
        let mut tone = Draws::named("drawn tone", seed / 2);
        let colour = DARKEST.lerp(LIGHTEST, tone.between(0.0, 1.0)) + vec3(0.0, tone.within(4.0), tone.within(7.0));
        let draws = &mut Draws::named("drawn creases", seed);
        let palm = palm(draws);
        let digits = std::array::from_fn(|n| {
            let joints: &[f32] = if n == 0 { &[0.42, 0.68] } else { &[0.1, 0.41, 0.69] };
            digit(&anatomy.digits[n], joints, draws)
        });
        Skin { colour, palm, digits }
    }
}

fn palm(draws: &mut Draws) -> Field {
    let bounds = [PALM_BOUNDS[0], vec2(PALM_BOUNDS[1].x, WRIST_Y_MM + 24.0)];
    let mut creases = Field::new(bounds, CELL_MM, |_| 0.0);
    for line in PRINCIPAL_LINES {
        let shift = draws.offset(7.0);
        let [start, first, second, end] = line.map(|point| point + shift);
        let curve = [start, first + draws.offset(5.0), second + draws.offset(7.0), end + draws.offset(7.0)];
        crease(&mut creases, curve, draws.between(1.2, 1.6), draws.between(0.24, 0.34));
    }
    for n in 0..FINE_CREASES {
        let centre = vec2(draws.within(42.0), draws.between(-36.0, 58.0));
        let (length, depth) = if n % 10 == 0 { (42.0, 0.2) } else { (20.0, 0.14) };
        let reach = Vec2::from_angle(draws.between(0.0, TAU)) * length * draws.between(0.2, 0.5);
        crease(&mut creases, bent(centre, reach, draws), draws.between(0.9, 1.4), depth * draws.between(0.45, 1.0));
    }
    for below in [0.0, 7.0] {
        crease(&mut creases, bent(vec2(0.0, WRIST_Y_MM + below), vec2(32.0, draws.within(2.0)), draws), 1.3, 0.17);
    }
    let relief = Field::new(bounds, 3.0, |point| {
        let mounds = MOUNDS.iter().map(|&(centre, radius, shade)| shade * ramp(point.distance(centre), radius, 0.0));
        mounds.sum::<f32>() + draws.within(0.018)
    });
    // The last row repeats along the forearm, so it must be even.
    Field::new(bounds, CELL_MM, |point| {
        let forearm = ramp(point.y, WRIST_Y_MM + 8.0, WRIST_Y_MM + 22.0);
        (creases.at(point) + relief.at(point)) * (1.0 - forearm) + 0.07 * forearm
    })
}

/// `joints` are fractions of the digit's length.
fn digit(digit: &Digit, joints: &[f32], draws: &mut Draws) -> Field {
    let mut creases = Field::new(digit.bounds(), CELL_MM, |_| 0.0);
    let mut across = |along: f32, length: f32, depth: f32, draws: &mut Draws| {
        let centre = vec2(draws.within(digit.radii[0] * (1.0 - length).max(0.0)), -along);
        let reach = vec2(digit.radii[0] * length, draws.within(1.0));
        crease(&mut creases, bent(centre, reach, draws), draws.between(0.9, 1.3), depth);
    };
    for joint in joints {
        let along = digit.length * joint + draws.within(2.5);
        across(along, 1.3, draws.between(0.22, 0.32), draws);
        across(along + draws.between(1.5, 4.0), 1.1, draws.between(0.08, 0.24), draws);
    }
    for _ in 0..12 {
        across(digit.length * draws.between(0.12, 0.85), draws.between(0.5, 1.0), draws.between(0.04, 0.12), draws);
    }
    let mottle = Field::new(digit.bounds(), 3.0, |_| draws.within(0.018));
    Field::new(digit.bounds(), CELL_MM, |point| {
        creases.at(point) + mottle.at(point) + 0.07 * ramp(-point.y / digit.length, 0.65, 1.0)
    })
}

/// A slightly bent curve from `centre - reach` to `centre + reach`.
fn bent(centre: Vec2, reach: Vec2, draws: &mut Draws) -> [Vec2; 4] {
    let mut aside = || reach.perp() * draws.within(0.22);
    [centre - reach, centre - reach / 3.0 + aside(), centre + reach / 3.0 + aside(), centre + reach]
}

/// Darkens a cubic Bézier curve that fades out at both ends.
fn crease(field: &mut Field, [a, b, c, d]: [Vec2; 4], radius: f32, depth: f32) {
    let steps = ((a.distance(b) + b.distance(c) + c.distance(d)) / CELL_MM) as usize;
    for step in 0..steps {
        let t = step as f32 / steps as f32;
        let middle = b.lerp(c, t);
        let point = a.lerp(b, t).lerp(middle, t).lerp(middle.lerp(c.lerp(d, t), t), t);
        let depth = depth * ramp(t.min(1.0 - t), -0.05, 0.2);
        field.paint(point, radius, |offset, shade| {
            shade.max(depth * (1.0 - offset.length_squared() / (radius * radius)).max(0.0).powi(2))
        });
    }
}
