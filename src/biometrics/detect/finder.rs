//! Chooses which finder looks at a picture and how hard, cheapest first.

use super::downscaled::Downscaled;
use super::fitted::Fitted;
use super::landmarks::{Landmarks, Networks};
use super::look::{Clue, Found, Look};
use super::outline::{Search, Threshold};
use super::stillness::Thumbnail;
use super::{Hint, Sighting, quality};
use crate::imaging::Picture;
use crate::timing::{Stage, Timings};

// The numbers here were set by hand. At 15 frames a second, a resting finder looks every four seconds.

/// Frames of an unchanged scene that are searched before the finder rests: one for each scale of the networks.
const LOOKS_BEFORE_REST: usize = 3;
/// While resting, one frame in this many is searched all the same.
const RESTING_FRAMES: usize = 60;

/// Finds hands by their outline and, given the networks, by landmarks.
pub struct Finder {
    networks: Option<Networks>,
    fitted: Fitted,
}

/// What [`Finder::follow`] remembers from one frame to the next.
#[derive(Default)]
pub struct Track {
    clue: Option<Clue>,
    /// Counts the networks' fruitless searches, so that they take their scales in turn.
    turn: usize,
    idle: Option<IdleScene>,
}

/// A scene in which nobody offers a palm.
struct IdleScene {
    thumbnail: Thumbnail,
    sighting: Sighting,
    /// How many frames have looked like it.
    frames: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Effort {
    /// Enough for a plain background.
    Quick,
    Full,
}

impl Finder {
    pub fn new(networks: Option<Networks>) -> Finder {
        Finder::with_constants(networks, Fitted::shipped())
    }

    /// A finder on other constants than those that ship, for measuring on hands that they were not fitted to.
    pub fn with_constants(networks: Option<Networks>, fitted: Fitted) -> Finder {
        Finder { networks, fitted }
    }

    pub(crate) fn has_landmarks(&self) -> bool {
        self.networks.is_some()
    }

    /// Judges a picture alone.
    pub fn find(&self, picture: &Picture, timings: &mut Timings) -> Sighting {
        let look = Look { picture, fitted: &self.fitted };
        let found = self.by_landmarks(&look, timings, |networks| networks.detect(picture));
        or_by_outline(found, &look, None, Effort::Full, timings).sighting
    }

    /// Judges the next frame of a camera.
    pub fn follow(&self, picture: &Picture, track: &mut Track, timings: &mut Timings) -> Sighting {
        let thumbnail = timings.time(Stage::Segment, || Thumbnail::of(picture));
        track.idle.take_if(|idle| !idle.thumbnail.is_like(&thumbnail));
        if let Some(idle) = &mut track.idle {
            idle.frames += 1;
            if idle.frames > LOOKS_BEFORE_REST && !idle.frames.is_multiple_of(RESTING_FRAMES) {
                return idle.sighting.clone();
            }
        }
        let found = self.search_frame(&Look { picture, fitted: &self.fitted }, track, timings);
        let (thumbnail, frames) = track.idle.take().map_or((thumbnail, 1), |idle| (idle.thumbnail, idle.frames));
        track.idle = (!found.is_offered()).then(|| IdleScene { thumbnail, sighting: found.sighting.clone(), frames });
        track.clue = found.clue;
        found.sighting
    }

    fn search_frame(&self, look: &Look, track: &mut Track, timings: &mut Timings) -> Found {
        let mut found = Found::nothing(Hint::NoHand);
        let mut threshold = None;
        match &track.clue {
            Some(Clue::Landmarks(before)) => {
                found =
                    self.by_landmarks(look, timings, |networks| Vec::from_iter(networks.follow(look.picture, before)));
            }
            Some(Clue::Outline(before)) => threshold = Some(*before),
            None => {}
        }
        if !found.is_offered() {
            found = found.or(self.by_landmarks(look, timings, |networks| networks.glance(look.picture, track.turn)));
            track.turn += usize::from(!found.is_offered());
        }
        // The networks see through clutter, so they leave the outline only a hand it has seen or a scene at rest.
        let is_outlines_turn = !self.has_landmarks() || threshold.is_some() || track.idle.is_some();
        or_by_outline(found, look, threshold, if is_outlines_turn { Effort::Full } else { Effort::Quick }, timings)
    }

    fn by_landmarks(&self, look: &Look, timings: &mut Timings, run: impl FnOnce(&Networks) -> Vec<Landmarks>) -> Found {
        let nothing = Found::nothing(Hint::NoHand);
        let Some(networks) = self.networks.as_ref().filter(|_| !look.picture.is_empty()) else { return nothing };
        let hands = timings.time(Stage::Landmarks, || run(networks));
        timings.time(Stage::Segment, || hands.into_iter().map(|hand| look.by_landmarks(hand)).fold(nothing, Found::or))
    }
}

/// What the networks found if it is usable, and otherwise the better of it and the outline's hand.
fn or_by_outline(found: Found, look: &Look, first: Option<Threshold>, effort: Effort, timings: &mut Timings) -> Found {
    // The networks know the back of a hand better than the outline does.
    if found.is_usable() || found.sighting.hint == Some(Hint::ShowPalm) || look.picture.is_empty() {
        return found;
    }
    timings.time(Stage::Segment, || {
        let downscaled = Downscaled::of(look.picture);
        let search = Search::of(&downscaled);
        let quick = first.into_iter().flat_map(|threshold| search.at(threshold)).chain(search.quick());
        let outlined = if effort == Effort::Full && found.sighting.hand.is_none() {
            look.by_outline(quick.chain(search.sweep())).or_else(|| look.by_blob(&search))
        } else {
            look.by_outline(quick)
        };
        let found = outlined.into_iter().fold(found, Found::or);
        if found.sighting.hand.is_some() { found } else { Found::nothing(quality::of_empty_scene(&downscaled.picture)) }
    })
}
