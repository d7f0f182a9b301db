//! A value at every point of a rectangle measured in millimetres.

use glam::{Vec2, uvec2};

use crate::imaging::Plane;

#[derive(Clone)]
pub(super) struct Field {
    corner: Vec2,
    cells_per_mm: f32,
    /// The furthest place that is read, in cells: just short of the last.
    end: Vec2,
    cells: Plane,
}

impl Field {
    pub(super) fn new([low, high]: [Vec2; 2], cell_mm: f32, mut value: impl FnMut(Vec2) -> f32) -> Field {
        let cells = ((high - low) / cell_mm).ceil().as_uvec2() + 2;
        let at = |x: usize, y: usize| value(low + uvec2(x as u32, y as u32).as_vec2() * cell_mm);
        let (end, cells) = (cells.as_vec2() - 1.01, Plane::from_fn(cells.x as usize, cells.y as usize, at));
        Field { corner: low, cells_per_mm: 1.0 / cell_mm, end, cells }
    }

    /// The interpolated value. The edges repeat for ever, which is what draws the forearm.
    #[inline(always)]
    pub(super) fn at(&self, point: Vec2) -> f32 {
        self.cells.sample(self.place(point))
    }

    /// Changes every value within `reach` millimetres of `centre` along both axes, given its offset from there.
    pub(super) fn paint(&mut self, centre: Vec2, reach: f32, change: impl Fn(Vec2, f32) -> f32) {
        let (first, last) = (self.place(centre - reach).as_uvec2(), self.place(centre + reach).as_uvec2() + 1);
        for y in first.y..=last.y {
            let row = self.cells.row_mut(y as usize);
            for x in first.x..=last.x {
                let value = &mut row[x as usize];
                *value = change(self.corner + uvec2(x, y).as_vec2() / self.cells_per_mm - centre, *value);
            }
        }
    }

    #[inline]
    fn place(&self, point: Vec2) -> Vec2 {
        ((point - self.corner) * self.cells_per_mm).max(Vec2::ZERO).min(self.end)
    }
}

/// Rises smoothly from 0 at `from` to 1 at `to`.
#[inline]
pub(super) fn ramp(value: f32, from: f32, to: f32) -> f32 {
    let part = ((value - from) / (to - from)).clamp(0.0, 1.0);
    part * part * (3.0 - 2.0 * part)
}
