//! Moves a guessed line onto the edge of the skin beside it.
//!
//! Each station takes the colour of the skin just inside it, and looks outward for where the picture departs from that
//! colour. The path through all stations is chosen at once (Viterbi), so a peg or a ring cannot pull it aside.

use glam::Vec2;

use crate::imaging::{Picture, colour_at};

// The numbers here were set by hand. They shape the geometry, so a change needs a new record format.

/// Places tried at each station.
const PLACES: usize = 17;
/// The cost of moving by 0, 1 or 2 places between stations. A station's best edge is worth about 1.
const BENDS: [f32; 3] = [0.0, 0.12, 0.45];
/// The cost of the place farthest from the guess.
const STRAYING: f32 = 0.3;
/// The rise in colour distance, in levels, that noise alone gives.
const NOISE: f32 = 4.0;

/// A guessed point of the edge.
#[derive(Clone, Copy)]
pub(super) struct Station {
    pub(super) at: Vec2,
    /// The direction away from the skin.
    pub(super) outward: Vec2,
    /// A point that is surely on the skin.
    pub(super) skin: Vec2,
}

/// A point of the edge.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub(super) at: Vec2,
    /// How much the colour changes there, in levels.
    pub(crate) contrast: f32,
    /// How many pixels the whole change would take at that rate.
    pub(crate) width: f32,
}

/// The edge within `reach` pixels of each station.
pub(super) fn snap(picture: &Picture, stations: &[Station], reach: f32) -> Vec<Edge> {
    let spacing = 2.0 * reach / (PLACES - 1) as f32;
    let place = |station: &Station, place: f32| station.at + station.outward * (place * spacing - reach);
    let rises = |station: &Station| -> [f32; PLACES] {
        let skin = colour_at(picture, station.skin);
        let apart: [f32; PLACES + 2] =
            std::array::from_fn(|index| colour_at(picture, place(station, index as f32 - 1.0)).distance(skin));
        std::array::from_fn(|index| apart[index + 2] - apart[index])
    };
    let rises: Vec<_> = stations.iter().map(rises).collect();
    let edge = |((station, rises), best): ((&Station, &[f32; PLACES]), usize)| {
        let (before, contrast, after) = (rises[best.saturating_sub(1)], rises[best], rises[(best + 1).min(PLACES - 1)]);
        let peak = (0.5 * (after - before) / (2.0 * contrast - before - after).max(NOISE)).clamp(-0.5, 0.5);
        let width = spacing * rises.iter().sum::<f32>() / contrast.max(NOISE);
        Edge { at: place(station, best as f32 + peak), contrast, width }
    };
    stations.iter().zip(&rises).zip(best_path(&rises)).map(edge).collect()
}

fn best_path(rises: &[[f32; PLACES]]) -> Vec<usize> {
    let mut totals = [0.0; PLACES];
    let mut came_from = Vec::with_capacity(rises.len());
    for rises in rises {
        let strongest = rises.iter().copied().fold(0.0, f32::max) + NOISE;
        let steps: [(usize, f32); PLACES] = std::array::from_fn(|place| {
            let near = place.saturating_sub(BENDS.len() - 1)..(place + BENDS.len()).min(PLACES);
            best(near.map(|from| (from, totals[from] - BENDS[from.abs_diff(place)])))
        });
        let straying = |place: usize| STRAYING * (2.0 * place as f32 / (PLACES - 1) as f32 - 1.0).powi(2);
        totals = std::array::from_fn(|place| steps[place].1 + rises[place] / strongest - straying(place));
        came_from.push(steps.map(|step| step.0));
    }
    let mut place = best(totals.into_iter().enumerate()).0;
    let mut path: Vec<_> = came_from
        .iter()
        .rev()
        .map(|from| {
            let here = place;
            place = from[here];
            here
        })
        .collect();
    path.reverse();
    path
}

fn best(options: impl Iterator<Item = (usize, f32)>) -> (usize, f32) {
    options.fold((0, f32::MIN), |best, option| if option.1 > best.1 { option } else { best })
}
