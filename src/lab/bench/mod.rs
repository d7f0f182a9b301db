//! Measures speed: searches at several store sizes, a frame to its decision, and opening a store.

mod crowd;
mod frames;
mod searches;
mod startup;

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use crowd::Probe;
pub use crowd::{Crowd, Source};
pub(super) use frames::frames;
pub(super) use searches::Pruning;
pub use searches::Searches;
pub(super) use startup::startup;

/// One measured number.
#[derive(Clone, Debug, Serialize)]
pub struct Figure {
    measure: String,
    value: f64,
    unit: &'static str,
}

impl Figure {
    pub fn new(measure: impl Into<String>, value: f64, unit: &'static str) -> Figure {
        Figure { measure: measure.into(), value, unit }
    }

    pub fn of_time(measure: impl Into<String>, spent: Duration) -> Figure {
        Figure::new(measure, crate::timing::millis(spent), "ms")
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:<64} {:>10.2} {}", self.measure, self.value, self.unit)
    }
}

/// The time below which this `share` of `times` lie; zero if there are none.
pub fn percentile(times: impl IntoIterator<Item = Duration>, share: f64) -> Duration {
    let mut times: Vec<Duration> = times.into_iter().collect();
    times.sort_unstable();
    times.get((times.len() as f64 * share) as usize).or(times.last()).copied().unwrap_or_default()
}
