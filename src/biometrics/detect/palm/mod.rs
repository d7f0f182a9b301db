//! Settles a rough palm square on the palm itself.
//!
//! Webs move as fingers spread, and landmarks jitter. So a linear regression reads from the picture round the square
//! how to move it, and is applied until the square comes to rest (the supervised descent method). Where it rests depends
//! on the hand and not on where it started, which is why both finders give the same square.

mod patch;

use glam::Vec4;

use super::Region;
pub(super) use patch::{FEATURES, Features, Lines, Surroundings};

// The numbers here were set by hand, unless a measurement is given.

const COARSE_STEPS: usize = 2;
const MOST_FINE_STEPS: usize = 6;
/// The square is at rest once a step is smaller than this, in palm sides.
const AT_REST: f32 = 0.003;
/// No step is longer, in palm sides, whatever the picture shows.
const LONGEST_STEP: f32 = 0.3;

/// How much each finder's own square is trusted. Chosen by repeatability on held-out hands.
pub(super) const LANDMARK_PULL: f32 = 0.15;
pub(super) const OUTLINE_PULL: f32 = 0.05;

/// Four linear functions of the features.
#[derive(Clone)]
pub(super) struct Regression(pub Vec<Vec4>);

impl Regression {
    fn of(&self, features: &Features) -> Vec4 {
        self.0.iter().zip(features).map(|(weights, feature)| weights * feature).sum()
    }
}

#[derive(Clone)]
pub(super) struct Aligner {
    /// The move toward the palm from far off, and from nearby.
    pub(super) coarse: Regression,
    pub(super) fine: Regression,
    /// [`Settled::handness`] and [`Settled::palmness`].
    pub(super) verdicts: Regression,
}

/// A square at rest, and what it shows.
#[derive(Clone, Copy)]
pub(super) struct Settled {
    pub(super) palm: Region,
    /// About 1 on a hand, and -1 on anything else.
    pub(super) handness: f32,
    /// About 1 on a palm, and -1 on the back of a hand.
    pub(super) palmness: f32,
}

impl Aligner {
    /// Each fine step also goes back by the share `pull` toward `rough`, which holds a square that the picture says
    /// little about.
    pub(super) fn settle(&self, surroundings: &Surroundings, rough: &Region, pull: f32) -> Settled {
        let mut palm = *rough;
        let mut verdicts = Vec4::ZERO;
        for number in 0..COARSE_STEPS + MOST_FINE_STEPS {
            let features = surroundings.describe(&palm);
            let step = if number < COARSE_STEPS {
                self.coarse.of(&features)
            } else {
                self.fine.of(&features) + palm.move_to(rough) * pull
            };
            palm = palm.moved(step.clamp_length_max(LONGEST_STEP));
            verdicts = self.verdicts.of(&features);
            if number >= COARSE_STEPS && step.length() < AT_REST {
                break;
            }
        }
        Settled { palm, handness: verdicts.x, palmness: verdicts.y }
    }
}
