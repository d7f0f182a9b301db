//! Finds a hand in a picture and says where its parts are. Knows nothing of templates.

mod finder;
pub mod landmarks;
pub mod liveness;
mod outline;
mod parts;
mod pose;
mod shrunk;

pub use finder::{Finder, Track};
pub use parts::{GEOMETRY_MEASURES, Geometry, Hand, Hint, Region, Side, Sighting};
