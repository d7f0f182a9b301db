//! Finding the hand: on drawn hands, and on real ones where they are at hand.

mod following;
mod hints;
mod placing;
mod real;

use palmclock::biometrics::detect::{Finder, Hand, Region, Sighting};
use palmclock::imaging::Picture;
use palmclock::timing::Timings;

fn sighting(picture: &Picture) -> Sighting {
    Finder::new(None).find(picture, &mut Timings::default())
}

#[track_caller]
fn usable_hand(picture: &Picture) -> Hand {
    let sighting = sighting(picture);
    assert_eq!(sighting.hint, None);
    sighting.hand.unwrap()
}

/// How far the corners of two squares lie apart at most, in sides.
fn disagreement(a: &Region, b: &Region) -> f32 {
    let corners = [(-0.5, -0.5), (0.5, -0.5), (-0.5, 0.5), (0.5, 0.5)];
    corners.map(|(x, y)| a.at(x, y).distance(b.at(x, y))).into_iter().fold(0.0, f32::max) / a.across.length()
}

fn shape_distance(a: &Hand, b: &Hand) -> f32 {
    let (a, b) = (a.geometry.as_ref().unwrap(), b.geometry.as_ref().unwrap());
    a.0.iter().zip(b.0).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt()
}
