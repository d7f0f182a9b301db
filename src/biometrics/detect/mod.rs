//! Finds a hand in a picture and says where its parts are. Knows nothing of templates.
//!
//! `outline` or [`landmarks`] give a rough `pose`. From there the two finders are one: `palm` settles the square,
//! `trace` follows the edges, `geometry` measures them and `quality` judges the picture.

mod downscaled;
mod finder;
pub(crate) mod fit;
mod fitted;
mod geometry;
pub mod landmarks;
mod look;
mod outline;
mod palm;
mod parts;
mod pose;
mod quality;
mod stillness;
mod trace;

pub use finder::{Finder, Track};
pub use fitted::Fitted;
pub use parts::{GEOMETRY_MEASURES, Geometry, Hand, Hint, Region, Side, Sighting};
