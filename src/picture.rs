//! Picture files, as upright RGB.

use std::path::Path;

use anyhow::{Context, Result};

/// An upright picture or camera frame.
pub type Picture = image::RgbImage;

/// Reads a picture file.
pub fn load(path: &Path) -> Result<Picture> {
    Ok(image::open(path).with_context(|| format!("cannot read {}", path.display()))?.into_rgb8())
}
