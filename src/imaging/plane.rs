//! The one image type of real values.

use fearless_simd::dispatch;

use crate::simd;

/// A real value for each pixel, row after row.
#[derive(Clone)]
pub(crate) struct Plane {
    width: usize,
    height: usize,
    values: Vec<f32>,
}

impl Plane {
    /// # Panics
    /// Unless there are `width * height` values.
    pub(crate) fn new(width: usize, height: usize, values: Vec<f32>) -> Plane {
        assert_eq!(values.len(), width * height, "a plane has one value for each pixel");
        Plane { width, height, values }
    }

    pub(crate) fn zeros(width: usize, height: usize) -> Plane {
        Plane { width, height, values: vec![0.0; width * height] }
    }

    /// Calls `value` with the column and row of each pixel, in reading order.
    pub(crate) fn from_fn(width: usize, height: usize, mut value: impl FnMut(usize, usize) -> f32) -> Plane {
        let mut values = Vec::with_capacity(width * height);
        for y in 0..height {
            values.extend((0..width).map(|x| value(x, y)));
        }
        Plane { width, height, values }
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn height(&self) -> usize {
        self.height
    }

    pub(crate) fn values(&self) -> &[f32] {
        &self.values
    }

    pub(crate) fn at(&self, x: usize, y: usize) -> f32 {
        self.values[y * self.width + x]
    }

    pub(crate) fn row(&self, y: usize) -> &[f32] {
        &self.values[y * self.width..][..self.width]
    }

    pub(crate) fn row_mut(&mut self, y: usize) -> &mut [f32] {
        &mut self.values[y * self.width..][..self.width]
    }

    pub(crate) fn map(&self, change: impl Fn(f32) -> f32) -> Plane {
        self.zip(self, |value, _| change(value))
    }

    /// A function of each pixel and the same pixel of `other`.
    pub(crate) fn zip(&self, other: &Plane, join: impl Fn(f32, f32) -> f32) -> Plane {
        Plane::new(self.width, self.height, self.values.iter().zip(&other.values).map(|(&a, &b)| join(a, b)).collect())
    }

    /// As [`Plane::zip`], in place.
    pub(crate) fn combine(&mut self, other: &Plane, join: impl Fn(f32, f32) -> f32) {
        let (own, other) = (&mut self.values[..], &other.values[..]);
        dispatch!(simd::level(), _ => for (own, &other) in own.iter_mut().zip(other) {
            *own = join(*own, other);
        });
    }
}
