//! Lays the squares of one hand's pictures on the same skin, by the palm's own lines.
//!
//! The landmarks' errors then stop being taught to the regression as if they were part of the hand.

use glam::Vec4;

use crate::biometrics::detect::Region;
use crate::biometrics::detect::palm::{Lines, Surroundings};
use crate::imaging::Picture;

// The numbers here were set by hand. The grid reaches 7% of the side, past the 4% by which squares of one hand seldom
// differ.

/// The first search: this many steps each way in shift, one in scale and angle, of these sizes in palm sides.
const GRID_STEPS: i32 = 3;
const GRID: Vec4 = Vec4::new(0.022, 0.022, 0.05, 0.05);
/// The steps of the climb that follows.
const CLIMB: [f32; 3] = [0.02, 0.01, 0.005];

/// Squares that agree with each other, and lie on average where the given ones do.
pub(super) fn agreeing(squares: &[(Picture, Region)]) -> Vec<Region> {
    let pictures: Vec<_> = squares.iter().map(|(picture, palm)| (Surroundings::close(picture, palm), palm)).collect();
    let Some((first, palm)) = pictures.first() else { return Vec::new() };
    let reference = first.lines(palm);
    let laid: Vec<_> = pictures.iter().map(|(surroundings, palm)| laid_on(&reference, surroundings, palm)).collect();
    let back = laid.iter().zip(squares).map(|(laid, (_, given))| laid.move_to(given)).sum::<Vec4>() / laid.len() as f32;
    laid.iter().map(|laid| laid.moved(back)).collect()
}

fn laid_on(reference: &Lines, surroundings: &Surroundings, palm: &Region) -> Region {
    let best = |from: &Region, moves: &[Vec4]| {
        let tried = moves.iter().map(|&by| (by, surroundings.lines(&from.moved(by)).likeness(reference)));
        tried.fold((Vec4::ZERO, f32::MIN), |best, next| if next.1 > best.1 { next } else { best }).0
    };
    let shifts = || (-GRID_STEPS..=GRID_STEPS).map(|step| step as f32);
    let turns = || [-1.0, 0.0, 1.0].into_iter().flat_map(|scale| [-1.0, 0.0, 1.0].map(|angle| (scale, angle)));
    let grid =
        shifts().flat_map(|x| shifts().flat_map(move |y| turns().map(move |(z, w)| Vec4::new(x, y, z, w) * GRID)));
    let mut laid = palm.moved(best(palm, &grid.collect::<Vec<_>>()));
    for step in CLIMB {
        let moves: Vec<_> =
            Vec4::AXES.into_iter().flat_map(|axis| [axis * step, axis * -step]).chain([Vec4::ZERO]).collect();
        for _ in 0..2 * GRID_STEPS {
            laid = laid.moved(best(&laid, &moves));
        }
    }
    laid
}
