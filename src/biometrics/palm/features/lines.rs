//! Where dark lines run in the palm, and in which direction.

use std::f32::consts::{PI, TAU};
use std::sync::LazyLock;

use super::patch::{PALM_PIXELS, Patch, SIDE, blurred};
use crate::imaging::{Border, Plane, Tap};

/// The cosine and sine of twice and four times a line's angle. Four numbers hold nearly all that six directions do,
/// and are uncorrelated.
pub(crate) const CHANNELS: usize = 4;
const DIRECTIONS: usize = 6;
/// How far a line filter looks, in pixels: as far as its envelope stays above the faintest weight that is kept.
const REACH: isize = 7;

// In pixels of a plane. Chosen for the worst genuine scores at the least correlation between neighbouring bits; the
// optimum is flat.
const LINE_WIDTH: f32 = 1.75;
const LINE_LENGTH: f32 = 2.8;
const WAVELENGTH: f32 = 7.3;
const NEIGHBOURHOOD: f32 = 4.3;
const SMOOTHING: f32 = 1.9;

/// Filter energy of about the rounding of 8-bit grey levels. Less than this is not amplified.
const NOISE_ENERGY: f32 = 2e-5;
/// Set by hand: an empty area gets 1.4 times the gain of a typical one, and no more.
const TYPICAL_FLOOR: f32 = 1.0;

/// Line directions at every pixel, with light and contrast taken out.
pub(crate) struct Lines {
    pub(crate) channels: [Plane; CHANNELS],
    /// The typical strength of lines in the palm square before contrast was taken out, in log brightness.
    pub(super) contrast: f32,
    /// Low along the deepest creases, and highest away from any.
    pub(super) gain: Plane,
}

impl Lines {
    pub(crate) fn of(patch: &Patch) -> Lines {
        static FILTERS: LazyLock<[Vec<Tap>; DIRECTIONS]> = LazyLock::new(|| std::array::from_fn(line_filter));
        let shade = patch.shade.padded(REACH as usize, Border::Replicate);
        let mut responses = FILTERS.each_ref().map(|taps| shade.filtered(taps));
        responses.iter_mut().for_each(|response| response.combine(&patch.seen, |value, seen| value * seen));
        let (gain, typical) = levelling(&responses, TYPICAL_FLOOR, NOISE_ENERGY);
        // Only dark lines count: the bright ridge beside a crease moves with the light.
        responses.iter_mut().for_each(|response| response.combine(&gain, |value, gain| value.max(0.0) * gain));
        let channels = std::array::from_fn(|channel| blurred(&harmonic(&responses, channel), SMOOTHING));
        Lines { channels, contrast: typical.sqrt(), gain }
    }
}

/// The gain that evens out the local energy of `planes`, and their typical energy in the palm square. `floor` times
/// that typical energy, plus `noise`, keeps empty areas from being amplified as much as busy ones.
pub(super) fn levelling(planes: &[Plane], floor: f32, noise: f32) -> (Plane, f32) {
    let mut energy = Plane::zeros(SIDE, SIDE);
    planes.iter().for_each(|plane| energy.combine(plane, |sum, value| sum + value * value));
    let margin = (SIDE - PALM_PIXELS as usize) / 2;
    let square = || (margin..SIDE - margin).step_by(3);
    let mut values: Vec<f32> =
        square().flat_map(|y| square().map(move |x| (x, y))).map(|(x, y)| energy.at(x, y)).collect();
    let middle = values.len() / 2;
    let typical = *values.select_nth_unstable_by(middle, f32::total_cmp).1;
    let mut gain = blurred(&energy, NEIGHBOURHOOD);
    gain.combine(&energy, move |local, _| 1.0 / (local + floor * typical + noise).sqrt());
    (gain, typical)
}

fn angle(direction: usize) -> f32 {
    direction as f32 * PI / DIRECTIONS as f32
}

fn harmonic(responses: &[Plane], channel: usize) -> Plane {
    let mut sum = Plane::zeros(SIDE, SIDE);
    for (direction, response) in responses.iter().enumerate() {
        let phase = angle(direction) * [2.0, 4.0][channel / 2];
        let weight = [libm::cosf(phase), libm::sinf(phase)][channel % 2];
        sum.combine(response, move |sum, value| sum + value * weight);
    }
    sum
}

/// An even Gabor filter of unit length that sums to zero and answers positively to a dark line.
fn line_filter(direction: usize) -> Vec<Tap> {
    /// Set by hand. The envelope falls to this at two and a half standard deviations.
    const FAINTEST: f32 = 0.04;
    let (sin, cos) = libm::sincosf(angle(direction));
    let mut shape = Vec::new();
    for (dx, dy) in (-REACH..=REACH).flat_map(|dy| (-REACH..=REACH).map(move |dx| (dx, dy))) {
        let (across, along) = (dx as f32 * cos + dy as f32 * sin, dy as f32 * cos - dx as f32 * sin);
        let (u, v) = (across / LINE_WIDTH, along / LINE_LENGTH);
        let envelope = libm::expf(-(u * u + v * v) / 2.0);
        if envelope > FAINTEST {
            shape.push((dx, dy, envelope, libm::cosf(TAU * across / WAVELENGTH)));
        }
    }
    let mass: f32 = shape.iter().map(|&(_, _, envelope, _)| envelope).sum();
    let mean = shape.iter().map(|&(_, _, envelope, wave)| envelope * wave).sum::<f32>() / mass;
    let taps = shape.iter().map(|&(dx, dy, envelope, wave)| Tap { dx, dy, weight: envelope * (mean - wave) });
    let length = taps.clone().map(|tap| tap.weight * tap.weight).sum::<f32>().sqrt();
    taps.map(|tap| Tap { weight: tap.weight / length, ..tap }).collect()
}
