//! Minutia Cylinder-Code (Cappelli, Ferrara and Maltoni, 2010), with real-valued cells.
//!
//! A cylinder stands on a minutia and turns with it. Its base is a grid of places nearby, its layers are directions,
//! and a cell is high where another minutia lies near that place and points that way.

use std::f32::consts::{FRAC_PI_2, PI, SQRT_2, TAU};

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use glam::Vec2;
use imageproc::point::Point;
use zeroize::Zeroizing;

use super::greedy::{self, Pairs};
use super::print::{Minutia, Print, sigmoid, wrap};
use crate::imaging::gaussian;
use crate::simd;

/// N_D.
const LAYERS: usize = 6;
/// mu_psi and tau_psi.
const CELL_SIGMOID: (f32, f32) = (0.01, 400.0);
/// delta_theta, in radians.
const MOST_TURN: f32 = FRAC_PI_2;
/// min_ME.
const LEAST_SHARED: f32 = 0.6;
/// Minutiae within about this distance of each other share their weight: a cluster is mostly a scar or a smudge.
/// Set by hand, at about one and a half ridges.
const CROWD_SIGMA_PX: f32 = 14.0;

/// How cylinders are built. Each field names its symbol in the MCC paper.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// R.
    radius_px: f32,
    /// N_S.
    cells_across: usize,
    /// sigma_S at the centre.
    sigma_px: f32,
    /// What sigma_S gains for each pixel from the centre, since skin stretches.
    sigma_growth: f32,
    /// sigma_D, in radians.
    sigma_angle: f32,
    /// Omega.
    hull_margin_px: f32,
    /// min_VC.
    least_valid: f32,
    /// min_M.
    least_neighbours: usize,
    cells: Cells,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cells {
    /// The paper's: every minutia counts alike, and a sigmoid limits the sum.
    Limited,
    /// Minutiae count by quality, and each layer has its mean taken off. Unrelated cylinders are then at right angles,
    /// and a cell outside the print, which is zero, says nothing either way.
    Centred,
}

/// The cylinders of one print.
pub struct Cylinders {
    /// Cylinder after cylinder, the cells inside the circle. An invalid cell is zero.
    cells: Zeroizing<Vec<f32>>,
    dimension: usize,
    angles: Vec<f32>,
}

impl Layout {
    /// The parameters of the 2010 paper.
    pub const PAPER: Layout = Layout {
        radius_px: 70.0,
        cells_across: 16,
        sigma_px: 28.0 / 3.0,
        sigma_growth: 0.0,
        sigma_angle: TAU / 9.0,
        hull_margin_px: 50.0,
        least_valid: 0.75,
        least_neighbours: 2,
        cells: Cells::Limited,
    };

    /// Chosen on set B of FVC2002 and FVC2004, where accuracy changes little with any one of them.
    /// Stored codes depend on these: a change needs a new record format.
    pub(super) const CENTRED: Layout = Layout {
        radius_px: 80.0,
        cells_across: 12,
        sigma_px: 6.0,
        sigma_growth: 0.04,
        sigma_angle: PI / 6.0,
        hull_margin_px: 20.0,
        least_valid: 0.25,
        least_neighbours: 3,
        cells: Cells::Centred,
    };

    /// The values in a cylinder. Cells outside the circle are never valid, so they are left out.
    pub fn dimension(&self) -> usize {
        self.base().len() * LAYERS
    }

    pub fn cylinders(&self, print: &Print) -> Cylinders {
        let (base, minutiae, hull) = (self.base(), print.minutiae(), Hull::of(print));
        let weights: Vec<f32> = minutiae.iter().map(|minutia| self.weight(minutia, minutiae)).collect();
        let dimension = base.len() * LAYERS;
        let (mut cells, mut angles) = (Zeroizing::new(Vec::with_capacity(minutiae.len() * dimension)), Vec::new());
        let reach = self.radius_px + 3.0 * self.sigma_at(self.radius_px);
        for (index, centre) in minutiae.iter().enumerate() {
            let others = minutiae.iter().zip(&weights).enumerate().filter(|(other, _)| *other != index);
            let near = others.filter(|(_, (other, _))| other.at.distance(centre.at) <= reach);
            let near: Vec<_> =
                near.map(|(_, (other, weight))| (other.at, self.layers(centre, other, *weight))).collect();
            let direction = centre.direction();
            let columns = base.iter().map(|&offset| {
                let place = centre.at + direction.rotate(offset);
                hull.is_within(place, self.hull_margin_px).then(|| column(place, self.sigma_at(offset.length()), &near))
            });
            let columns: Vec<_> = columns.collect();
            let valid = columns.iter().flatten().count() as f32;
            if near.len() >= self.least_neighbours && valid >= self.least_valid * base.len() as f32 {
                self.finish(&columns, &mut cells);
                angles.push(centre.angle);
            }
        }
        Cylinders { cells, dimension, angles }
    }

    /// The centres of the cells inside the circle, with x along the minutia.
    fn base(&self) -> Vec<Vec2> {
        let (count, step) = (self.cells_across, 2.0 * self.radius_px / self.cells_across as f32);
        let grid = (0..count * count).map(|cell| Vec2::new((cell / count) as f32, (cell % count) as f32));
        grid.map(|cell| (cell + 0.5) * step - self.radius_px).filter(|at| at.length() <= self.radius_px).collect()
    }

    fn sigma_at(&self, distance: f32) -> f32 {
        self.sigma_px + self.sigma_growth * distance
    }

