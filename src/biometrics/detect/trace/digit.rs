//! Traces one finger or thumb: up one edge, round the tip and down the other.

use std::f32::consts::PI;

use glam::Vec2;

use super::snap::{Edge, Station, snap};
use crate::biometrics::detect::pose::Digit;
use crate::imaging::Picture;

// The numbers here were set by hand. They shape the geometry, so a change needs a new record format.

/// Stations along each edge, and round the tip.
const ON_EDGE: usize = 12;
const ON_TIP: usize = 7;
/// The edges start at this share of the length, clear of the webs.
const FIRST_STATION: f32 = 0.15;
/// The width at the first station and at the last, as shares of the mean.
const TAPER: (f32, f32) = (1.1, 0.87);
/// How far the first and the second pass look, in mean widths.
const REACHES: [f32; 2] = [0.38, 0.2];

pub(crate) struct Traced {
    pub(crate) digit: Digit,
    /// From the base on the thumb's side to the base on the little finger's.
    pub(super) edges: Vec<Edge>,
}

impl Traced {
    /// Traces a digit about `width` wide, whose base is level with `root`. `turn` is 1 where a quarter turn clockwise
    /// from its axis leads to the little finger, and otherwise -1.
    pub(super) fn near(picture: &Picture, rough: Digit, root: Vec2, width: f32, turn: f32) -> Traced {
        let level_with =
            |point: Vec2, digit: Digit| digit.tip + (point - digit.tip).project_onto_normalized(digit.axis());
        let mut traced = Traced { digit: Digit { base: level_with(root, rough), ..rough }, edges: Vec::new() };
        let mut radius = width / 2.0;
        for reach in REACHES {
            traced.edges = snap(picture, &stations(traced.digit, radius, turn), reach * width);
            radius = traced.widths::<1>()[0] / 2.0;
            let [low, high] = traced.by_parts(|left, right| left.midpoint(right));
            let axis = Digit { base: low, tip: high };
            let end = &traced.edges[ON_EDGE + ON_TIP / 2 - 1..][..3];
            let tip = end.iter().map(|edge| edge.at).sum::<Vec2>() / end.len() as f32;
            traced.digit = Digit { base: level_with(root, axis), tip: level_with(tip, axis) };
        }
        traced
    }

    /// The mean width of each of `N` equal parts, from the base up.
    pub(crate) fn widths<const N: usize>(&self) -> [f32; N] {
        self.by_parts(|left, right| right - left).map(Vec2::length)
    }

    /// The mean of `value` over facing points of the two edges, in each of `N` equal parts.
    fn by_parts<const N: usize>(&self, value: impl Fn(Vec2, Vec2) -> Vec2) -> [Vec2; N] {
        let mut pairs = self.edges.iter().zip(self.edges.iter().rev()).map(|(left, right)| value(left.at, right.at));
        std::array::from_fn(|_| pairs.by_ref().take(ON_EDGE / N).sum::<Vec2>() / (ON_EDGE / N) as f32)
    }

    pub(crate) fn perimeter(&self) -> f32 {
        let traced: f32 = self.edges.windows(2).map(|pair| pair[0].at.distance(pair[1].at)).sum();
        traced + self.feet().iter().map(|foot| (*foot - self.digit.base).dot(self.digit.axis())).sum::<f32>()
    }

    /// The two ends of the traced line.
    pub(super) fn feet(&self) -> [Vec2; 2] {
        [self.edges[0].at, self.edges[self.edges.len() - 1].at]
    }
}

fn stations(digit: Digit, radius: f32, turn: f32) -> Vec<Station> {
    let (axis, sideways) = (digit.axis(), digit.axis().perp() * turn);
    let (first, last) = (digit.base.lerp(digit.tip, FIRST_STATION), digit.tip - axis * radius * TAPER.1);
    let station = |share: f32, outward: Vec2| {
        let skin = first.lerp(last, share);
        Station { at: skin + outward * radius * (TAPER.0 + (TAPER.1 - TAPER.0) * share), outward, skin }
    };
    let edge = |outward| (0..ON_EDGE).map(move |index| station(index as f32 / ON_EDGE as f32, outward));
    let tip = (0..ON_TIP).map(|index| {
        let (sine, cosine) = (PI * index as f32 / (ON_TIP - 1) as f32).sin_cos();
        station(1.0, axis * sine - sideways * cosine)
    });
    edge(-sideways).chain(tip).chain(edge(sideways).rev()).collect()
}
