//! The ridges as a wave: amplitude and phase at each cell, from a Gabor filter tuned to the ridges there.

use std::f32::consts::{PI, TAU};
use std::sync::OnceLock;

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use glam::Vec2;

use super::blur;
use super::ridges::{CELL_PX, Ridges};
use crate::biometrics::finger::print::direction;
use crate::imaging::Border::{Replicate, Zero};
use crate::imaging::{Plane, gaussian};
use crate::simd;

const ORIENTATIONS: usize = 32;
/// Distances between ridges that filters are tuned to.
const PERIODS_PX: [f32; 7] = [6.0, 7.0, 8.0, 9.0, 10.0, 11.2, 12.6];
/// The place in `PERIODS_PX` of an adult's usual period.
const USUAL_PERIOD: usize = 3;
const PERIOD_SIGMA_CELLS: f32 = 8.0;
const SIDE_PX: usize = 32;
const SIGMA_ALONG_PX: f32 = 5.5;
/// In periods. The narrow filter, which measures the period, passes a wider band.
const SIGMA_ACROSS: f32 = 0.44;
const NARROW_SIGMA_ACROSS: f32 = 0.33;

/// Cosine and sine weights, row by row.
type Filter = [[[f32; SIDE_PX]; 2]; SIDE_PX];

pub(super) struct Wave {
    pub(super) width: usize,
    pub(super) height: usize,
    cells: Vec<Cell>,
}

#[derive(Clone, Copy)]
pub(super) struct Cell {
    /// A unit vector across the ridges, along which the phase rises.
    pub(super) across: Vec2,
    /// Amplitude and phase, as a complex number.
    value: Vec2,
}

impl Cell {
    /// The value as it is when the phase is taken to rise along `across`, which may be the opposite of this cell's.
    pub(super) fn facing(self, across: Vec2) -> Vec2 {
        if self.across.dot(across) < 0.0 { conjugate(self.value) } else { self.value }
    }
}

impl Wave {
    /// Cells with less than `least_contrast` are left at zero.
    pub(super) fn of(ridges: &Ridges, least_contrast: f32) -> Wave {
        static FILTERS: [OnceLock<Box<Filter>>; ORIENTATIONS * PERIODS_PX.len()] = [const { OnceLock::new() }; _];
        static NARROW_FILTERS: [OnceLock<Box<Filter>>; ORIENTATIONS] = [const { OnceLock::new() }; _];
        let rough = Wave::filtered(ridges, least_contrast, |_, orientation| {
            NARROW_FILTERS[orientation].get_or_init(|| gabor(orientation, USUAL_PERIOD, NARROW_SIGMA_ACROSS))
        });
        let periods = rough.periods();
        Wave::filtered(ridges, least_contrast, |cell, orientation| {
            let period = PERIODS_PX.array_windows().filter(|[a, b]| periods.values()[cell] > a.midpoint(*b)).count();
            FILTERS[period * ORIENTATIONS + orientation].get_or_init(|| gabor(orientation, period, SIGMA_ACROSS))
        })
    }

    pub(super) fn at(&self, x: usize, y: usize) -> Cell {
        self.cells[y * self.width + x]
    }

    pub(super) fn amplitude(&self) -> Plane {
        Plane::from_fn(self.width, self.height, |x, y| self.at(x, y).value.length())
    }

    fn filtered(ridges: &Ridges, least_contrast: f32, filter: impl Fn(usize, usize) -> &'static Filter) -> Wave {
        let (width, height, level) = (ridges.across.width(), ridges.across.height(), simd::level());
        let padded = ridges.pattern.padded(SIDE_PX / 2, Zero);
        let directions: [Vec2; ORIENTATIONS] = std::array::from_fn(across);
        let cells = (0..width * height).map(|cell| {
            let orientation = (ridges.across.values()[cell] / PI * ORIENTATIONS as f32 + 0.5) as usize % ORIENTATIONS;
            let mut value = Vec2::ZERO;
            if ridges.contrast.values()[cell] >= least_contrast {
                let window = padded.window(cell % width * CELL_PX, cell / width * CELL_PX);
                let filter = filter(cell, orientation);
                value = dispatch!(level, simd => respond(simd, filter, window, padded.stride()));
            }
            Cell { across: directions[orientation], value }
        });
        Wave { width, height, cells: cells.collect() }
    }

