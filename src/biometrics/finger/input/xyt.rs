//! NBIS `.xyt` lists, as `mindtct` writes them by default: a line of x, y, degrees and perhaps quality a minutia.
//!
//! The origin is at the bottom left, and angles point the opposite way to those of ISO.

use std::f32::consts::PI;

use anyhow::{Result, bail, ensure};
use glam::Vec2;

use crate::biometrics::finger::print::{Minutia, Print, STANDARD_DPI, wrap};

// The numbers here were set by hand, unless a standard is named.

/// The largest coordinate that the standards can hold.
const MAX_COORDINATE: f32 = 16_383.0;
/// So many minutiae of a real finger never all point into one half of the circle.
const ENOUGH_TO_SEE_A_TURN: usize = 25;

pub(super) fn parse(text: &str, dpi: u32) -> Result<Print> {
    let scale = STANDARD_DPI as f32 / dpi as f32;
    let (mut minutiae, mut half_turn_only) = (Vec::new(), true);
    for (line, number) in text.lines().zip(1..) {
        for row in line.split('#').next().unwrap_or_default().split('\r') {
            let fields =
                row.split(|c: char| c.is_whitespace() || ",;|\"".contains(c)).filter(|field| !field.is_empty());
            let values: Vec<Option<f32>> = fields.map(|field| field.parse().ok()).collect();
            let (x, y, degrees, quality) = match values[..] {
                [] => continue,
                // A title or the names of the columns.
                [None, ..] if minutiae.is_empty() => continue,
                [Some(x), Some(y), Some(degrees)] => (x, y, degrees, 0.0),
                [Some(x), Some(y), Some(degrees), Some(quality)] => (x, y, degrees, quality),
                _ => bail!("line {number} is not a minutia of an .xyt list: x, y, angle and perhaps quality"),
            };
            ensure!(
                x.abs() <= MAX_COORDINATE && y.abs() <= MAX_COORDINATE,
                "line {number} has a position out of range"
            );
            ensure!(degrees.abs() <= 360.0, "line {number} has an angle of more than 360 degrees");
            ensure!((0.0..=255.0).contains(&quality), "line {number} has a quality out of range");
            half_turn_only &= (0.0..180.0).contains(&degrees);
            minutiae.push(Minutia { at: Vec2::new(x, -y) * scale, angle: wrap(degrees.to_radians() + PI), quality });
        }
    }
    ensure!(!minutiae.is_empty(), "it is not a picture, an ISO or ANSI minutiae record, or an .xyt list");
    ensure!(
        !half_turn_only || minutiae.len() < ENOUGH_TO_SEE_A_TURN,
        "its angles are all below 180, as `mindtct -m1` writes them; save the list without -m1, in degrees"
    );
    Ok(Print::rated_elsewhere(minutiae))
}
