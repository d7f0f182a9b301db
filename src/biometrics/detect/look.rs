//! One look at one picture: from landmarks or outlines to judged hands.

use super::fitted::Fitted;
use super::geometry::Measures;
use super::landmarks::Landmarks;
use super::outline::{Outlined, Search, Threshold};
use super::palm::{LANDMARK_PULL, OUTLINE_PULL, Settled, Surroundings};
use super::pose::Pose;
use super::quality::{CHECK_IN, ENROLMENT, Quality};
use super::trace::Tracing;
use super::{Hint, Region, Side, Sighting};
use crate::imaging::Picture;

// The numbers here were set by hand with all the labelled pictures in view, unless a measurement is given.

/// A palm with this much handness is surely one: 95% of held-out palms on plain backgrounds have more.
const SURE_HANDNESS: f32 = 0.3;
/// The handness that an outline needs, from a clean one to the least hand-like.
const LEAST_HANDNESS: (f32, f32) = (-1.0, 0.0);
/// A square that settles further than this from the landmarks' own, in palm sides, was misled by the picture.
const FURTHEST_FROM_LANDMARKS: f32 = 0.3;
/// What the networks' handedness adds to palmness when it agrees wholly with the side that the thumb is on.
const HANDEDNESS_WEIGHT: f32 = 1.5;

/// How a hand was found, which is the quickest way to find it again.
pub(super) enum Clue {
    Landmarks(Box<Landmarks>),
    Outline(Threshold),
}

pub(super) struct Found {
    pub(super) sighting: Sighting,
    pub(super) clue: Option<Clue>,
}

impl Found {
    pub(super) fn nothing(hint: Hint) -> Found {
        Found { sighting: Sighting { hint: Some(hint), ..Sighting::default() }, clue: None }
    }

    pub(super) fn is_usable(&self) -> bool {
        self.sighting.hint.is_none()
    }

    /// Whether this is a palm held open, however poor its picture.
    pub(super) fn is_offered(&self) -> bool {
        self.sighting.hand.is_some() && !matches!(self.sighting.hint, Some(Hint::SpreadFingers | Hint::ShowPalm))
    }

    /// The more usable of two, and `self` among equals.
    pub(super) fn or(self, other: Found) -> Found {
        let merit = |found: &Found| {
            (
                found.is_offered(),
                found.is_usable(),
                found.sighting.hand.is_some(),
                found.sighting.enrolment_hint().is_none(),
            )
        };
        if merit(&other) > merit(&self) { other } else { self }
    }
}

pub(super) struct Look<'a> {
    pub(super) picture: &'a Picture,
    pub(super) fitted: &'a Fitted,
}

impl Look<'_> {
    pub(super) fn by_landmarks(&self, landmarks: Landmarks) -> Found {
        let rough = Pose::of(&landmarks);
        let mut settled = self.settle(&rough.palm, LANDMARK_PULL);
        if rough.palm.move_to(&settled.palm).length() > FURTHEST_FROM_LANDMARKS {
            settled.palm = rough.palm;
        }
        // The networks judge handedness by anatomy, so a back shows as a hand with its thumb on the wrong side.
        let thumb_says = if rough.palm.side() == Side::Right { 1.0 } else { -1.0 };
        settled.palmness += HANDEDNESS_WEIGHT * thumb_says * (2.0 * landmarks.rightness - 1.0);
        self.judge(&rough, &settled, Some(Clue::Landmarks(Box::new(landmarks))))
    }

    /// The first reading that is surely a hand, or else the likeliest.
    pub(super) fn by_outline(&self, readings: impl Iterator<Item = Outlined>) -> Option<Found> {
        let mut best: Option<(Outlined, Settled)> = None;
        for outlined in readings {
            let settled = self.settle(&outlined.pose.palm, OUTLINE_PULL);
            let least = LEAST_HANDNESS.0 + (LEAST_HANDNESS.1 - LEAST_HANDNESS.0) * outlined.doubt();
            if settled.handness > best.as_ref().map_or(least, |(_, best)| best.handness.max(least)) {
                best = Some((outlined, settled));
            }
            if settled.handness > SURE_HANDNESS {
                break;
            }
        }
        let (outlined, settled) = best?;
        Some(self.judge(&outlined.pose, &settled, Some(Clue::Outline(outlined.threshold))))
    }

    /// A palm alone, if one of the guesses at it settles on something that is surely a hand.
    pub(super) fn by_blob(&self, search: &Search) -> Option<Found> {
        let blobs = search.blobs();
        let settled = blobs.iter().filter(|palms| !palms.is_empty()).flat_map(|palms| {
            let surroundings = Surroundings::of(self.picture, &palms[0]);
            palms.iter().map(move |palm| self.fitted.aligner.settle(&surroundings, palm, 0.0))
        });
        let palm = settled.max_by(|a, b| a.handness.total_cmp(&b.handness))?.palm;
        let settled = self.settle(&palm, OUTLINE_PULL);
        let pose = Pose { palm, thumb: None, fingers: None };
        (settled.handness > SURE_HANDNESS).then(|| self.judge(&pose, &settled, None))
    }

    fn settle(&self, rough: &Region, pull: f32) -> Settled {
        self.fitted.aligner.settle(&Surroundings::of(self.picture, rough), rough, pull)
    }

    /// All that the two finders share once the palm is located.
    fn judge(&self, rough: &Pose, settled: &Settled, clue: Option<Clue>) -> Found {
        let tracing = Tracing::of(self.picture, &Pose { palm: settled.palm, ..*rough });
        let quality = Quality::of(self.picture, rough, &tracing, settled.palmness);
        let mut hand = tracing.hand();
        hand.geometry = self.fitted.population.geometry(&Measures::of(&tracing, &hand));
        let sighting = Sighting { hand: Some(hand), hint: quality.hint(&CHECK_IN), flaw: quality.hint(&ENROLMENT) };
        Found { sighting, clue }
    }
}
