//! The part of a frame round the hand, in grey and at about the same scale whatever the camera and distance.

use glam::{UVec2, Vec2};

use crate::biometrics::detect::Region;
use crate::imaging::{Blur, Border, Picture, Plane};

// This was set by hand: a square patch then has at least one pixel for each of its samples.

/// The least number of sheet pixels across the palm square, where the frame has as many.
const PALM_PIXELS: f32 = 44.0;

pub(super) struct Sheet {
    grey: Plane,
    /// The frame's pixel at the top left.
    corner: UVec2,
    /// Frame pixels to one of the sheet's.
    factor: u32,
}

impl Sheet {
    /// Covers `points` and a palm's width round them, as far as the frame does.
    pub(super) fn around(frame: &Picture, points: impl Iterator<Item = Vec2>, palm_side: f32) -> Sheet {
        let (low, high) = points.fold((Vec2::MAX, Vec2::MIN), |(low, high), point| (low.min(point), high.max(point)));
        let corner = (low - palm_side / 2.0).as_uvec2();
        let end = (high + palm_side / 2.0).as_uvec2().min(frame.dimensions().into());
        let factor = ((palm_side / PALM_PIXELS) as u32).max(1);
        let size = end.saturating_sub(corner) / factor;
        let (width, block) = (size.x as usize, 3 * factor as usize);

        let mut values = Vec::with_capacity(size.element_product() as usize);
        let mut sums = vec![0_u32; width * block];
        for y in (0..size.y).filter(|_| width > 0) {
            sums.fill(0);
            for row in (corner.y + y * factor..).take(factor as usize) {
                let bytes = &frame.as_raw()[3 * (row as usize * frame.width() as usize + corner.x as usize)..];
                sums.iter_mut().zip(bytes).for_each(|(sum, &byte)| *sum += u32::from(byte));
            }
            let share = 1.0 / (block as f32 * factor as f32);
            values.extend(sums.chunks_exact(block).map(|sums| sums.iter().sum::<u32>() as f32 * share));
        }
        let grey = Plane::new(width, size.y as usize, values).blurred(&Blur::binomial(), Border::Zero);
        Sheet { grey, corner, factor }
    }

    /// `N` by `N` samples spread evenly over `region`, row by row. `None` unless all lie on the sheet.
    pub(super) fn sample<const N: usize>(&self, region: &Region) -> Option<[[f32; N]; N]> {
        let on_sheet = |point: Vec2| (point - self.corner.as_vec2()) / self.factor as f32 - 0.5;
        let edge = 0.5 - 0.5 / N as f32;
        let corners = [(-edge, -edge), (edge, -edge), (-edge, edge), (edge, edge)];
        let corners = corners.map(|(across, along)| on_sheet(region.at(across, along)));
        // The blur darkened the outermost pixels.
        let end = Vec2::new(self.grey.width() as f32, self.grey.height() as f32) - 2.0;
        let inside = |point: &Vec2| (point.cmpge(Vec2::ONE) & point.cmplt(end)).all();
        if !corners.iter().all(inside) {
            return None;
        }
        let [right, down] = [corners[1], corners[2]].map(|corner| (corner - corners[0]) / (N - 1) as f32);
        let mut samples = [[0.0; N]; N];
        for (y, row) in samples.iter_mut().enumerate() {
            for (x, sample) in row.iter_mut().enumerate() {
                *sample = self.grey.sample(corners[0] + right * x as f32 + down * y as f32);
            }
        }
        Some(samples)
    }
}