    fn weight(&self, minutia: &Minutia, all: &[Minutia]) -> f32 {
        match self.cells {
            Cells::Limited => 1.0 / (self.sigma_px * TAU.sqrt()),
            Cells::Centred => {
                let crowd = all.iter().map(|other| gaussian(other.at.distance_squared(minutia.at), CROWD_SIGMA_PX));
                minutia.quality / crowd.sum::<f32>().sqrt()
            }
        }
    }

    /// How a neighbour's weight spreads over the layers.
    fn layers(&self, centre: &Minutia, other: &Minutia, weight: f32) -> [f32; LAYERS] {
        let thickness = TAU / LAYERS as f32;
        let mass_below = |angle: f32| 0.5 * libm::erff(angle / (self.sigma_angle * SQRT_2));
        std::array::from_fn(|layer| {
            let off = wrap(-PI + (layer as f32 + 0.5) * thickness - (centre.angle - other.angle));
            weight * (mass_below(off + thickness / 2.0) - mass_below(off - thickness / 2.0))
        })
    }

    fn finish(&self, columns: &[Option<[f32; LAYERS]>], cells: &mut Vec<f32>) {
        let valid = || columns.iter().flatten();
        let means: [f32; LAYERS] =
            std::array::from_fn(|layer| valid().map(|sums| sums[layer]).sum::<f32>() / valid().count() as f32);
        for column in columns {
            cells.extend(column.map_or([0.0; LAYERS], |sums| match self.cells {
                Cells::Limited => sums.map(|sum| sigmoid(sum, CELL_SIGMOID.0, CELL_SIGMOID.1)),
                Cells::Centred => std::array::from_fn(|layer| sums[layer] - means[layer]),
            }));
        }
    }
}

/// What the neighbours add to the cells above one place.
fn column(place: Vec2, sigma: f32, neighbours: &[(Vec2, [f32; LAYERS])]) -> [f32; LAYERS] {
    let mut sums = [0.0; LAYERS];
    for (at, layers) in neighbours {
        let distance_squared = at.distance_squared(place);
        if distance_squared <= 9.0 * sigma * sigma {
            let nearness = gaussian(distance_squared, sigma);
            sums.iter_mut().zip(layers).for_each(|(sum, layer)| *sum += nearness * layer);
        }
    }
    sums
}

impl Cylinders {
    /// Every cylinder, end to end.
    pub fn cells(&self) -> &[f32] {
        &self.cells
    }

    pub(super) fn count(&self) -> usize {
        self.angles.len()
    }

    /// Plain, unprotected MCC, for cylinders of [`Layout::PAPER`].
    pub fn similarity(&self, other: &Cylinders) -> f32 {
        let gamma = |a, b| dispatch!(simd::level(), simd => gamma(simd, a, b));
        let pairs = self.each().flat_map(|(a, first)| {
            other.each().map(move |(b, second)| if wrap(first - second).abs() > MOST_TURN { 0.0 } else { gamma(a, b) })
        });
        greedy::similarity(&pairs.collect::<Vec<_>>(), other.count(), Pairs::PAPER)
    }

    fn each(&self) -> impl Iterator<Item = (&[f32], f32)> {
        self.cells.chunks_exact(self.dimension).zip(self.angles.iter().copied())
    }
}

/// The similarity of two cylinders over the cells valid in both. The sigmoid keeps a valid cell above zero.
#[simd]
fn gamma<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let zero = f32x16::splat(simd, 0.0);
    let mut sums = [zero; 4];
    for (a, b) in a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0) {
        let (a, b) = (f32x16::from_slice(simd, a), f32x16::from_slice(simd, b));
        let shared = (a * b).simd_gt(zero);
        for (sum, term) in sums.iter_mut().zip([zero + 1.0, a * a, b * b, (a - b) * (a - b)]) {
            *sum += shared.select(term, zero);
        }
    }
    let [shared, first, second, apart] = sums.map(|lanes| lanes.as_slice().iter().sum::<f32>());
    if shared < LEAST_SHARED * a.len() as f32 { 0.0 } else { 1.0 - apart.sqrt() / (first.sqrt() + second.sqrt()) }
}

/// The edges of the minutiae's convex hull, each as its start and its run to the next.
struct Hull(Vec<(Vec2, Vec2)>);

impl Hull {
    fn of(print: &Print) -> Hull {
        let points = print.minutiae().iter().map(|minutia| minutia.at.round().as_ivec2());
        let mut points: Vec<_> = points.map(|at| (at.x, at.y)).collect();
        points.sort_unstable();
        points.dedup();
        let corners =
            imageproc::geometry::convex_hull(points.iter().map(|&(x, y)| Point::new(x, y)).collect::<Vec<_>>());
        let corners: Vec<Vec2> = corners.iter().map(|corner| Vec2::new(corner.x as f32, corner.y as f32)).collect();
        Hull(corners.iter().zip(corners.iter().cycle().skip(1)).map(|(&from, &to)| (from, to - from)).collect())
    }

    fn is_within(&self, place: Vec2, margin: f32) -> bool {
        let near = |&(from, run): &(Vec2, Vec2)| {
            let along = ((place - from).dot(run) / run.length_squared().max(1.0)).clamp(0.0, 1.0);
            place.distance_squared(from + along * run) <= margin * margin
        };
        self.0.iter().all(|&(from, run)| run.perp_dot(place - from) > 0.0) || self.0.iter().any(near)
    }
}