    /// The local period in pixels, from how fast the phase rises where the wave is strong.
    fn periods(&self) -> Plane {
        let weight = self.amplitude().map(|amplitude| (amplitude * amplitude).powi(2));
        let rise = Plane::from_fn(self.width, self.height, |x, y| {
            let here = self.at(x, y);
            if here.value == Vec2::ZERO || x + 1 == self.width || y + 1 == self.height {
                return TAU / PERIODS_PX[USUAL_PERIOD];
            }
            let step = |next: Cell| turn(here.value, next.facing(here.across));
            Vec2::new(step(self.at(x + 1, y)), step(self.at(x, y + 1))).dot(here.across) / CELL_PX as f32
        });
        let weighted = rise.zip(&weight, |rise, weight| rise * weight).blurred(&blur(PERIOD_SIGMA_CELLS), Replicate);
        weight.blurred(&blur(PERIOD_SIGMA_CELLS), Replicate).zip(&weighted, |weight, weighted| TAU * weight / weighted)
    }
}

/// The change of phase from one value to another, between -pi and pi.
pub(super) fn turn(from: Vec2, to: Vec2) -> f32 {
    libm::atan2f(from.perp_dot(to), from.dot(to))
}

fn conjugate(value: Vec2) -> Vec2 {
    Vec2::new(value.x, -value.y)
}

fn across(orientation: usize) -> Vec2 {
    direction(orientation as f32 * PI / ORIENTATIONS as f32)
}

fn gabor(orientation: usize, period: usize, sigma_across: f32) -> Box<Filter> {
    let (across, period) = (across(orientation), PERIODS_PX[period]);
    let points = (0..SIDE_PX * SIDE_PX).map(|point| {
        let offset = Vec2::new((point % SIDE_PX) as f32, (point / SIDE_PX) as f32) - (SIDE_PX / 2) as f32;
        let (u, v) = (offset.dot(across), offset.perp_dot(across));
        (
            gaussian((u / (sigma_across * period)).powi(2) + (v / SIGMA_ALONG_PX).powi(2), 1.0),
            direction(-TAU * u / period),
        )
    });
    let points: Vec<(f32, Vec2)> = points.collect();
    let total: f32 = points.iter().map(|(envelope, _)| envelope).sum();
    let mean = points.iter().map(|&(envelope, carrier)| envelope * carrier).sum::<Vec2>() / total;
    let mut filter = Box::new([[[0.0; SIDE_PX]; 2]; SIDE_PX]);
    for (point, &(envelope, carrier)) in points.iter().enumerate() {
        let ([cos, sin], weight) = (&mut filter[point / SIDE_PX], (carrier - mean) * envelope / total);
        (cos[point % SIDE_PX], sin[point % SIDE_PX]) = weight.into();
    }
    filter
}

#[simd]
fn respond<S: Simd>(simd: S, filter: &Filter, window: &[f32], stride: usize) -> Vec2 {
    let mut sums = [[f32x16::splat(simd, 0.0); SIDE_PX / 16]; 2];
    for (y, parts) in filter.iter().enumerate() {
        let row = window[y * stride..][..SIDE_PX].as_chunks::<16>().0;
        for (sums, weights) in sums.iter_mut().zip(parts) {
            for ((sum, values), weights) in sums.iter_mut().zip(row).zip(weights.as_chunks::<16>().0) {
                *sum += f32x16::from_slice(simd, values) * f32x16::from_slice(simd, weights);
            }
        }
    }
    // Lane by lane, because the order of a vector reduction may depend on the processor.
    Vec2::from(sums.map(|[left, right]| (left + right).as_slice().iter().sum()))
}
