//! A view: the palm's whitened lines, read at a fixed grid of points under one warp.

use std::sync::LazyLock;

use fearless_simd::{dispatch, f32x4, f32x8, f32x16, i8x64, i32x16, prelude::*};
use fearless_simd_macros::simd;

use super::lines::CHANNELS;
use super::patch::PALM_PIXELS;
use super::plane::{Plane, SIDE};
use super::warp::Warp;
use super::whitening::CELL;
use crate::lanes;

const POINTS: usize = 512;
/// The values of a view, and the bits of a template.
pub const VIEW_VALUES: usize = POINTS * CHANNELS;
/// The root mean square of a view's values. Small enough that sums of sixteen rarely leave a byte.
pub const VIEW_SCALE: f32 = 6.0;
/// The largest magnitude in a view.
const VIEW_LIMIT: f32 = 15.0;

/// Point after point in reading order, with the channels of a point together.
#[derive(Clone)]
#[repr(align(64))]
pub struct View(pub [i8; VIEW_VALUES]);

impl View {
    /// A sum of views, brought back to a byte a value.
    pub fn of_sums(sums: &[i32; VIEW_VALUES]) -> View {
        let largest = sums.iter().map(|sum| sum.abs()).fold(1, i32::max);
        View(sums.map(|sum| (sum * i32::from(i8::MAX) / largest) as i8))
    }

    /// Leaves one point out of later comparisons.
    pub fn erase(&mut self, point: usize) {
        self.0[point * CHANNELS..][..CHANNELS].fill(0);
    }

    pub fn dot(&self, other: &View) -> i32 {
        dispatch!(lanes::level(), simd => dot(simd, self, other))
    }

    /// The variance of the correlation between unrelated views with the textures of these two, over what it would be
    /// if every value were independent. It grows as pictures get blurrier.
    pub fn redundancy(&self, other: &View) -> f32 {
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

    /// The cosine of the angle between two views.
    pub fn correlation(&self, other: &View) -> f32 {
        self.dot(other) as f32 / (self.dot(self) as f32 * other.dot(other) as f32).sqrt().max(1.0)
    }
}

#[simd]
fn dot<S: Simd>(simd: S, a: &View, b: &View) -> i32 {
    let mut sums = i32x16::splat(simd, 0);
    for (a, b) in a.0.as_chunks().0.iter().zip(b.0.as_chunks().0) {
        sums +=
            i8x64::load_array_ref(simd, a).pairwise_dot_product(i8x64::load_array_ref(simd, b)).pairwise_widening_add();
    }
    sums.reduce_sum()
}

/// The whitened lines of one palm, from which any view can be read.
#[derive(Clone)]
pub struct PalmMap {
    values: Vec<f32>,
    /// [`super::Lines::gain`].
    gain: Plane,
}

impl PalmMap {
    pub fn new(channels: &[Plane; CHANNELS], gain: Plane) -> PalmMap {
        let mut values = vec![0.0; SIDE * SIDE * CHANNELS];
        for (y, row) in values.as_chunks_mut::<CHANNELS>().0.chunks_exact_mut(SIDE).enumerate() {
            let rows = channels.each_ref().map(|plane| plane.row(y));
            row.iter_mut().enumerate().for_each(|(x, pixel)| *pixel = rows.map(|row| row[x]));
        }
        PalmMap { values, gain }
    }

    pub fn view(&self, warp: &Warp) -> View {
        dispatch!(lanes::level(), simd => read(simd, &self.values, &GRID, warp))
    }

