//! A feature vector: the palm's whitened lines, read at a fixed grid of points under one warp.

use std::sync::LazyLock;

use fearless_simd::{dispatch, f32x16, i8x16, i8x32, i8x64, i32x4, i32x16, prelude::*, u8x64};
use fearless_simd_macros::simd;

use super::lines::CHANNELS;
use super::patch::{PALM_PIXELS, SIDE};
use super::warp::Warp;
use super::whitening::CELL;
use crate::imaging::Plane;
use crate::simd;

// The numbers here were set by hand: the points fill the code, and the scale suits sums in bytes, with a limit of 2.5
// times it.

const POINTS: usize = 512;
/// The values of a vector, and the bits of a template.
pub(crate) const FEATURE_VALUES: usize = POINTS * CHANNELS;
/// The root mean square of a vector's values. Small enough that sums of sixteen rarely leave a byte.
pub(crate) const FEATURE_SCALE: f32 = 6.0;
/// The largest magnitude in a vector.
const FEATURE_LIMIT: i8 = 15;

/// Point after point in reading order, with the channels of a point together.
///
/// It asks for no special alignment: glibc cannot reuse large aligned blocks, and memory would grow with each search.
#[derive(Clone)]
pub struct FeatureVector(pub [i8; FEATURE_VALUES]);

impl FeatureVector {
    /// A sum of vectors, brought back to a byte a value.
    pub(crate) fn of_sums(sums: &[i32; FEATURE_VALUES]) -> FeatureVector {
        let largest = sums.iter().map(|sum| sum.abs()).fold(1, i32::max);
        FeatureVector(sums.map(|sum| (sum * i32::from(i8::MAX) / largest) as i8))
    }

    /// Leaves one point out of later comparisons.
    pub(crate) fn erase(&mut self, point: usize) {
        self.0[point * CHANNELS..][..CHANNELS].fill(0);
    }

    pub(crate) fn dot(&self, other: &FeatureVector) -> i32 {
        dispatch!(simd::level(), simd => dot(simd, self, other))
    }

    /// The variance of the correlation between unrelated vectors with the textures of these two, over what it would be
    /// if every value were independent. It grows as pictures get blurrier.
    pub(crate) fn redundancy(&self, other: &FeatureVector) -> f32 {
        let (own, others) = (self.neighbour_correlations(), other.neighbour_correlations());
        1.0 + 2.0 * own.iter().zip(others).map(|(own, other)| own * other).sum::<f32>()
    }

    /// How each channel correlates with each at the four nearest points further on.
    fn neighbour_correlations(&self) -> Vec<f32> {
        let (points, _) = self.0.as_chunks::<CHANNELS>();
        // Scaled so that the products in `redundancy` count once for a value, not once for a channel.
        let energy = self.dot(self).max(1) as f32 / (CHANNELS as f32).sqrt();
        let sums = NEIGHBOURS.iter().flat_map(|pairs| {
            let mut sums = [0; CHANNELS * CHANNELS];
            for &(here, there) in pairs {
                let (here, there) = (points[here].map(i32::from), points[there].map(i32::from));
                (0..CHANNELS * CHANNELS).for_each(|pair| sums[pair] += here[pair / CHANNELS] * there[pair % CHANNELS]);
            }
            sums
        });
        sums.map(|sum| sum as f32 / energy).collect()
    }

    /// The cosine of the angle between two vectors.
    pub(crate) fn correlation(&self, other: &FeatureVector) -> f32 {
        self.dot(other) as f32 / (self.dot(self) as f32 * other.dot(other) as f32).sqrt().max(1.0)
    }
}

#[simd]
fn dot<S: Simd>(simd: S, a: &FeatureVector, b: &FeatureVector) -> i32 {
    let mut sums = i32x16::splat(simd, 0);
    for (a, b) in a.0.as_chunks().0.iter().zip(b.0.as_chunks().0) {
        sums +=
            i8x64::load_array_ref(simd, a).pairwise_dot_product(i8x64::load_array_ref(simd, b)).pairwise_widening_add();
    }
    sums.reduce_sum()
}

/// The whitened lines of one palm, from which any vector can be read.
#[derive(Clone)]
pub struct PalmMap {
    /// For each pixel and channel, the four pixels that interpolation needs, so that one load fetches a point.
    corners: Vec<Corners>,
    /// [`super::Lines::gain`].
    gain: Plane,
}

type Corners = [[i8; 4]; CHANNELS];

