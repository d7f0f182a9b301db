//! From a picture to the features of its hand, or to the reason why there are none.

use std::path::Path;

use anyhow::Result;
use glam::Vec2;

use crate::biometrics::detect::{Finder, Hand, Hint, Sighting};
use crate::biometrics::palm::features::{self, Sample};
use crate::imaging::{self, Picture};
use crate::timing::{Stage, Timings};

/// A palm crop with a shorter side has lost the lines that tell people apart. Set by hand, at about half the
/// size that features are taken at.
const SMALLEST_CROP: u32 = 48;

/// What the features are for. Enrolment asks more of a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Identify,
    Enrol,
}

/// What one picture gave.
pub struct Reading {
    pub(crate) hand: Option<Hand>,
    /// The centre of the palm, if one was located.
    pub(crate) palm: Option<Vec2>,
    pub sample: Result<Sample, Hint>,
    /// What to put right if the sample matches nobody: the picture may be at fault, not the hand.
    pub(crate) flaw: Option<Hint>,
}

/// How pictures are read.
pub enum Reader {
    /// Each is a palm square already.
    Crops,
    Hands(Finder),
}

impl Reader {
    pub fn read(&self, picture: &Picture, purpose: Purpose, timings: &mut Timings) -> Reading {
        match self {
            Reader::Hands(finder) => {
                let sighting = finder.find(picture, timings);
                Reading::of(picture, sighting, purpose, timings)
            }
            Reader::Crops => {
                let sample = if picture.width().min(picture.height()) < SMALLEST_CROP {
                    Err(Hint::ComeCloser)
                } else {
                    Ok(timings.time(Stage::Features, || Sample::of_crop(picture)))
                };
                Reading { hand: None, palm: Some(features::whole(picture).centre), flaw: faintness(&sample), sample }
            }
        }
    }

    /// As [`Reader::read`]. [`Reading::palm`] is given in the file's own pixels, however large it is.
    pub(crate) fn read_file(&self, path: &Path, purpose: Purpose, timings: &mut Timings) -> Result<(Picture, Reading)> {
        let reduced = timings.time(Stage::Load, || imaging::load_reduced(path))?;
        let mut reading = self.read(&reduced.picture, purpose, timings);
        reading.palm = reading.palm.map(|centre| reduced.in_original(centre));
        Ok((reduced.picture, reading))
    }

    /// The features in a file, if it shows a usable hand.
    pub(crate) fn sample_file(&self, path: &Path, purpose: Purpose) -> Result<Option<Sample>> {
        Ok(self.read_file(path, purpose, &mut Timings::default())?.1.sample.ok())
    }
}

impl Reading {
    /// The features of a hand that a finder has sighted.
    pub(crate) fn of(picture: &Picture, sighting: Sighting, purpose: Purpose, timings: &mut Timings) -> Reading {
        let hint = match purpose {
            Purpose::Identify => sighting.hint,
            Purpose::Enrol => sighting.enrolment_hint(),
        };
        let sample = match (&sighting.hand, hint) {
            (Some(hand), None) => Ok(timings.time(Stage::Features, || Sample::of_hand(picture, hand))),
            (_, hint) => Err(hint.unwrap_or(Hint::NoHand)),
        };
        let flaw = sighting.flaw.or(faintness(&sample));
        Reading { flaw, palm: sighting.hand.as_ref().map(|hand| hand.palm.centre), hand: sighting.hand, sample }
    }
}

fn faintness(sample: &Result<Sample, Hint>) -> Option<Hint> {
    sample.as_ref().is_ok_and(|sample| sample.texture.is_faint()).then_some(Hint::Blurred)
}