    /// The points of a view that lie on the deepest creases: an eighth of all.
    pub fn deepest_points(&self, warp: &Warp) -> impl Iterator<Item = usize> {
        let gain = |point: usize| {
            let (x, y) = warp.place(GRID.xs[point], GRID.ys[point]);
            self.gain.row((pixel(y) + 0.5) as usize)[(pixel(x) + 0.5) as usize]
        };
        let mut points: Vec<(f32, usize)> = (0..POINTS).map(|point| (gain(point), point)).collect();
        points.select_nth_unstable_by(POINTS / 8, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        points.into_iter().take(POINTS / 8).map(|(_, point)| point)
    }
}

static GRID: LazyLock<Grid> = LazyLock::new(Grid::new);

/// A place in palm widths from the centre, as a position in a plane.
#[inline(always)]
fn pixel(palms: f32) -> f32 {
    (palms * PALM_PIXELS + (SIDE - 1) as f32 / 2.0).clamp(0.0, SIDE as f32 - 1.001)
}

/// The points of a view, in palm widths from the centre: a square without its far corners.
struct Grid {
    xs: [f32; POINTS],
    ys: [f32; POINTS],
}

/// For each of the four nearest points further on, the pairs of points that lie so.
pub static NEIGHBOURS: LazyLock<[Vec<(usize, usize)>; 4]> = LazyLock::new(|| {
    let points = grid_points();
    [(0, 1), (1, -1), (1, 0), (1, 1)].map(|(dy, dx)| {
        let pair =
            |(index, &(y, x)): (usize, &(i32, i32))| Some((index, points.binary_search(&(y + dy, x + dx)).ok()?));
        points.iter().enumerate().filter_map(pair).collect()
    })
});

/// The row and column of each point of a view, counted from the middle.
pub fn grid_points() -> Vec<(i32, i32)> {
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
fn read<S: Simd>(simd: S, map: &[f32], grid: &Grid, warp: &Warp) -> View {
    const ROW: usize = SIDE * CHANNELS;
    let (mut across, mut down, mut corners) = ([0.0; POINTS], [0.0; POINTS], [0; POINTS]);
    for point in 0..POINTS {
        let (x, y) = warp.place(grid.xs[point], grid.ys[point]);
        (across[point], down[point]) = (pixel(x), pixel(y));
    }
    let runs = across.as_chunks_mut::<16>().0.iter_mut().zip(down.as_chunks_mut::<16>().0);
    for ((across, down), corners) in runs.zip(corners.as_chunks_mut::<16>().0) {
        let (x, y) = (f32x16::load_array_ref(simd, across), f32x16::load_array_ref(simd, down));
        (y.floor() * ROW as f32 + x.floor() * CHANNELS as f32).to_int::<i32x16<S>>().store_array(corners);
        (x - x.floor()).store_array(across);
        (y - y.floor()).store_array(down);
    }

    let mut values = [0.0; VIEW_VALUES];
    for (point, value) in values.as_chunks_mut::<CHANNELS>().0.iter_mut().enumerate() {
        let square = &map[corners[point] as usize..][..ROW + 2 * CHANNELS];
        let (above, below) = (f32x8::from_slice(simd, &square[..8]), f32x8::from_slice(simd, &square[ROW..]));
        let (left, right): (f32x4<S>, _) = (above + (below - above) * down[point]).split();
        (left + (right - left) * across[point]).store_array(value);
    }

    let (runs, _) = values.as_chunks::<16>();
    let mut squares = f32x16::splat(simd, 0.0);
    for run in runs {
        squares += f32x16::load_array_ref(simd, run) * f32x16::load_array_ref(simd, run);
    }
    let energy: f32 = squares.to_array().iter().sum();
    let gain = VIEW_SCALE / (energy / VIEW_VALUES as f32).sqrt().max(1e-6);
    let mut view = View([0; VIEW_VALUES]);
    for (run, bytes) in runs.iter().zip(view.0.as_chunks_mut::<16>().0) {
        let scaled = (f32x16::load_array_ref(simd, run) * gain).max(-VIEW_LIMIT).min(VIEW_LIMIT);
        let whole = scaled.round_ties_even().to_int::<i32x16<S>>().to_array();
        (0..16).for_each(|lane| bytes[lane] = whole[lane] as i8);
    }
    view
}
