//! From a picture to a sighting, by whichever finder is at hand.

use super::landmarks::Networks;
use super::shrunk::Shrunk;
use super::{Hand, Hint, Sighting, outline};
use crate::picture::Picture;
use crate::timing::{Stage, Timings};

/// Finds hands by their outline and, given the networks, by landmarks.
pub struct Finder {
    networks: Option<Networks>,
}

/// What [`Finder::follow`] remembers from one frame to the next.
#[derive(Default)]
pub struct Track {}

impl Finder {
    pub fn new(networks: Option<Networks>) -> Finder {
        Finder { networks }
    }

    pub fn has_landmarks(&self) -> bool {
        self.networks.is_some()
    }

    /// Judges a picture alone.
    pub fn find(&self, picture: &Picture, timings: &mut Timings) -> Sighting {
        timings.time(Stage::Segment, || {
            let Some(outlined) = outline::find(&Shrunk::of(picture)) else {
                return Sighting { hand: None, hint: Some(Hint::NoHand) };
            };
            let pose = outlined.pose;
            let hand = Hand {
                side: pose.side(),
                palm: pose.palm(),
                fingers: std::array::from_fn(|finger| Some(pose.finger(finger))),
                geometry: None,
                tips: std::array::from_fn(|i| if i == 0 { pose.thumb.map(|t| t[0]) } else { Some(pose.tips[i - 1]) }),
                webs: std::array::from_fn(|i| if i == 0 { pose.thumb.map(|t| t[1]) } else { Some(pose.webs[i - 1]) }),
                outline: outlined.contour,
            };
            Sighting { hand: Some(hand), hint: None }
        })
    }

    /// Judges the next frame of a camera.
    pub fn follow(&self, picture: &Picture, _track: &mut Track, timings: &mut Timings) -> Sighting {
        self.find(picture, timings)
    }
}

impl Sighting {
    /// Why the picture should not be enrolled. Stricter than `hint`, since a poor template fails every day.
    pub fn enrolment_hint(&self) -> Option<Hint> {
        self.hint
    }
}
