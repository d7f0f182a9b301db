//! Finds a hand in a picture and says where its parts are. Knows nothing of templates.

pub mod landmarks;
pub mod liveness;
mod parts;

pub use parts::{GEOMETRY_MEASURES, Geometry, Hand, Hint, Region, Side, Sighting};
