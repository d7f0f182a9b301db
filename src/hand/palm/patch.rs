//! Describes the surroundings of a palm square by where edges and dark lines run, whatever the light and the skin.

use glam::Vec2;

use crate::hand::Region;
use crate::hand::shrunk::Shrunk;
use crate::picture::Picture;

/// The patch's side in palm sides, and how far its centre lies toward the fingers: it takes in the webs and both edges.
const EXTENT: f32 = 1.8;
const RAISED: f32 = 0.15;
/// Samples a side. One more ring goes to smoothing and one to differences.
const SAMPLES: usize = 64;
const PADDED: usize = SAMPLES + 4;
/// Cells a side that the samples are pooled into.
const CELLS: usize = 11;
const DIRECTIONS: [(isize, isize); 4] = [(1, 0), (1, 1), (0, 1), (-1, 1)];
/// Edges and lines in each direction and cell, and a constant.
pub const FEATURES: usize = 2 * DIRECTIONS.len() * CELLS * CELLS + 1;

/// Added to R + G + B before the logarithm, so that noise in the dark stays small.
const DARK_FLOOR: f32 = 24.0;
/// The step in log brightness below which an edge counts as faint.
const FAINT_EDGE: f32 = 0.02;
/// How far from the first square the picture is kept, in palm sides: room for the patch to move and grow.
const REACH: f32 = 1.7;

pub type Features = [f32; FEATURES];
type Pooled = [[f32; CELLS * CELLS]; DIRECTIONS.len()];

/// Log brightness round a palm, at about the resolution of the patch.
pub struct Surroundings {
    shrunk: Shrunk,
    shades: Vec<f32>,
}

impl Surroundings {
    pub fn of(picture: &Picture, palm: &Region) -> Surroundings {
        let factor = 0.9 * palm.size() * EXTENT / SAMPLES as f32;
        let shrunk = Shrunk::around(picture, palm.at(0.0, -RAISED), REACH * palm.size(), factor as u32);
        let logarithms: [f32; 766] = std::array::from_fn(|sum| (sum as f32 + DARK_FLOOR).ln());
        let shade = |&[r, g, b]: &[u8; 3]| logarithms[usize::from(r) + usize::from(g) + usize::from(b)];
        Surroundings { shades: shrunk.picture.as_chunks().0.iter().map(shade).collect(), shrunk }
    }

    pub fn describe(&self, palm: &Region) -> Features {
        let shades = smoothed(&self.sample(palm));
        let edges = pooled(&shades, |before, _, after| (after - before).abs());
        let lines = pooled(&shades, |before, here, after| (before + after - 2.0 * here).max(0.0));
        let usual_line = 0.6 * lines.as_flattened().iter().sum::<f32>() / lines.as_flattened().len() as f32;
        let mut features = [1.0; FEATURES];
        let halves = features.chunks_exact_mut(FEATURES / 2);
        for (out, (pooled, floor)) in halves.zip([(edges, FAINT_EDGE), (lines, usual_line + 1e-4)]) {
            for (cell, out) in out.as_chunks_mut().0.iter_mut().enumerate() {
                let directions = pooled.each_ref().map(|direction| direction[cell]);
                let energy = directions.iter().sum::<f32>() / directions.len() as f32 + floor;
                *out = directions.map(|value| value / energy);
            }
        }
        features
    }

    fn sample(&self, palm: &Region) -> [[f32; PADDED]; PADDED] {
        let palm = palm.map(|point| self.shrunk.in_shrunk(point));
        let (right, down) = (palm.across * EXTENT / SAMPLES as f32, palm.along * EXTENT / SAMPLES as f32);
        let first = palm.at(0.0, -RAISED) - (right + down) * (PADDED - 1) as f32 / 2.0 - 0.5;
        let (width, height) = self.shrunk.picture.dimensions();
        let last = (Vec2::new(width as f32, height as f32) - 1.001).max(Vec2::ZERO);
        let width = width as usize;
        let shade = |index: usize| self.shades[index.min(self.shades.len() - 1)];
        let mut samples = [[0.0; PADDED]; PADDED];
        for (y, row) in samples.iter_mut().enumerate() {
            let mut next = first + down * y as f32;
            for sample in row {
                let at = next.max(Vec2::ZERO).min(last);
                let near = at.as_ivec2();
                let (index, part) = (near.y as usize * width + near.x as usize, at - near.as_vec2());
                let pair = |index| Vec2::new(shade(index), shade(index + 1));
                let column = pair(index).lerp(pair(index + width), part.y);
                *sample = column.x + (column.y - column.x) * part.x;
                next += right;
            }
        }
        samples
    }
}

fn smoothed(samples: &[[f32; PADDED]; PADDED]) -> [[f32; SAMPLES + 2]; SAMPLES + 2] {
    std::array::from_fn(|y| {
        let columns: [f32; PADDED] =
            std::array::from_fn(|x| samples[y][x] + 2.0 * samples[y + 1][x] + samples[y + 2][x]);
        std::array::from_fn(|x| (columns[x] + 2.0 * columns[x + 1] + columns[x + 2]) / 16.0)
    })
}

/// The mean `response` to three shades in a line, in overlapping cells, so that it changes smoothly as the square moves.
fn pooled(shades: &[[f32; SAMPLES + 2]; SAMPLES + 2], response: impl Fn(f32, f32, f32) -> f32) -> Pooled {
    // Each sample is shared between two cells. The outermost pair of cells is dropped.
    let share = |sample: usize| {
        let place = (sample as f32 + 0.5) * (CELLS + 1) as f32 / SAMPLES as f32;
        (place as usize, place - (place as usize) as f32)
    };
    let shares: [_; SAMPLES] = std::array::from_fn(share);
    let per_sample = ((CELLS + 1) as f32 / SAMPLES as f32).powi(2);
    DIRECTIONS.map(|(right, down)| {
        let mut rows = [[0.0; SAMPLES]; CELLS + 2];
        for (y, &(cell, part)) in shares.iter().enumerate() {
            let line =
                |way: isize| &shades[(y as isize + 1 + way * down) as usize][(1 + way * right) as usize..][..SAMPLES];
            let (before, here, after) = (line(-1), line(0), line(1));
            for x in 0..SAMPLES {
                let value = response(before[x], here[x], after[x]);
                rows[cell][x] += value * (1.0 - part);
                rows[cell + 1][x] += value * part;
            }
        }
        let mut cells = [[0.0; CELLS]; CELLS + 2];
        for (x, &(cell, part)) in shares.iter().enumerate() {
            for y in 0..CELLS {
                cells[cell][y] += rows[y + 1][x] * (1.0 - part);
                cells[cell + 1][y] += rows[y + 1][x] * part;
            }
        }
        std::array::from_fn(|index| cells[index / CELLS + 1][index % CELLS] * per_sample)
    })
}
