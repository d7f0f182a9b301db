//! Draws that scatter a measure round its typical value.

use glam::{Vec2, vec2};

use crate::crypto::draws::Draws;

pub(super) trait Jitter {
    /// Up to `reach` either side of zero.
    fn within(&mut self, reach: f32) -> f32;

    fn offset(&mut self, reach: f32) -> Vec2 {
        vec2(self.within(reach), self.within(reach))
    }

    fn chance(&mut self, probability: f32) -> bool {
        self.within(0.5) + 0.5 < probability
    }
}

impl Jitter for Draws {
    fn within(&mut self, reach: f32) -> f32 {
        self.between(-reach, reach)
    }
}
