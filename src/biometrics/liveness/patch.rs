//! Finds a small patch of one frame again in another, to a fraction of a pixel and whatever the light.
//!
//! A coarse search by correlation is followed by Lucas and Kanade's refinement.

use glam::{Mat2, Vec2};

use super::sheet::Sheet;
use crate::biometrics::detect::Region;
use crate::simd;

// The numbers here were set by hand, as were the small floors and penalties below.

/// Samples a side.
const SIDE: usize = 12;
/// How far the coarse search looks, in samples.
const REACH: usize = 4;
const MOST_STEPS: usize = 5;
/// A step this short, in samples, ends the refinement.
const SHORT_STEP: f32 = 0.03;
/// Keeps a patch from sliding along an edge, where nothing holds it. Beside gradients that square to about 0.3.
const DAMPING: f32 = 0.004;
/// How many of a patch's samples count as independent.
const INDEPENDENT_SAMPLES: f32 = 12.0;

type Samples = [[f32; SIDE]; SIDE];

pub(super) struct Patch {
    /// Without mean or tilt of brightness, and of length 1.
    pattern: Samples,
    /// How the pattern changes across and along, a sample.
    gradients: [Samples; 2],
    /// The gradients' products with each other: how firmly each direction is held.
    structure_tensor: Mat2,
}

/// Where a patch was found.
#[derive(Clone, Copy)]
pub(super) struct Match {
    pub(super) centre: Vec2,
    /// The correlation there, from -1 to 1.
    pub(super) likeness: f32,
    /// Of the centre, in squared frame pixels.
    pub(super) covariance: Mat2,
}

impl Patch {
    pub(super) fn cut(sheet: &Sheet, region: &Region) -> Option<Patch> {
        let wide: [_; SIDE + 2] = sheet.sample(&widened(region, 1))?;
        let pattern = levelled(part(&wide, 1, 1));
        let length = dot(&pattern, &pattern).sqrt();
        let pattern = pattern.map(|row| row.map(|value| value / length));
        let gradients = [(2, 1), (1, 2)].map(|(x, y)| {
            let gradient = levelled(combined(&part(&wide, x, y), -1.0, &part(&wide, 2 - x, 2 - y)));
            let gradient = gradient.map(|row| row.map(|value| value / (2.0 * length)));
            // A change of contrast must not pass for a shift.
            combined(&gradient, -dot(&gradient, &pattern), &pattern)
        });
        let structure_tensor =
            Mat2::from_cols_array_2d(&[0, 1].map(|a| [0, 1].map(|b| dot(&gradients[a], &gradients[b]))));
        structure_tensor.is_finite().then_some(Patch { pattern, gradients, structure_tensor })
    }

    /// The correlation with `region` as it lies.
    pub(super) fn likeness(&self, sheet: &Sheet, region: &Region) -> Option<f32> {
        Some(self.correlation(&levelled(sheet.sample(region)?)))
    }

    /// The best match within [`REACH`] of `guess`.
    pub(super) fn search(&self, sheet: &Sheet, guess: &Region) -> Option<Match> {
        let Some(wide) = sheet.sample::<{ SIDE + 2 * REACH }>(&widened(guess, REACH)) else {
            return self.refine(sheet, guess);
        };
        let shifts = (0..=2 * REACH).step_by(2).flat_map(|y| (0..=2 * REACH).step_by(2).map(move |x| (x, y)));
        let scored = shifts.map(|(x, y)| {
            let shift = Vec2::new(x as f32, y as f32) - REACH as f32;
            // Along an edge every shift fits, so the shortest wins.
            (shift / SIDE as f32, self.correlation(&levelled(part(&wide, x, y))) - 0.004 * shift.length())
        });
        let (shift, _) = scored.max_by(|a, b| a.1.total_cmp(&b.1))?;
        self.refine(sheet, &Region { centre: guess.at(shift.x, shift.y), ..*guess })
    }

    /// The nearest good match to `guess`.
    pub(super) fn refine(&self, sheet: &Sheet, guess: &Region) -> Option<Match> {
        let to_frame = Mat2::from_cols(guess.across, guess.along) / SIDE as f32;
        let looseness = (self.structure_tensor + Mat2::IDENTITY * DAMPING).inverse();
        let (mut region, mut likeness) = (*guess, 0.0);
        for _ in 0..MOST_STEPS {
            let seen = levelled(sheet.sample(&region)?);
            likeness = self.correlation(&seen);
            let pull = Vec2::new(dot(&self.gradients[0], &seen), dot(&self.gradients[1], &seen));
            let step = (looseness * pull / dot(&seen, &seen).sqrt()).clamp_length_max(1.0);
            region.centre -= to_frame * step;
            if step.length() < SHORT_STEP {
                break;
            }
        }
        let noise = (1.0 / (likeness * likeness) - 1.0).max(0.01) / INDEPENDENT_SAMPLES;
        let covariance =
            to_frame * (self.structure_tensor + Mat2::IDENTITY * 1e-4).inverse() * noise * to_frame.transpose();
        (likeness > 0.0 && region.centre.is_finite()).then_some(Match { centre: region.centre, likeness, covariance })
    }

    fn correlation(&self, seen: &Samples) -> f32 {
        dot(&self.pattern, seen) / dot(seen, seen).sqrt().max(1e-3)
    }
}

/// `region` with `margin` more samples on every side.
fn widened(region: &Region, margin: usize) -> Region {
    let scale = (SIDE + 2 * margin) as f32 / SIDE as f32;
    Region { centre: region.centre, across: region.across * scale, along: region.along * scale }
}

fn part<const N: usize>(wide: &[[f32; N]; N], left: usize, top: usize) -> Samples {
    std::array::from_fn(|y| std::array::from_fn(|x| wide[top + y][left + x]))
}

/// Removes the plane that fits best, since light changes smoothly.
fn levelled(mut samples: Samples) -> Samples {
    let ramp: [f32; SIDE] = std::array::from_fn(|nth| nth as f32 - (SIDE - 1) as f32 / 2.0);
    let (mut sums, mut moments) = ([0.0; SIDE], [0.0; SIDE]);
    for (row, y) in samples.iter().zip(ramp) {
        for x in 0..SIDE {
            sums[x] += row[x];
            moments[x] += row[x] * y;
        }
    }
    let ramp_square = (SIDE * SIDE * (SIDE * SIDE - 1)) as f32 / 12.0;
    let mean = sums.iter().sum::<f32>() / (SIDE * SIDE) as f32;
    let across = sums.iter().zip(ramp).map(|(sum, x)| sum * x).sum::<f32>() / ramp_square;
    let along = moments.iter().sum::<f32>() / ramp_square;
    for (row, y) in samples.iter_mut().zip(ramp) {
        row.iter_mut().zip(ramp).for_each(|(value, x)| *value -= mean + across * x + along * y);
    }
    samples
}

fn combined(a: &Samples, times: f32, b: &Samples) -> Samples {
    std::array::from_fn(|y| std::array::from_fn(|x| a[y][x] + times * b[y][x]))
}

fn dot(a: &Samples, b: &Samples) -> f32 {
    simd::dot::<SIDE>(a.as_flattened(), b.as_flattened())
}
