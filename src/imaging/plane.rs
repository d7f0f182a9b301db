//! The one image type of real values.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use crate::simd;

/// A real value for each pixel, row after row.
#[derive(Clone)]
pub(crate) struct Plane {
    /// Narrow, so that the compiler knows that sums of it cannot overflow, and drops bounds checks.
    width: u32,
    height: usize,
    values: Vec<f32>,
}

impl Plane {
    /// # Panics
    /// Unless there are `width * height` values.
    pub(crate) fn new(width: usize, height: usize, values: Vec<f32>) -> Plane {
        assert_eq!(values.len(), width * height, "a plane has one value for each pixel");
        Plane { width: width.try_into().expect("no picture is that wide"), height, values }
    }

    pub(crate) fn zeros(width: usize, height: usize) -> Plane {
        Plane::new(width, height, vec![0.0; width * height])
    }

    /// Calls `value` with the column and row of each pixel, in reading order.
    pub(crate) fn from_fn(width: usize, height: usize, mut value: impl FnMut(usize, usize) -> f32) -> Plane {
        let mut values = Vec::with_capacity(width * height);
        for y in 0..height {
            values.extend((0..width).map(|x| value(x, y)));
        }
        Plane::new(width, height, values)
    }

    pub(crate) fn width(&self) -> usize {
        self.width as usize
    }

    pub(crate) fn height(&self) -> usize {
        self.height
    }

    pub(crate) fn values(&self) -> &[f32] {
        &self.values
    }

    pub(crate) fn at(&self, x: usize, y: usize) -> f32 {
        self.values[y * self.width() + x]
    }

    pub(crate) fn row(&self, y: usize) -> &[f32] {
        &self.values[y * self.width()..][..self.width()]
    }

    pub(crate) fn row_mut(&mut self, y: usize) -> &mut [f32] {
        let width = self.width();
        &mut self.values[y * width..][..width]
    }

    pub(crate) fn map(&self, change: impl Fn(f32) -> f32) -> Plane {
        self.zip(self, |value, _| change(value))
    }

    /// A function of each pixel and the same pixel of `other`.
    pub(crate) fn zip(&self, other: &Plane, join: impl Fn(f32, f32) -> f32) -> Plane {
        Plane::new(
            self.width(),
            self.height,
            self.values.iter().zip(&other.values).map(|(&a, &b)| join(a, b)).collect(),
        )
    }

    /// As [`Plane::zip`], in place. It vectorises if `join` captures by value.
    pub(crate) fn combine(&mut self, other: &Plane, join: impl Fn(f32, f32) -> f32) {
        dispatch!(simd::level(), simd => combine(simd, &mut self.values, &other.values, join));
    }
}

#[simd]
fn combine<S: Simd, F: Fn(f32, f32) -> f32>(_: S, values: &mut [f32], others: &[f32], join: F) {
    for (value, &other) in values.iter_mut().zip(others) {
        *value = join(*value, other);
    }
}
