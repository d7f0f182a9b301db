//! From a picture to a sighting, by whichever finder is at hand.

use super::fitted::Fitted;
use super::geometry::Measures;
use super::landmarks::{Landmarks, Networks};
use super::outline::{Outlined, Search, Threshold};
use super::palm::{Settled, Surroundings};
use super::pose::Pose;
use super::quality::{self, CHECK_IN, ENROLMENT, Quality};
use super::shrunk::Shrunk;
use super::stillness::Glimpse;
use super::trace::Tracing;
use super::{Hint, Side, Sighting};
use crate::picture::Picture;
use crate::timing::{Stage, Timings};

/// An outline whose palm has this much handness ends the search.
const SURE_HANDNESS: f32 = 0.3;
/// With less handness, only a clean outline is believed.
const LEAST_HANDNESS: f32 = -0.2;
/// A square that settles further than this from the landmarks' own, in palm sides, was misled by the picture.
const FURTHEST_FROM_LANDMARKS: f32 = 0.3;
/// What the networks' handedness adds to palmness when it agrees wholly with the side that the thumb is on.
const HANDEDNESS_WEIGHT: f32 = 1.5;
/// Frames of an unchanged, empty scene that are searched before the finder rests: one for each scale of the networks.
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
    /// Counts the networks' searches, which take their scales in turn.
    turn: usize,
    empty: Option<EmptyScene>,
}

/// How the hand was found, which is the quickest way to find it again.
enum Clue {
    Landmarks(Box<Landmarks>),
    Outline(Threshold),
}

struct EmptyScene {
    glimpse: Glimpse,
    hint: Hint,
    /// How many frames have looked like it.
    frames: usize,
}

struct Found {
    sighting: Sighting,
    clue: Clue,
}

impl Found {
    fn is_usable(&self) -> bool {
        self.sighting.hint.is_none()
    }

    /// The most usable of some hands. Among equals the first wins.
    fn best(all: impl IntoIterator<Item = Found>) -> Option<Found> {
        all.into_iter().min_by_key(|Found { sighting, .. }| {
            let is_not_offered = matches!(sighting.hint, Some(Hint::SpreadFingers | Hint::ShowPalm));
            (is_not_offered, sighting.hint.is_some(), sighting.flaw.is_some())
        })
    }
}

impl Finder {
    pub fn new(networks: Option<Networks>) -> Finder {
        Finder::with_constants(networks, Fitted::shipped())
    }

    /// A finder on other constants than those that ship, for measuring on hands that they were not fitted to.
    pub fn with_constants(networks: Option<Networks>, fitted: Fitted) -> Finder {
        Finder { networks, fitted }
    }

    pub fn has_landmarks(&self) -> bool {
        self.networks.is_some()
    }

    /// Judges a picture alone.
    pub fn find(&self, picture: &Picture, timings: &mut Timings) -> Sighting {
        if picture.is_empty() {
            return no_hand(Hint::NoHand);
        }
        let by_landmarks = self.by_landmarks(picture, timings, |networks| networks.detect(picture));
        let found = self.or_by_outline(by_landmarks, picture, None, true, timings);
        found.map_or_else(no_hand, |found| found.sighting)
    }

    /// Judges the next frame of a camera.
    pub fn follow(&self, picture: &Picture, track: &mut Track, timings: &mut Timings) -> Sighting {
        if picture.is_empty() {
            return no_hand(Hint::NoHand);
        }
        let glimpse = timings.time(Stage::Segment, || Glimpse::of(picture));
        track.empty.take_if(|empty| !empty.glimpse.is_like(&glimpse));
        if let Some(empty) = &mut track.empty {
            empty.frames += 1;
            if empty.frames > LOOKS_BEFORE_REST && !empty.frames.is_multiple_of(RESTING_FRAMES) {
                return no_hand(empty.hint);
            }
        }
        match self.search_frame(picture, track, timings) {
            Ok(Found { sighting, clue }) => {
                (track.clue, track.empty) = (Some(clue), None);
                sighting
            }
            Err(hint) => {
                track.empty.get_or_insert(EmptyScene { glimpse, hint, frames: 1 }).hint = hint;
                no_hand(hint)
            }
        }
    }

