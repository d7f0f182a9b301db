//! Reads prints from files. The content decides the format, not the name.

mod record;
mod xyt;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::GrayImage;
use image::imageops::{self, FilterType};
use zeroize::Zeroizing;

use super::extract;
use super::print::{Print, STANDARD_DPI};
use crate::imaging;

/// Ten fingers with every extension take a few tens of kilobytes.
const MAX_MINUTIAE_FILE_BYTES: usize = 1 << 20;
/// The shortest and longest side of a picture at the standard resolution: 3 mm and 81 mm.
const SIDE_PX: std::ops::RangeInclusive<u32> = 64..=1600;
/// The start of a file that decides whether it is text.
const SNIFFED_BYTES: usize = 512;

/// The prints in a file: one, or each view of a standard record. `dpi` is for files that state no resolution.
pub(crate) fn read(path: &Path, dpi: u32) -> Result<Vec<Print>> {
    let mut bytes = Zeroizing::new(Vec::new());
    File::open(path)
        .and_then(|file| file.take(MAX_MINUTIAE_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    let prints = match parse(&bytes, dpi) {
        Some(prints) => prints,
        None => of_picture(&imageops::grayscale(&imaging::load(path)?), dpi).map(|print| vec![print]),
    };
    prints.with_context(|| format!("cannot use {}", path.display()))
}

/// The prints in a record or an `.xyt` list, or `None` if the bytes are neither.
pub fn parse(bytes: &[u8], dpi: u32) -> Option<Result<Vec<Print>>> {
    let text = |bytes| encoding_rs::UTF_8.decode(bytes).0;
    let is_text = text(&bytes[..bytes.len().min(SNIFFED_BYTES)]).chars().all(|c| !c.is_control() || c.is_whitespace());
    let is_record = bytes.starts_with(record::MAGIC);
    (is_text || is_record).then(|| {
        ensure!(!bytes.is_empty(), "it is empty");
        ensure!(bytes.len() <= MAX_MINUTIAE_FILE_BYTES, "it is over 1 MB, which is too large for a list of minutiae");
        if is_record { record::parse(bytes, dpi) } else { Ok(vec![xyt::parse(&text(bytes), dpi)?]) }
    })
}

/// Finds the minutiae in a picture of one finger.
pub fn of_picture(picture: &GrayImage, dpi: u32) -> Result<Print> {
    let scaled = |side: u32| (f64::from(side) * f64::from(STANDARD_DPI) / f64::from(dpi)).round() as u32;
    let (width, height) = (scaled(picture.width()), scaled(picture.height()));
    let millimetres = |side| (f64::from(side) * 25.4 / f64::from(STANDARD_DPI)).round();
    ensure!(
        SIDE_PX.contains(&width) && SIDE_PX.contains(&height),
        "at {dpi} dpi it is {} x {} mm, which is not the size of a finger; check the resolution",
        millimetres(width),
        millimetres(height)
    );
    Ok(if dpi == STANDARD_DPI {
        extract::minutiae(picture)
    } else {
        extract::minutiae(&imageops::resize(picture, width, height, FilterType::CatmullRom))
    })
}
