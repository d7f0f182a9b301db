//! How pictures reach a scheme: altered as a poorer camera would give them, then read as the product reads them.

use std::path::Path;

use anyhow::Result;
use glam::Vec3A;
use image::codecs::jpeg::JpegEncoder;
use image::imageops::{self, FilterType};
use imageproc::geometric_transformations::{Border, Interpolation, rotate_about_center_no_crop};

use crate::biometrics::palm::features;
use crate::biometrics::palm::{Purpose, Reader, Reading};
use crate::imaging::{self, Picture, colour_at};
use crate::timing::Timings;

/// Points along each side of the palm at which its lightness is read.
const LIGHTNESS_POINTS: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Alteration {
    /// Shrunk to fit 640x480
    Vga,
    /// Saved as JPEG of quality 60
    Jpeg60,
    /// Every value halved
    Half,
    /// Every value doubled, and clipped
    Double,
    /// Turned by a quarter
    Quarter,
    /// Turned by 35 degrees
    Rotated,
}

impl Alteration {
    fn apply(self, mut picture: Picture) -> Result<Picture> {
        let (width, height) = (picture.width() as f32, picture.height() as f32);
        Ok(match self {
            Alteration::Vga => {
                let scale = (640.0 / width.max(height)).min(480.0 / width.min(height)).min(1.0);
                let side = |side: f32| (side * scale).round().max(1.0) as u32;
                imageops::resize(&picture, side(width), side(height), FilterType::Triangle)
            }
            Alteration::Jpeg60 => {
                let mut bytes = Vec::new();
                picture.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, 60))?;
                image::load_from_memory(&bytes)?.into_rgb8()
            }
            Alteration::Half | Alteration::Double => {
                let change = |value: u8| if self == Alteration::Half { value / 2 } else { value.saturating_mul(2) };
                picture.iter_mut().for_each(|value| *value = change(*value));
                picture
            }
            Alteration::Quarter => imageops::rotate90(&picture),
            Alteration::Rotated => {
                let corner = Border::Constant(*picture.get_pixel(0, 0));
                rotate_about_center_no_crop(&picture, 35f32.to_radians(), Interpolation::Bilinear, corner)
            }
        })
    }
}

/// The way that enrolment pictures, or probes, are read.
pub(crate) struct Source {
    pub(crate) reader: Reader,
    pub(crate) alterations: Vec<Alteration>,
}

pub(super) struct Seen {
    pub(super) picture: Picture,
    pub(super) reading: Reading,
}

impl Source {
    /// A file that cannot be read costs its attempt, not the evaluation, so the error is given as words.
    pub(super) fn see(&self, path: &Path, purpose: Purpose) -> Result<Seen, String> {
        let altered = |picture| self.alterations.iter().try_fold(picture, |picture, change| change.apply(picture));
        let picture = imaging::load_reduced(path).and_then(|file| altered(file.picture));
        let picture = picture.map_err(|error| format!("{error:#}"))?;
        Ok(Seen { reading: self.reader.read(&picture, purpose, &mut Timings::default()), picture })
    }

    pub(super) fn describe(&self) -> String {
        let reader = match &self.reader {
            Reader::Crops => "as palm crops",
            Reader::Hands(finder) if finder.has_landmarks() => "with the landmark model",
            Reader::Hands(_) => "with the outline finder",
        };
        self.alterations.iter().fold(reader.into(), |words, change| format!("{words}, {change:?}").to_lowercase())
    }
}

impl Seen {
    /// CIE L* of the palm, if one was located.
    pub(super) fn lightness(&self) -> Option<f32> {
        self.reading.palm?;
        let palm = self.reading.hand.as_ref().map_or_else(|| features::whole(&self.picture), |hand| hand.palm);
        let steps = || (0..LIGHTNESS_POINTS).map(|step| (f32::from(step) + 0.5) / f32::from(LIGHTNESS_POINTS) - 0.5);
        let points = steps().flat_map(|across| steps().map(move |along| palm.at(across, along)));
        let colour = points.map(|at| colour_at(&self.picture, at)).sum::<Vec3A>() / f32::from(LIGHTNESS_POINTS).powi(2);
        // The transfer curve of sRGB is taken as a plain power.
        let luminance = (colour / 255.0).powf(2.2).dot(Vec3A::new(0.2126, 0.7152, 0.0722));
        Some((116.0 * luminance.cbrt() - 16.0).max(0.0))
    }
}
