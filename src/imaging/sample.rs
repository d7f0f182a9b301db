//! Reads pictures and planes between their pixels, by bilinear interpolation.
//!
//! Stored templates depend on how these sums round. So a picture is mixed as `a * (1 - t) + b * t` and a plane as
//! `a + (b - a) * t`, and [`luma_at`] and [`colour_at`] each keep their own weights past the last pixel's centre.

use std::ops::{Add, Mul};

use glam::{Vec2, Vec3A};

use super::{Picture, Plane};

/// The colour at a point. The first pixel's centre is at (0.5, 0.5), and the border repeats beyond the picture.
#[inline]
pub fn colour_at(picture: &Picture, at: Vec2) -> Vec3A {
    let at = (at - 0.5).max(Vec2::ZERO).min(Vec2::new(picture.width() as f32, picture.height() as f32) - 1.0);
    let near = at.as_ivec2();
    mix(picture, (near.x as usize, near.y as usize), at - near.as_vec2(), |pixel| Vec3A::from(pixel.map(f32::from)))
}

/// As [`colour_at`], for `(R + 2G + B) / 4`. Blue keeps some detail when red and green are clipped.
#[inline]
pub(crate) fn luma_at(picture: &Picture, at: Vec2) -> f32 {
    let split = |at: f32, side: u32| {
        let at = (at - 0.5).max(0.0);
        let pixel = (at as u32 as usize).min(side as usize - 1);
        (pixel, (at - pixel as f32).min(1.0))
    };
    let ((left, across), (top, down)) = (split(at.x, picture.width()), split(at.y, picture.height()));
    let luma = |pixel: [u8; 3]| {
        let [red, green, blue] = pixel.map(i32::from);
        (red + 2 * green + blue) as f32
    };
    mix(picture, (left, top), Vec2::new(across, down), luma) / 4.0
}

/// The `value` of a pixel, moved by `part` toward those of the pixels to its right and below it.
#[inline(always)]
fn mix<T>(picture: &Picture, (left, top): (usize, usize), part: Vec2, value: impl Fn([u8; 3]) -> T) -> T
where
    T: Add<Output = T> + Mul<f32, Output = T>,
{
    let (width, height) = (picture.width() as usize, picture.height() as usize);
    let (right, bottom) = ((left + 1).min(width - 1), (top + 1).min(height - 1));
    let (pixels, _) = picture.as_raw().as_chunks::<3>();
    let row = |y: usize| value(pixels[y * width + left]) * (1.0 - part.x) + value(pixels[y * width + right]) * part.x;
    row(top) * (1.0 - part.y) + row(bottom) * part.y
}

impl Plane {
    /// The value at a point between the first pixel, at (0, 0), and the last.
    #[inline]
    pub(crate) fn sample(&self, point: Vec2) -> f32 {
        let (rows, part) = self.neighbours(point);
        let [top, bottom] = rows.map(|[left, right]| left + (right - left) * part.x);
        top + (bottom - top) * part.y
    }

    /// The four pixels round a point, row by row, and how far the point lies from the first.
    #[inline]
    pub(crate) fn neighbours(&self, point: Vec2) -> ([[f32; 2]; 2], Vec2) {
        let (pixel, width) = (point.as_ivec2(), self.width());
        let rest = &self.values()[pixel.y as usize * width + pixel.x as usize..];
        let rows = match rest.get(..width + 2) {
            Some(near) => [[near[0], near[1]], [near[width], near[width + 1]]],
            None => last_neighbours(rest, width),
        };
        (rows, point - pixel.as_vec2())
    }
}

/// On the last row or column some neighbours do not exist. They have no weight there, so any value will do.
#[cold]
fn last_neighbours(rest: &[f32], width: usize) -> [[f32; 2]; 2] {
    [[0, 1], [width, width + 1]].map(|row| row.map(|step| rest[step.min(rest.len() - 1)]))
}

#[cfg(test)]
mod tests {
    use glam::vec2;

    use super::*;

    #[test]
    fn a_ramp_is_read_exactly_up_to_the_last_pixel_at_any_size() {
        for (width, height) in [(1, 1), (1, 4), (4, 1), (3, 5)] {
            let plane = Plane::from_fn(width, height, |x, y| (4 * x + 16 * y) as f32);
            let picture = Picture::from_fn(width as u32, height as u32, |x, y| [(4 * x + 16 * y) as u8; 3].into());
            let last = vec2(width as f32, height as f32) - 1.0;
            for share in [vec2(0.0, 0.0), vec2(0.25, 0.75), vec2(1.0, 0.625), vec2(0.625, 1.0), vec2(1.0, 1.0)] {
                let (at, expected) = (share * last, (share * last).dot(vec2(4.0, 16.0)));
                let found = [plane.sample(at), luma_at(&picture, at + 0.5), colour_at(&picture, at + 0.5).y];
                assert_eq!(found, [expected; 3], "{at} of {width}x{height}");
            }
            for (beyond, edge) in [(vec2(-9.0, -9.0), 0.0), (last + 9.0, plane.sample(last))] {
                assert_eq!([luma_at(&picture, beyond), colour_at(&picture, beyond).y], [edge; 2]);
            }
        }
    }
}
