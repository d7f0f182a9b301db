//! A value at every point of a rectangle measured in millimetres.

use glam::{UVec2, Vec2, uvec2};

#[derive(Clone)]
pub struct Field {
    corner: Vec2,
    cells_per_mm: f32,
    cells: UVec2,
    values: Vec<f32>,
}

impl Field {
    pub fn new([low, high]: [Vec2; 2], cell_mm: f32, mut value: impl FnMut(Vec2) -> f32) -> Field {
        let cells = ((high - low) / cell_mm).ceil().as_uvec2() + 2;
        let points = (0..cells.y).flat_map(|y| (0..cells.x).map(move |x| low + uvec2(x, y).as_vec2() * cell_mm));
        Field { corner: low, cells_per_mm: 1.0 / cell_mm, cells, values: points.map(&mut value).collect() }
    }

    /// The interpolated value. The edges repeat for ever, which is what draws the forearm.
    #[inline]
    pub fn at(&self, point: Vec2) -> f32 {
        let place = self.place(point);
        let (x, y, width) = (place.x as i32, place.y as i32, self.cells.x as usize);
        let near = &self.values[y as usize * width + x as usize..][..width + 2];
        let (right, down) = (place.x - x as f32, place.y - y as f32);
        let top = near[0] + (near[1] - near[0]) * right;
        let bottom = near[width] + (near[width + 1] - near[width]) * right;
        top + (bottom - top) * down
    }

    /// Changes every value within `reach` millimetres of `centre` along both axes, given its offset from there.
    pub fn paint(&mut self, centre: Vec2, reach: f32, change: impl Fn(Vec2, f32) -> f32) {
        let (first, last) = (self.place(centre - reach).as_uvec2(), self.place(centre + reach).as_uvec2() + 1);
        for y in first.y..=last.y {
            for x in first.x..=last.x {
                let value = &mut self.values[(y * self.cells.x + x) as usize];
                *value = change(self.corner + uvec2(x, y).as_vec2() / self.cells_per_mm - centre, *value);
            }
        }
    }

    #[inline]
    fn place(&self, point: Vec2) -> Vec2 {
        ((point - self.corner) * self.cells_per_mm).max(Vec2::ZERO).min(self.cells.as_vec2() - 1.01)
    }
}

/// Rises smoothly from 0 at `from` to 1 at `to`.
#[inline]
pub fn ramp(value: f32, from: f32, to: f32) -> f32 {
    let part = ((value - from) / (to - from)).clamp(0.0, 1.0);
    part * part * (3.0 - 2.0 * part)
}
