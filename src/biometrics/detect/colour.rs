//! Reads a picture between its pixels.

use glam::{Vec2, Vec3A};

use crate::imaging::Picture;

/// The colour at a point, interpolated between the four nearest pixels. The border repeats beyond the picture.
#[inline]
pub fn colour_at(picture: &Picture, at: Vec2) -> Vec3A {
    let (width, height) = (picture.width() as usize, picture.height() as usize);
    let at = (at - 0.5).max(Vec2::ZERO).min(Vec2::new(width as f32, height as f32) - 1.0);
    let near = at.as_ivec2();
    let (x, y, part) = (near.x as usize, near.y as usize, at - near.as_vec2());
    let pixels = picture.as_chunks::<3>().0;
    let pixel = |x: usize, y: usize| Vec3A::from(pixels[y * width + x].map(f32::from));
    let row = |y| pixel(x, y).lerp(pixel((x + 1).min(width - 1), y), part.x);
    row(y).lerp(row((y + 1).min(height - 1)), part.y)
}
