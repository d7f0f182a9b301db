//! The newest frame, from a device, from files or from the simulation.

mod capture;
mod device;
mod fault;
mod files;
mod listing;
mod mode;
mod raw;
mod simulation;

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::imaging::Picture;
pub use device::Device;
pub use fault::Fault;
pub use files::Files;
pub(crate) use listing::{Listed, list};
pub use mode::Mode;
pub(crate) use mode::SLOWEST_RATE;
pub(crate) use simulation::Director;
pub use simulation::{Manner, Simulation};

/// One picture of the scene.
#[derive(Clone)]
pub struct Frame {
    pub picture: Arc<Picture>,
    pub(crate) taken: Instant,
}

/// Where frames come from.
pub trait Feed: Send {
    /// The newest frame that has not been given before, or `None` if none came within `timeout`.
    ///
    /// Frames are decoded here, so those that nobody asks for cost nothing. A fault is reported on every call, after
    /// waiting for `timeout`, until the feed has recovered by itself.
    fn next(&mut self, timeout: Duration) -> Result<Option<Frame>, Fault>;
}
