//! Reads the second network's output: 21 points of the hand in its window.

use glam::Vec2;

use super::graph::Shape;
use super::window::Window;

/// Pixels a side of the network's input.
pub(super) const SIDE: usize = 224;
/// The points as x, y and depth; presence; handedness.
pub(super) const OUTPUTS: [Shape; 3] = [Shape::list(1, 63), Shape::list(1, 1), Shape::list(1, 1)];

/// The points that stay put when fingers bend. With the two figures below, MediaPipe's rule for the next crop.
const STEADY_POINTS: [usize; 12] = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18];
const WINDOW_IN_BOXES: f32 = 2.0;
const SHIFT_IN_BOXES: f32 = 0.1;

/// One hand, as the networks see it.
#[derive(Clone, Debug)]
pub struct Landmarks {
    /// In picture pixels, and perhaps outside the picture: the wrist, then four points each for thumb, index, middle,
    /// ring and little finger, from the base to the tip.
    pub points: [Vec2; 21],
    /// The network's belief, from 0 to 1, that this is a hand.
    pub(super) presence: f32,
    /// Its belief, from 0 to 1, that this is a right hand, if the picture is not mirrored.
    pub rightness: f32,
}

impl Landmarks {
    pub(super) fn read(outputs: &[Vec<f32>], window: &Window) -> Landmarks {
        let point = |index: usize| Vec2::from_slice(&outputs[0][3 * index..]) / SIDE as f32;
        Landmarks {
            points: std::array::from_fn(|index| window.place(point(index))),
            presence: outputs[1][0],
            rightness: outputs[2][0],
        }
    }

    /// From the wrist to the knuckles.
    fn up(&self) -> Vec2 {
        (self.points[5] + self.points[13]) / 4.0 + self.points[9] / 2.0 - self.points[0]
    }

    /// The palm's length in pixels.
    pub(super) fn size(&self) -> f32 {
        self.up().length()
    }

    /// Whether `point` lies on this hand's palm.
    pub(super) fn covers(&self, point: Vec2) -> bool {
        self.middle().distance(point) < 0.6 * self.size()
    }

    pub(super) fn middle(&self) -> Vec2 {
        self.points[0] + self.up() * 0.6
    }

    /// The window that shows this hand as the network was trained to see it.
    pub(super) fn window(&self) -> Window {
        let right = self.up().normalize_or(Vec2::NEG_Y).perp();
        let upright = STEADY_POINTS.map(|index| Vec2::new(right.x, -right.y).rotate(self.points[index]));
        let low = upright.into_iter().fold(Vec2::INFINITY, Vec2::min);
        let high = upright.into_iter().fold(Vec2::NEG_INFINITY, Vec2::max);
        let centre = low.midpoint(high) - Vec2::Y * (high.y - low.y) * SHIFT_IN_BOXES;
        Window { centre: right.rotate(centre), across: right * (high - low).max_element() * WINDOW_IN_BOXES }
    }
}