    fn search_frame(&self, picture: &Picture, track: &mut Track, timings: &mut Timings) -> Result<Found, Hint> {
        let (followed, threshold) = match track.clue.take() {
            Some(Clue::Landmarks(before)) => (
                self.by_landmarks(picture, timings, |networks| Vec::from_iter(networks.follow(picture, &before))),
                None,
            ),
            Some(Clue::Outline(threshold)) => (None, Some(threshold)),
            None => (None, None),
        };
        if followed.as_ref().is_some_and(Found::is_usable) {
            return followed.ok_or(Hint::NoHand);
        }
        let glanced = self.by_landmarks(picture, timings, |networks| networks.glance(picture, track.turn));
        track.turn += usize::from(glanced.is_none());
        // The networks see through clutter, so with them the sweep is only for a scene that has come to rest.
        let sweep = !self.has_landmarks() || threshold.is_some() || track.empty.is_some();
        self.or_by_outline(Found::best(followed.into_iter().chain(glanced)), picture, threshold, sweep, timings)
    }

    fn by_landmarks(
        &self,
        picture: &Picture,
        timings: &mut Timings,
        look: impl FnOnce(&Networks) -> Vec<Landmarks>,
    ) -> Option<Found> {
        let networks = self.networks.as_ref()?;
        let hands = timings.time(Stage::Landmarks, || look(networks));
        let found = |landmarks: Landmarks| {
            let rough = Pose::of(&landmarks);
            let mut settled = self.settle(picture, &rough);
            if rough.palm.move_to(&settled.palm).length() > FURTHEST_FROM_LANDMARKS {
                settled.palm = rough.palm;
            }
            // The networks judge handedness by anatomy, so a back shows as a hand with its thumb on the wrong side.
            let thumb_says = if rough.palm.side() == Side::Right { 1.0 } else { -1.0 };
            settled.palmness += HANDEDNESS_WEIGHT * thumb_says * (2.0 * landmarks.rightness - 1.0);
            Found { sighting: self.sighting(picture, &rough, &settled), clue: Clue::Landmarks(Box::new(landmarks)) }
        };
        timings.time(Stage::Segment, || Found::best(hands.into_iter().map(found)))
    }

    /// `so_far` if it is usable, and otherwise the better of it and the outline's hand.
    fn or_by_outline(
        &self,
        so_far: Option<Found>,
        picture: &Picture,
        threshold: Option<Threshold>,
        sweep: bool,
        timings: &mut Timings,
    ) -> Result<Found, Hint> {
        if so_far.as_ref().is_some_and(Found::is_usable) {
            return so_far.ok_or(Hint::NoHand);
        }
        timings.time(Stage::Segment, || {
            let shrunk = Shrunk::of(picture);
            let search = Search::of(&shrunk);
            let again = threshold.into_iter().flat_map(|threshold| search.at(threshold));
            let swept = (sweep && so_far.is_none()).then(|| search.sweep()).into_iter().flatten();
            let outlined = self.by_outline(picture, again.chain(search.quick()).chain(swept));
            // The networks know the back of a hand better than the outline does.
            let shows_back = so_far.as_ref().is_some_and(|found| found.sighting.hint == Some(Hint::ShowPalm));
            let found = Found::best(so_far.into_iter().chain(outlined.filter(|_| !shows_back)));
            found.ok_or_else(|| quality::of_empty_scene(&shrunk.picture))
        })
    }

    /// The first reading that is surely a hand, or else the likeliest.
    fn by_outline(&self, picture: &Picture, readings: impl Iterator<Item = Outlined>) -> Option<Found> {
        let mut best: Option<(Outlined, Settled)> = None;
        for outlined in readings {
            let settled = self.settle(picture, &outlined.pose);
            let is_believed = settled.handness > LEAST_HANDNESS || outlined.is_clean();
            if is_believed && best.as_ref().is_none_or(|(_, best)| settled.handness > best.handness) {
                best = Some((outlined, settled));
            }
            if settled.handness > SURE_HANDNESS {
                break;
            }
        }
        let (outlined, settled) = best?;
        Some(Found {
            sighting: self.sighting(picture, &outlined.pose, &settled),
            clue: Clue::Outline(outlined.threshold),
        })
    }

    fn settle(&self, picture: &Picture, rough: &Pose) -> Settled {
        self.fitted.aligner.settle(&Surroundings::of(picture, &rough.palm), &rough.palm)
    }

    /// All that the two finders share once the palm is located.
    fn sighting(&self, picture: &Picture, rough: &Pose, settled: &Settled) -> Sighting {
        let tracing = Tracing::of(picture, &Pose { palm: settled.palm, ..*rough });
        let quality = Quality::of(picture, &tracing, settled.palmness);
        let mut hand = tracing.hand();
        hand.geometry = self.fitted.population.geometry(&Measures::of(&tracing, &hand));
        Sighting { hand: Some(hand), hint: quality.hint(&CHECK_IN), flaw: quality.hint(&ENROLMENT) }
    }
}

fn no_hand(hint: Hint) -> Sighting {
    Sighting { hint: Some(hint), ..Sighting::default() }
}
