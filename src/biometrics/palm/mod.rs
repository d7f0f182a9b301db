//! Palms: from a picture to features, and from features to the record that they match.

pub mod features;
mod reader;
pub mod record;
pub mod search;
pub(crate) mod stages;

pub(crate) use reader::Reading;
pub use reader::{Purpose, Reader};
