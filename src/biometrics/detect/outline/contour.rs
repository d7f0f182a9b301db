//! The lines along which a grey picture crosses a level, to a fraction of a pixel.
//!
//! Tracing reads only the pixels beside a line and needs no mask, so trying many levels is cheap.

use glam::{IVec2, Vec2};
use image::GrayImage;

// This was set by hand.

/// Pixels between the rows searched for a line to follow. The smallest hand of interest spans several.
const ROW_STEP: usize = 12;

/// A closed line with points one pixel apart. It runs clockwise on the screen round the higher side.
pub(super) struct Contour(pub Vec<Vec2>);

impl Contour {
    pub(super) fn len(&self) -> i32 {
        self.0.len() as i32
    }

    /// The point at `index`, which may run past either end.
    pub(super) fn at(&self, index: i32) -> Vec2 {
        let inside = self.0.get(index as usize);
        *inside.unwrap_or_else(|| &self.0[index.rem_euclid(self.len()) as usize])
    }

    /// Smooths `corners` and spaces points evenly along them.
    fn through(corners: &[Vec2]) -> Contour {
        let count = corners.len();
        let mut smooth = corners
            .windows(3)
            .chain([&[corners[count - 2], corners[count - 1], corners[0]][..]])
            .map(|three| (three[0] + three[1] + three[2]) / 3.0)
            .collect::<Vec<_>>();
        smooth.push(smooth[0]);
        let mut points = Vec::with_capacity(count);
        let mut ahead = 0.0;
        for pair in smooth.windows(2) {
            let length = pair[0].distance(pair[1]);
            while ahead < length {
                points.push(pair[0].lerp(pair[1], ahead / length));
                ahead += 1.0;
            }
            ahead -= length;
        }
        Contour(points)
    }
}

/// Every contour at least `shortest` pixels long round the parts of `plane` above `level`.
pub(super) fn trace(plane: &GrayImage, level: u8, shortest: usize) -> Vec<Contour> {
    let width = plane.width() as usize;
    let mut followed = vec![false; width * (plane.height() as usize).div_ceil(ROW_STEP)];
    let mut contours = Vec::new();
    let mut corners = Vec::new();
    for (y, row) in plane.chunks_exact(width).enumerate().step_by(ROW_STEP) {
        for x in 0..width {
            if row[x] > level && (x == 0 || row[x - 1] <= level) && !followed[y / ROW_STEP * width + x] {
                corners.clear();
                follow(plane, level, IVec2::new(x as i32, y as i32), &mut followed, &mut corners);
                if corners.len() >= shortest {
                    contours.push(Contour::through(&corners));
                }
            }
        }
    }
    contours
}

/// Walks the cracks between pixels above and below `level`, from the left edge of `start` and back to it.
fn follow(plane: &GrayImage, level: u8, start: IVec2, followed: &mut [bool], corners: &mut Vec<Vec2>) {
    let value = |at: IVec2| plane.get_pixel_checked(at.x as u32, at.y as u32).map(|pixel| pixel[0]);
    let above = |at: IVec2| value(at).is_some_and(|value| value > level);
    let (mut inside, mut outward) = (start, IVec2::NEG_X);
    loop {
        if outward == IVec2::NEG_X && (inside.y as usize).is_multiple_of(ROW_STEP) {
            followed[inside.y as usize / ROW_STEP * plane.width() as usize + inside.x as usize] = true;
        }
        let crossing = match (value(inside), value(inside + outward)) {
            (Some(high), Some(low)) => (f32::from(high - level) - 0.5) / f32::from(high - low),
            _ => 0.5,
        };
        corners.push(inside.as_vec2() + 0.5 + outward.as_vec2() * crossing);
        let forward = outward.perp();
        if !above(inside + forward) {
            outward = forward;
        } else if above(inside + forward + outward) {
            (inside, outward) = (inside + forward + outward, -forward);
        } else {
            inside += forward;
        }
        if inside == start && outward == IVec2::NEG_X {
            return;
        }
    }
}
