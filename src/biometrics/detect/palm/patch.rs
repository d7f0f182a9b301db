//! Describes the surroundings of a palm square by where edges and dark lines run, whatever the light and the skin.

use glam::{Vec2, Vec4};

use crate::biometrics::detect::Region;
use crate::biometrics::detect::downscaled::Downscaled;
use crate::imaging::{Picture, Plane};

// The numbers here were set by hand. The regressions are fitted on this description, so a change needs a refit and a
// new record format.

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
pub(crate) const FEATURES: usize = 2 * DIRECTIONS.len() * CELLS * CELLS + 1;

/// Added to R + G + B before the logarithm, so that noise in the dark stays small.
const DARK_FLOOR: f32 = 24.0;
/// The step in log brightness below which an edge counts as faint.
const FAINT_EDGE: f32 = 0.02;
/// No crease is deeper than this in log brightness, so the hand's edge must not count for more.
const DEEP_LINE: f32 = 0.1;
/// How far from the first square the picture is kept, in palm sides: room for the patch to move and grow.
const REACH: f32 = 1.7;

pub(crate) type Features = [f32; FEATURES];
type Pooled = [[f32; CELLS * CELLS]; DIRECTIONS.len()];

/// How much darker than its neighbours each point of the palm square is.
pub(crate) struct Lines(Vec<f32>);

impl Lines {
    /// Grows with the correlation, for one `reference`.
    pub(crate) fn likeness(&self, reference: &Lines) -> f32 {
        let sums: Vec2 = self.0.iter().zip(&reference.0).map(|(&own, &other)| Vec2::new(other, own) * own).sum();
        sums.x / sums.y.sqrt()
    }
}

/// Log brightness round a palm, at about the resolution of the patch.
pub(crate) struct Surroundings {
    downscaled: Downscaled,
    shades: Plane,
}

impl Surroundings {
    pub(crate) fn of(picture: &Picture, palm: &Region) -> Surroundings {
        Surroundings::for_patch(picture, palm, EXTENT)
    }

    /// Fine enough for [`Surroundings::lines`].
    pub(crate) fn close(picture: &Picture, palm: &Region) -> Surroundings {
        Surroundings::for_patch(picture, palm, 1.0)
    }

    fn for_patch(picture: &Picture, palm: &Region, extent: f32) -> Surroundings {
        let factor = 0.9 * palm.size() * extent / SAMPLES as f32;
        let downscaled = Downscaled::around(picture, palm.at(0.0, -RAISED), REACH * palm.size(), factor as u32);
        let logarithms: [f32; 766] = std::array::from_fn(|sum| (sum as f32 + DARK_FLOOR).ln());
        let shade = |&[r, g, b]: &[u8; 3]| logarithms[usize::from(r) + usize::from(g) + usize::from(b)];
        let (width, height) = (downscaled.picture.width() as usize, downscaled.picture.height() as usize);
        let shades = Plane::new(width, height, downscaled.picture.as_chunks().0.iter().map(shade).collect());
        Surroundings { downscaled, shades }
    }

    pub(crate) fn describe(&self, palm: &Region) -> Features {
        let shades = smoothed(&self.sample(&palm.moved(Vec4::new(0.0, -RAISED, EXTENT.ln(), 0.0))));
        let edges = pooled(&shades, |before, _, after| (after - before).abs());
        let lines = pooled(&shades, |before, here, after| (before + after - 2.0 * here).clamp(0.0, DEEP_LINE));
        let mut depths = lines;
        let usual_line = *depths.as_flattened_mut().select_nth_unstable_by(FEATURES / 4, f32::total_cmp).1;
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

    pub(crate) fn lines(&self, palm: &Region) -> Lines {
        let shades = smoothed(&self.sample(palm));
        let depth = |x: usize, y: usize| {
            shades[y][x + 2] + shades[y + 4][x + 2] + shades[y + 2][x] + shades[y + 2][x + 4]
                - 4.0 * shades[y + 2][x + 2]
        };
        let depths = (0..SAMPLES - 2).flat_map(|y| (0..SAMPLES - 2).map(move |x| depth(x, y)));
        Lines(depths.map(|depth| depth.clamp(-DEEP_LINE, DEEP_LINE)).collect())
    }

    fn sample(&self, patch: &Region) -> [[f32; PADDED]; PADDED] {
        let patch = patch.map(|point| self.downscaled.in_downscaled(point));
        let (right, down) = (patch.across / SAMPLES as f32, patch.along / SAMPLES as f32);
        let first = patch.centre - (right + down) * (PADDED - 1) as f32 / 2.0 - 0.5;
        let (width, height) = self.downscaled.picture.dimensions();
        let last = (Vec2::new(width as f32, height as f32) - 1.001).max(Vec2::ZERO);
        let mut samples = [[0.0; PADDED]; PADDED];
        for (y, row) in samples.iter_mut().enumerate() {
            let mut next = first + down * y as f32;
            for sample in row {
                // Down and then across, unlike `Plane::sample`: the palm square depends on how this rounds.
                let ([top, bottom], part) = self.shades.neighbours(next.max(Vec2::ZERO).min(last));
                let column = Vec2::from(top).lerp(Vec2::from(bottom), part.y);
                *sample = column.x + (column.y - column.x) * part.x;
                next += right;
            }
        }
        samples
    }
}

/// The binomial blur, kept on the stack: one search can describe hundreds of patches, and a [`Plane`] would allocate.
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
