//! The ridge pattern with lighting and pressure taken out, and the way it flows.

use std::f32::consts::PI;
use std::iter::repeat_n;

use image::GrayImage;

use super::blur;
use crate::imaging::Border::{Replicate, Zero};
use crate::imaging::Plane;

/// Pixels between the cells of every map but the pattern itself: still three cells to the finest ridge.
pub(super) const CELL_PX: usize = 2;
/// The square in which the local level of brightness is taken: more than one ridge and valley.
const LEVEL_SIDE_PX: usize = 13;
/// Blurs between which ridges lie, in pixels.
const BAND_SIGMAS_PX: (f32, f32) = (0.8, 4.0);
const CONTRAST_SIGMA_CELLS: f32 = 3.0;
/// Contrast, as a share of the print's clearest parts, below which noise is no longer amplified.
const CONTRAST_FLOOR: f32 = 0.03;
/// The near blur follows tight curves; the far one, at half the weight, bridges creases.
const FLOW_SIGMAS_CELLS: (f32, f32) = (3.5, 8.0);
const STEADY_SIGMA_CELLS: f32 = 6.0;

pub(super) struct Ridges {
    /// By pixel, with a local standard deviation near 1.
    pub(super) pattern: Plane,
    /// By cell, as a share of the print's clearest parts.
    pub(super) contrast: Plane,
    /// By cell, the direction across the ridges: 0 to pi, clockwise on the screen.
    pub(super) across: Plane,
    /// By cell, how well that direction agrees with those nearby, from 0 to 1.
    pub(super) steadiness: Plane,
}

impl Ridges {
    pub(super) fn of(picture: &GrayImage) -> Ridges {
        let band = band_pass(picture);
        let (width, height) = (band.width().div_ceil(CELL_PX), band.height().div_ceil(CELL_PX));
        let power = Plane::from_fn(width, height, |x, y| band.at(x * CELL_PX, y * CELL_PX).powi(2));
        let strength = power.blurred(&blur(CONTRAST_SIGMA_CELLS), Replicate).map(f32::sqrt);
        // At least one grey level, so that a blank picture has no clear parts.
        let clearest = top_twentieth(&strength).max(1.0);
        let gain = strength.map(|strength| 1.0 / (strength + CONTRAST_FLOOR * clearest));
        let pattern =
            Plane::from_fn(band.width(), band.height(), |x, y| band.at(x, y) * gain.at(x / CELL_PX, y / CELL_PX));
        let [cos, sin] = flow(&pattern, width, height);
        let length = |cos: &Plane, sin: &Plane| cos.zip(sin, |cos, sin| (cos * cos + sin * sin).sqrt());
        let lengths = length(&cos, &sin);
        let mean = |part: &Plane| {
            part.zip(&lengths, |part, length| part / (length + 1e-9)).blurred(&blur(STEADY_SIGMA_CELLS), Replicate)
        };
        Ridges {
            pattern,
            contrast: strength.map(|strength| strength / clearest),
            across: sin.zip(&cos, |sin, cos| (PI + libm::atan2f(-sin, -cos)) / 2.0),
            steadiness: length(&mean(&cos), &mean(&sin)),
        }
    }
}

fn band_pass(picture: &GrayImage) -> Plane {
    let fine = without_steps(picture).blurred(&blur(BAND_SIGMAS_PX.0), Replicate);
    fine.zip(&fine.blurred(&blur(BAND_SIGMAS_PX.1), Replicate), |fine, coarse| fine - coarse)
}

/// Takes off the mean of the picture's opening and closing. Both keep a step, such as the edge of the sensor, which a
/// band-pass filter alone would turn into a ridge.
fn without_steps(picture: &GrayImage) -> Plane {
    let (width, height, border) = (picture.width() as usize, picture.height() as usize, LEVEL_SIDE_PX - 1);
    let stride = width + 2 * border;
    let mut padded = Vec::with_capacity(stride * (height + 2 * border));
    for y in 0..height + 2 * border {
        let row = &picture.as_raw()[y.saturating_sub(border).min(height - 1) * width..][..width];
        padded.extend(repeat_n(row[0], border).chain(row.iter().copied()).chain(repeat_n(row[width - 1], border)));
    }
    let opened = extremes(&extremes(&padded, stride, u8::min), stride, u8::max);
    let closed = extremes(&extremes(&padded, stride, u8::max), stride, u8::min);
    Plane::from_fn(width, height, |x, y| {
        let level = f32::from(opened[y * stride + x]).midpoint(closed[y * stride + x].into());
        f32::from(picture.as_raw()[y * width + x]) - level
    })
}

/// The extreme of the square whose top left corner is each pixel. Two in a row use up the border exactly.
fn extremes(pixels: &[u8], stride: usize, pick: impl Fn(u8, u8) -> u8) -> Vec<u8> {
    let along = |pixels: &[u8], step: usize| {
        let mut extremes = pixels.to_vec();
        for shift in 1..LEVEL_SIDE_PX {
            extremes.iter_mut().zip(&pixels[shift * step..]).for_each(|(best, &next)| *best = pick(*best, next));
        }
        extremes
    };
    along(&along(pixels, 1), stride)
}

fn top_twentieth(plane: &Plane) -> f32 {
    *plane.values().to_vec().select_nth_unstable_by(plane.values().len() * 19 / 20, f32::total_cmp).1
}

/// Averages gradients at twice their angle, so that the two flanks of a ridge agree.
fn flow(pattern: &Plane, width: usize, height: usize) -> [Plane; 2] {
    let padded = pattern.padded(1, Zero);
    let scharr = |slope: [f32; 3]| 3.0 * (slope[0] + slope[2]) + 10.0 * slope[1];
    let near = |x: usize, y: usize, right: usize, down: usize| {
        padded.window(x * CELL_PX, y * CELL_PX)[down * padded.stride() + right]
    };
    let dx = Plane::from_fn(width, height, |x, y| scharr([0, 1, 2].map(|row| near(x, y, 2, row) - near(x, y, 0, row))));
    let dy = Plane::from_fn(width, height, |x, y| scharr([0, 1, 2].map(|col| near(x, y, col, 2) - near(x, y, col, 0))));
    [dx.zip(&dy, |dx, dy| dx * dx - dy * dy), dx.zip(&dy, |dx, dy| 2.0 * dx * dy)].map(|part| {
        part.blurred(&blur(FLOW_SIGMAS_CELLS.0), Replicate)
            .zip(&part.blurred(&blur(FLOW_SIGMAS_CELLS.1), Replicate), |near, far| near + 0.5 * far)
    })
}
