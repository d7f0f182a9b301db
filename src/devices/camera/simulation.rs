//! A camera that looks at drawn hands.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use glam::vec2;

use super::{Fault, Feed, Frame};
use crate::synthetic::hand::{self, DrawnHand, Pose};

// The numbers here were chosen by eye.

const FRAME_INTERVAL: Duration = Duration::from_nanos(1_000_000_000 / 15);
/// In frames: a visitor raises the hand, then again and again spreads the fingers, holds them and lets them relax.
const RISE: f32 = 6.0;
const SPREAD: f32 = 11.0;
const RELAX: f32 = 6.0;
const CYCLE: u64 = 38;

/// How a visitor holds up a hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    /// Well, drifting a little and spreading the fingers every few seconds.
    Natural,
    /// As a photograph: it moves about, but the fingers never do.
    Photo,
    TooFar,
}

/// Says who stands in front of a [`Simulation`].
#[derive(Clone)]
pub struct Director(mpsc::Sender<Option<(u64, Manner)>>);

impl Director {
    /// Has the hand `DrawnHand::new(seed)` come into view.
    pub fn show(&self, seed: u64, manner: Manner) {
        // A simulation that has ended needs no direction.
        _ = self.0.send(Some((seed, manner)));
    }

    pub fn nobody(&self) {
        _ = self.0.send(None);
    }
}

/// Gives 15 frames a second, and draws only those that are taken.
pub struct Simulation {
    directions: mpsc::Receiver<Option<(u64, Manner)>>,
    visit: Option<Visit>,
    start: Instant,
    /// The number of the first frame not yet given.
    coming: u64,
}

struct Visit {
    hand: DrawnHand,
    manner: Manner,
    first_frame: u64,
}

impl Simulation {
    /// Starts with nobody in view.
    pub fn new() -> (Simulation, Director) {
        let (director, directions) = mpsc::channel();
        (Simulation { directions, visit: None, start: Instant::now(), coming: 0 }, Director(director))
    }
}

impl Feed for Simulation {
    fn next(&mut self, timeout: Duration) -> Result<Option<Frame>, Fault> {
        let wait = FRAME_INTERVAL.mul_f64(self.coming as f64).saturating_sub(self.start.elapsed());
        std::thread::sleep(wait.min(timeout));
        if wait > timeout {
            return Ok(None);
        }
        let frame = self.coming.max(self.start.elapsed().div_duration_f64(FRAME_INTERVAL) as u64);
        self.coming = frame + 1;
        if let Some(direction) = self.directions.try_iter().last() {
            self.visit =
                direction.map(|(seed, manner)| Visit { hand: DrawnHand::new(seed), manner, first_frame: frame });
        }
        let picture = match &self.visit {
            Some(visit) => visit.hand.draw(&visit.pose(frame - visit.first_frame)),
            None => hand::empty_scene(&Pose { grain: frame, ..Pose::default() }),
        };
        Ok(Some(Frame { picture: Arc::new(picture), taken: Instant::now() }))
    }
}

impl Visit {
    fn pose(&self, frame: u64) -> Pose {
        let held = self.hand.pose(self.first_frame).swayed(frame);
        let below = (1.0 - frame as f32 / RISE).max(0.0).powi(2);
        let drift = (frame as f32 / 17.0).sin();
        let pose = Pose {
            centre: held.centre + vec2(0.04 * drift, 0.6 * below),
            turn: held.turn * 0.5 + 0.1 * drift,
            distance: held.distance + 0.04 * (frame as f32 / 23.0).sin().powi(2),
            ..held
        };
        let phase = (frame.saturating_sub(RISE as u64) % CYCLE) as f32;
        match self.manner {
            Manner::Natural => pose.opening((phase / SPREAD).min((CYCLE as f32 - phase) / RELAX)),
            Manner::Photo => pose,
            Manner::TooFar => Pose { distance: 3.2, ..pose },
        }
    }
}
