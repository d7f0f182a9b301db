//! Grey pictures in which skin may stand out from what is behind it.

use image::GrayImage;

use crate::imaging::Picture;

// This was set by hand, as were the gains and offsets that fit each cue into a byte.

/// Added to brightness before dividing by it, in levels of R + G + B, so that noise in the dark has no colour.
const DARK_FLOOR: f32 = 60.0;

/// One way of telling skin from background by a single threshold. Skin is meant to be the higher side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cue {
    /// A hand lighter than its background. Red alone also drops blue and green things that touch it.
    Light,
    /// A hand darker than its background. Skin is darkest in green and blue.
    Dark,
    /// Red against green, whatever the brightness.
    Ruddy,
    /// Red against blue, whatever the brightness.
    Warm,
    /// Red against green, stronger where the light is.
    LitRuddy,
    /// A hand greyer than wood or brick behind it.
    Cool,
}

impl Cue {
    /// Most often useful first.
    pub(super) const ALL: [Cue; 6] = [Cue::Light, Cue::Dark, Cue::Ruddy, Cue::LitRuddy, Cue::Warm, Cue::Cool];

    pub(super) fn of(self, picture: &Picture) -> GrayImage {
        let share = |difference: f32, sum: f32| difference / (sum + DARK_FLOOR);
        match self {
            Cue::Light => map(picture, |r, _, _| r),
            Cue::Dark => map(picture, |_, g, b| 255.0 - 0.5 * (g + b)),
            Cue::Ruddy => map(picture, |r, g, b| 80.0 + 700.0 * share(r - g, r + g + b)),
            Cue::LitRuddy => map(picture, |r, g, _| 64.0 + 1.5 * (r - g)),
            Cue::Warm => map(picture, |r, g, b| 100.0 + 450.0 * share(r - b, r + g + b)),
            Cue::Cool => map(picture, |r, g, b| 155.0 - 450.0 * share(r - b, r + g + b)),
        }
    }
}

fn map(picture: &Picture, level: impl Fn(f32, f32, f32) -> f32) -> GrayImage {
    let mut plane = GrayImage::new(picture.width(), picture.height());
    for (out, &[r, g, b]) in plane.iter_mut().zip(picture.as_chunks().0) {
        *out = level(r.into(), g.into(), b.into()) as u8;
    }
    plane
}