impl PalmMap {
    pub(super) fn new(channels: &[Plane; CHANNELS], gain: Plane) -> PalmMap {
        let row =
            |y: usize| channels.each_ref().map(|plane| dispatch!(simd::level(), simd => bytes(simd, plane.row(y))));
        let mut corners = vec![Corners::default(); SIDE * SIDE];
        let mut below = row(0);
        for (y, corners) in corners.chunks_exact_mut(SIDE).take(SIDE - 1).enumerate() {
            let above = std::mem::replace(&mut below, row(y + 1));
            for (x, corners) in corners[..SIDE - 1].iter_mut().enumerate() {
                *corners = std::array::from_fn(|c| [above[c][x], above[c][x + 1], below[c][x], below[c][x + 1]]);
            }
        }
        PalmMap { corners, gain }
    }

    pub fn vector(&self, warp: &Warp) -> FeatureVector {
        dispatch!(simd::level(), simd => read(simd, &self.corners, &GRID, warp))
    }

    /// The points of a vector that lie on the deepest creases: an eighth of all.
    pub(crate) fn deepest_points(&self, warp: &Warp) -> impl Iterator<Item = usize> {
        let gain = |point: usize| {
            let (x, y) = warp.place(GRID.xs[point], GRID.ys[point]);
            self.gain.at((pixel(x) + 0.5) as usize, (pixel(y) + 0.5) as usize)
        };
        let mut points: Vec<(f32, usize)> = (0..POINTS).map(|point| (gain(point), point)).collect();
        points.select_nth_unstable_by(POINTS / 8, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        points.into_iter().take(POINTS / 8).map(|(_, point)| point)
    }
}

/// One row of a channel, rounded away from zero at halves.
#[simd]
fn bytes<S: Simd>(simd: S, row: &[f32]) -> [i8; SIDE] {
    /// Levelled values have a root mean square near 0.4, so a byte holds five times that.
    const SCALE: f32 = 64.0;
    let mut bytes = [0; SIDE];
    for (values, bytes) in row.as_chunks::<16>().0.as_chunks::<4>().0.iter().zip(bytes.as_chunks_mut().0) {
        let mut rounded = [i32x16::splat(simd, 0); 4];
        for (rounded, values) in rounded.iter_mut().zip(values) {
            let values = f32x16::load_array_ref(simd, values);
            *rounded = (values * SCALE + f32x16::splat(simd, 0.5).copysign(values)).to_int();
        }
        narrow(rounded).store_array(bytes);
    }
    bytes
}

#[inline(always)]
fn narrow<S: Simd>([a, b, c, d]: [i32x16<S>; 4]) -> i8x64<S> {
    a.saturating_narrow(b).saturating_narrow(c.saturating_narrow(d))
}

static GRID: LazyLock<Grid> = LazyLock::new(Grid::new);

/// A place in palm widths from the centre, as a position in a plane.
#[inline(always)]
fn pixel(palms: f32) -> f32 {
    (palms * PALM_PIXELS + (SIDE - 1) as f32 / 2.0).clamp(0.0, SIDE as f32 - 1.001)
}

/// The points of a vector, in palm widths from the centre: a square without its far corners.
struct Grid {
    xs: [f32; POINTS],
    ys: [f32; POINTS],
}

/// For each of the four nearest points further on, the pairs of points that lie so.
pub(crate) static NEIGHBOURS: LazyLock<[Vec<(usize, usize)>; 4]> = LazyLock::new(|| {
    let points = grid_points();
    [(0, 1), (1, -1), (1, 0), (1, 1)].map(|(dy, dx)| {
        let pair =
            |(index, &(y, x)): (usize, &(i32, i32))| Some((index, points.binary_search(&(y + dy, x + dx)).ok()?));
        points.iter().enumerate().filter_map(pair).collect()
    })
});

/// The row and column of each point of a vector, counted from the middle.
pub(crate) fn grid_points() -> Vec<(i32, i32)> {
    const REACH: i32 = PALM_PIXELS as i32 / CELL as i32 / 2;
    let mut points: Vec<(i32, i32)> = (-REACH..=REACH).flat_map(|y| (-REACH..=REACH).map(move |x| (y, x))).collect();
    points.sort_by_key(|&(y, x)| x * x + y * y);
    points.truncate(POINTS);
    points.sort_unstable();
    points
}

impl Grid {
    fn new() -> Grid {
        let points = grid_points();
        let place = |cells: i32| (cells * CELL as i32) as f32 / PALM_PIXELS;
        Grid { xs: std::array::from_fn(|i| place(points[i].1)), ys: std::array::from_fn(|i| place(points[i].0)) }
    }
}

#[simd]
fn read<S: Simd>(simd: S, map: &[Corners], grid: &Grid, warp: &Warp) -> FeatureVector {
    let (pixels, weights) = locate(simd, grid, warp);
    // Each block of sixteen bytes takes the four weights of its own point, once for each channel.
    let spread = u8x64::from_fn(simd, |lane| (lane / 16 * 4 + lane % 4) as u8);
    let mut values = [f32x16::splat(simd, 0.0); POINTS / 4];
    let mut squares = [f32x16::splat(simd, 0.0); 4];
    for (run, value) in values.iter_mut().enumerate() {
        let at = &pixels[4 * run..][..4];
        let corners = pair(simd, map, at[0], at[1]).combine(pair(simd, map, at[2], at[3]));
        let weights: i8x16<S> = i32x4::from_slice(simd, &weights[4 * run..][..4]).bitcast();
        let weights = i8x64::block_splat(weights).swizzle_dyn_within_blocks(spread);
        *value = corners.pairwise_dot_product(weights).pairwise_widening_add().to_float();
    }
    for values in values.as_chunks::<4>().0 {
        for part in 0..4 {
            squares[part] += values[part] * values[part];
        }
    }

    let energy: f32 = ((squares[0] + squares[1]) + (squares[2] + squares[3])).to_array().iter().sum();
    let gain = FEATURE_SCALE / (energy / FEATURE_VALUES as f32).sqrt().max(1.0);
    let mut vector = FeatureVector([0; FEATURE_VALUES]);
    for (values, bytes) in values.as_chunks::<4>().0.iter().zip(vector.0.as_chunks_mut().0) {
        let rounded =
            [whole(values[0] * gain), whole(values[1] * gain), whole(values[2] * gain), whole(values[3] * gain)];
        narrow(rounded).clamp(-FEATURE_LIMIT, FEATURE_LIMIT).store_array(bytes);
    }
    vector
}

#[inline(always)]
fn pair<S: Simd>(simd: S, map: &[Corners], first: i32, second: i32) -> i8x32<S> {
    let (first, second) = (map[first as usize].as_flattened(), map[second as usize].as_flattened());
    i8x16::from_slice(simd, first).combine(i8x16::from_slice(simd, second))
}

#[inline(always)]
fn whole<S: Simd>(values: f32x16<S>) -> i32x16<S> {
    values.round_ties_even().to_int()
}

/// The pixel above and left of each point, and the weights of that pixel's [`Corners`], a byte each.
#[inline(always)]
fn locate<S: Simd>(simd: S, grid: &Grid, warp: &Warp) -> ([i32; POINTS], [i32; POINTS]) {
    const WHOLE_WEIGHT: f32 = 126.0;
    let (mut xs, mut ys) = ([0.0; POINTS], [0.0; POINTS]);
    for point in 0..POINTS {
        let (x, y) = warp.place(grid.xs[point], grid.ys[point]);
        (xs[point], ys[point]) = (pixel(x), pixel(y));
    }
    let (mut pixels, mut weights) = ([0; POINTS], [0; POINTS]);
    for run in (0..POINTS).step_by(16) {
        let (x, y) = (f32x16::from_slice(simd, &xs[run..][..16]), f32x16::from_slice(simd, &ys[run..][..16]));
        (y.floor() * SIDE as f32 + x.floor()).to_int::<i32x16<S>>().store_slice(&mut pixels[run..][..16]);
        let (right, lower) = (x - x.floor(), (y - y.floor()) * WHOLE_WEIGHT);
        let (left, upper) = (-right + 1.0, -lower + WHOLE_WEIGHT);
        let packed =
            whole(upper * left) | whole(upper * right) << 8 | whole(lower * left) << 16 | whole(lower * right) << 24;
        packed.store_slice(&mut weights[run..][..16]);
    }
    (pixels, weights)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crypto::draws::Draws;

    #[test]
    fn every_level_rounds_and_saturates_a_row_as_a_cast_does() {
        let row: Vec<f32> = (0..SIDE).map(|x| (x as f32 - 64.0) * 5.0 / 128.0).collect();
        let plain: Vec<i8> = row.iter().map(|value| (value * 64.0).round() as i8).collect();
        for (name, level) in simd::supported() {
            assert_eq!(dispatch!(level, simd => bytes(simd, &row)), plain[..], "{name}");
        }
    }

    #[test]
    fn every_level_reads_a_vector_as_plain_interpolation_does() {
        let mut draws = Draws::named("view test", 0);
        let channels: [Plane; CHANNELS] =
            std::array::from_fn(|_| Plane::from_fn(SIDE, SIDE, |_, _| 0.4 * draws.normal()));
        let (map, warp) =
            (PalmMap::new(&channels, Plane::zeros(SIDE, SIDE)), Warp(std::array::from_fn(|_| draws.normal())));
        let plain = FeatureVector::of_sums(&std::array::from_fn(|index| {
            let (x, y) = warp.place(GRID.xs[index / CHANNELS], GRID.ys[index / CHANNELS]);
            (1e4 * channels[index % CHANNELS].sample(glam::vec2(pixel(x), pixel(y)))) as i32
        }));
        for (name, level) in simd::supported() {
            let vector = dispatch!(level, simd => read(simd, &map.corners, &GRID, &warp));
            assert!(vector.correlation(&plain) > 0.99 && vector.0 == map.vector(&warp).0, "{name}");
        }
    }
}
