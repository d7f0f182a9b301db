//! Finds minutiae in a picture.
//!
//! Ridges are a wave, and a minutia adds one period to it, so the wave's phase goes once round in a small loop about
//! each minutia and nowhere else. That needs no thresholding or thinning, and puts an ending and a fork in the same
//! place, which matters because pressure turns one into the other.
//!
//! The constants here and in the submodules were set by looking at results on set B of FVC2002 and FVC2004.

mod ridges;
mod wave;

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::Vec2;
use image::GrayImage;

use super::print::{Minutia, Print, direction, wrap};
use crate::imaging::Border::{Replicate, Zero};
use crate::imaging::{Blur, Plane};
use ridges::{CELL_PX, Ridges};
use wave::{Wave, turn};

/// What counts as finger: contrast as a share of the clearest parts, and amplitude where clean ridges reach 0.6.
const LEAST_CONTRAST: f32 = 0.07;
const LEAST_AMPLITUDE: f32 = 0.2;
const FINGER_SIGMA_CELLS: f32 = 6.0;
/// Mean steadiness of the flow. The worst print measured had 0.81, photographs about 0.7 and noise 0.5.
const LEAST_STEADY: f32 = 0.76;
/// The share of a minutia's surroundings that must be finger, since every ridge ends at the finger's edge.
const LEAST_INSIDE: f32 = 0.75;
const SURROUNDINGS_SIGMA_CELLS: f32 = 4.0;
/// The amplitudes round a minutia at which its quality is lowest and highest.
const QUALITY_AMPLITUDES: (f32, f32) = (0.12, 0.4);
const LEAST_QUALITY: f32 = 0.05;
/// Opposite minutiae closer than this are a break or a bridge, which the next impression will not have.
const PAIR_PX: f32 = 9.0;

/// The minutiae of a picture at the standard resolution. One that shows no ridges has none.
pub(super) fn minutiae(picture: &GrayImage) -> Print {
    let ridges = Ridges::of(picture);
    let wave = Wave::of(&ridges, LEAST_CONTRAST / 2.0);
    let amplitude = wave.amplitude();
    let finger = finger(&ridges, &amplitude);
    let area: f32 = finger.values().iter().sum();
    if finger.zip(&ridges.steadiness, |on, steadiness| on * steadiness).values().iter().sum::<f32>()
        < LEAST_STEADY * area
    {
        return Print::new(Vec::new());
    }
    let inside = finger.blurred(&blur(SURROUNDINGS_SIGMA_CELLS), Zero);
    let clarity = amplitude.blurred(&blur(SURROUNDINGS_SIGMA_CELLS), Replicate);
    let cells = (1..wave.height).flat_map(|y| (1..wave.width).map(move |x| (x - 1, y - 1)));
    let found = cells.filter(|&(x, y)| inside.at(x, y) > LEAST_INSIDE).filter_map(|(x, y)| {
        let (low, high) = QUALITY_AMPLITUDES;
        Some(Minutia {
            angle: spiral(&ridges, &wave, x, y)?,
            at: (Vec2::new(x as f32, y as f32) + 0.5) * CELL_PX as f32,
            quality: ((clarity.at(x, y) - low) / (high - low)).clamp(LEAST_QUALITY, 1.0),
        })
    });
    Print::new(without_pairs(&found.collect::<Vec<_>>()))
}

/// Every blur of the extractor is a Gaussian that reaches three times its `sigma`.
fn blur(sigma: f32) -> Blur {
    Blur::gaussian(sigma, 3.0)
}

/// 1 on the finger and 0 off it, with small holes and islands closed.
fn finger(ridges: &Ridges, amplitude: &Plane) -> Plane {
    let ridged =
        amplitude.blurred(&blur(FINGER_SIGMA_CELLS), Replicate).zip(&ridges.contrast, |amplitude, contrast| {
            f32::from(amplitude > LEAST_AMPLITUDE && contrast > LEAST_CONTRAST)
        });
    ridged.blurred(&blur(FINGER_SIGMA_CELLS), Zero).map(|share| f32::from(share > 0.5))
}

/// The minutia's angle, if the phase goes round in the square of four cells that starts here.
fn spiral(ridges: &Ridges, wave: &Wave, x: usize, y: usize) -> Option<f32> {
    let corners = [wave.at(x, y), wave.at(x + 1, y), wave.at(x + 1, y + 1), wave.at(x, y + 1)];
    let across = corners[0].across;
    let values = corners.map(|corner| corner.facing(across));
    let changes_sign = |part: usize| values.iter().any(|value| (value[part] < 0.0) != (values[0][part] < 0.0));
    // At the very centre of a core or delta the ridges have no direction.
    if !(changes_sign(0) && changes_sign(1)) || corners.iter().any(|corner| corner.across.dot(across).abs() < 0.5) {
        return None;
    }
    let turns = ((0..4).map(|side| turn(values[side], values[(side + 1) % 4])).sum::<f32>() / TAU).round();
    // The filter's direction is rounded, and near pi it is rounded to 0, which is the opposite way.
    let exact = ridges.across.at(x, y);
    let side = if direction(exact).dot(across) < 0.0 { -turns } else { turns };
    (turns != 0.0).then(|| wrap(side * FRAC_PI_2 - exact))
}

/// Drops close opposite pairs, the closest first. `found` runs from the top of the picture down.
fn without_pairs(found: &[Minutia]) -> Vec<Minutia> {
    let mut pairs = Vec::new();
    for (first, a) in found.iter().enumerate() {
        for (second, b) in found.iter().enumerate().skip(first + 1).take_while(|(_, b)| b.at.y - a.at.y < PAIR_PX) {
            if a.at.distance(b.at) < PAIR_PX && wrap(a.angle - b.angle).abs() > FRAC_PI_2 {
                pairs.push((a.at.distance(b.at), first, second));
            }
        }
    }
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut kept: Vec<_> = found.iter().copied().map(Some).collect();
    for (_, first, second) in pairs {
        if kept[first].is_some() && kept[second].is_some() {
            (kept[first], kept[second]) = (None, None);
        }
    }
    kept.into_iter().flatten().collect()
}
