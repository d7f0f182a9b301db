//! A grid of real values.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use crate::biometrics::finger::print::bell;
use crate::simd;

#[derive(Clone)]
pub struct Plane {
    pub width: usize,
    pub height: usize,
    pub values: Vec<f32>,
}

impl Plane {
    pub fn from_fn(width: usize, height: usize, mut value: impl FnMut(usize, usize) -> f32) -> Plane {
        let mut values = Vec::with_capacity(width * height);
        for y in 0..height {
            values.extend((0..width).map(|x| value(x, y)));
        }
        Plane { width, height, values }
    }

    pub fn at(&self, x: usize, y: usize) -> f32 {
        self.values[y * self.width + x]
    }

    pub fn map(&self, change: impl Fn(f32) -> f32) -> Plane {
        self.zip(self, |value, _| change(value))
    }

    pub fn zip(&self, other: &Plane, join: impl Fn(f32, f32) -> f32) -> Plane {
        Plane { values: self.values.iter().zip(&other.values).map(|(&a, &b)| join(a, b)).collect(), ..*self }
    }

    /// The plane inside a border of zeros.
    pub fn padded(&self, border: usize) -> Plane {
        let (width, height) = (self.width + 2 * border, self.height + 2 * border);
        let mut values = vec![0.0; width * height];
        for (to, from) in values.chunks_exact_mut(width).skip(border).zip(self.values.chunks_exact(self.width)) {
            to[border..][..self.width].copy_from_slice(from);
        }
        Plane { width, height, values }
    }

    /// A Gaussian blur in which the edge values go on for ever.
    pub fn blurred(&self, sigma: f32) -> Plane {
        self.filtered(sigma, true)
    }

    /// A Gaussian blur with zeros outside the plane.
    pub fn faded(&self, sigma: f32) -> Plane {
        self.filtered(sigma, false)
    }

    fn filtered(&self, sigma: f32, extend: bool) -> Plane {
        let reach = (3.0 * sigma).ceil() as i32;
        let taps: Vec<f32> = (-reach..=reach).map(|offset| bell((offset * offset) as f32, sigma)).collect();
        let total: f32 = taps.iter().sum();
        let taps: Vec<f32> = taps.iter().map(|tap| tap / total).collect();
        dispatch!(simd::level(), simd => convolve(simd, self, &taps, extend))
    }
}

#[simd]
fn convolve<S: Simd>(_: S, plane: &Plane, taps: &[f32], extend: bool) -> Plane {
    let (&Plane { width, height, .. }, reach) = (plane, taps.len() / 2);
    let mut values = vec![0.0; width * height];
    let mut line = vec![0.0; width + 2 * reach];
    for (y, row) in values.chunks_exact_mut(width).enumerate() {
        line.fill(0.0);
        for (offset, &tap) in taps.iter().enumerate() {
            let source = (y + offset).saturating_sub(reach).min(height - 1);
            if extend || source + reach == y + offset {
                add_scaled(&mut line[reach..], &plane.values[source * width..][..width], tap);
            }
        }
        if extend {
            let (first, last) = (line[reach], line[reach + width - 1]);
            line[..reach].fill(first);
            line[reach + width..].fill(last);
        }
        for (offset, &tap) in taps.iter().enumerate() {
            add_scaled(row, &line[offset..], tap);
        }
    }
    Plane { width, height, values }
}

#[inline(always)]
fn add_scaled(sums: &mut [f32], values: &[f32], scale: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += scale * value;
    }
}
