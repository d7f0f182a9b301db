//! The outline finder: thresholds the picture in several ways until a contour has the shape of a hand.

mod contour;
mod cue;
mod shape;

use glam::Vec2;
use image::GrayImage;
use imageproc::contrast::otsu_level;

use super::pose::Pose;
use super::shrunk::Shrunk;
use cue::Cue;

/// A reading with less misfit ends the search.
const CLEAN_MISFIT: f32 = 22.0;
/// A reading with more misfit is not a hand.
const MOST_MISFIT: f32 = 50.0;
/// The contour of the smallest hand looked for, in pixels of the shrunk picture.
const SHORTEST_CONTOUR: usize = 150;
/// Levels tried across each cue's range when Otsu's level shows no clean hand.
const SWEEP_LEVELS: usize = 16;

/// A hand read from a contour, in the pixels of the whole picture.
pub struct Outlined {
    pub pose: Pose,
    pub contour: Vec<Vec2>,
    pub misfit: f32,
}

/// The most hand-like outline in the picture.
pub fn find(shrunk: &Shrunk) -> Option<Outlined> {
    let mut best: Option<Outlined> = None;
    let mut planes = Vec::new();
    let mut is_clean = |plane: &GrayImage, level: u8| {
        best =
            best.take().into_iter().chain(at_level(shrunk, plane, level)).min_by(|a, b| a.misfit.total_cmp(&b.misfit));
        best.as_ref().is_some_and(|best| best.misfit < CLEAN_MISFIT)
    };
    for cue in Cue::ALL {
        let plane = cue.of(&shrunk.picture);
        if is_clean(&plane, otsu_level(&plane)) {
            return best;
        }
        planes.push(plane);
    }
    for plane in &planes {
        let (low, high) = plane.iter().fold((255, 0), |(low, high), &value| (value.min(low), value.max(high)));
        for level in (low..high).step_by((usize::from(high - low) / SWEEP_LEVELS).max(2)).skip(1) {
            is_clean(plane, level);
        }
    }
    best
}

fn at_level(shrunk: &Shrunk, plane: &GrayImage, level: u8) -> Option<Outlined> {
    let contours = contour::trace(plane, level, SHORTEST_CONTOUR);
    let readings = contours.iter().filter_map(|contour| Some((contour, shape::read(contour)?)));
    let (contour, reading) = readings.min_by(|a, b| a.1.misfit.total_cmp(&b.1.misfit))?;
    (reading.misfit < MOST_MISFIT).then(|| Outlined {
        pose: reading.pose.map(|point| point * shrunk.factor),
        contour: contour.0.iter().map(|&point| point * shrunk.factor).collect(),
        misfit: reading.misfit,
    })
}
