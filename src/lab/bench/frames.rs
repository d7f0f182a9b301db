//! Times the whole way from a camera frame to a decision.

use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::{Crowd, Figure, percentile};
use crate::biometrics::detect::{Finder, Track};
use crate::biometrics::palm::search::Enrolment;
use crate::biometrics::palm::{Purpose, Reading};
use crate::synthetic::hand::DrawnHand;
use crate::timing::Timings;

const STORED: usize = 1000;
const VISITS: u64 = 8;
const FRAMES: u64 = 12;
/// Drawn hands that no crowd holds.
const FIRST_SEED: u64 = 1_000_000;

/// The median over 640x480 frames of drawn hands held in view, each searched for among 1,000, on one core.
pub(crate) fn frames(crowd: &Crowd, finder: &Finder) -> Result<Figure> {
    let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let mut gallery = crowd.gallery(STORED - VISITS as usize);
    let hands: Vec<DrawnHand> = (0..VISITS).map(|visit| DrawnHand::new(FIRST_SEED + visit)).collect();
    for hand in &hands {
        let (picture, timings) = (hand.picture(0), &mut Timings::default());
        let sample = Reading::of(&picture, finder.find(&picture, timings), Purpose::Enrol, timings).sample;
        gallery.push(gallery.protect(&Enrolment::of(&[sample.ok().context("a drawn hand was not found")?])?));
    }
    let mut times = Vec::new();
    for hand in &hands {
        let mut track = Track::default();
        for picture in (0..FRAMES).map(|frame| hand.draw(&hand.pose(1).swayed(frame))) {
            times.extend(one_core.install(|| {
                let (start, timings) = (Instant::now(), &mut Timings::default());
                let sighting = finder.follow(&picture, &mut track, timings);
                let sample = Reading::of(&picture, sighting, Purpose::Identify, timings).sample.ok()?;
                gallery.identify(&sample, timings).found.map(|_| start.elapsed())
            }));
        }
    }
    ensure!(times.len() as u64 > VISITS * FRAMES / 2, "only {} of the drawn frames were recognised", times.len());
    let with = if finder.has_landmarks() { "landmarks, tracking" } else { "outline" };
    Ok(Figure::of_time(format!("640x480 frame to decision among 1,000, {with}"), percentile(times, 0.5)))
}
