//! JPEG, from files and from cameras.
//!
//! The `image` crate paints over missing data and cannot scale while it decodes, so its decoder is called directly.

use std::io::{BufRead, Seek};

use anyhow::{Context, Result, anyhow};
use glam::{UVec2, uvec2};
use image::metadata::Orientation;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, JpegScale};

use super::{Detail, Picture, Stored, check_size, damaged};

pub(crate) fn decode(data: impl BufRead + Seek, detail: Detail) -> Result<Stored> {
    // Many cameras leave stray bytes between headers, which do no harm. Only the pixels are read strictly.
    let lenient = DecoderOptions::default()
        .set_strict_mode(false)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = JpegDecoder::new_with_options(data, lenient);
    decoder.decode_headers().map_err(explain)?;
    let full_size = size(decoder.dimensions())?;
    check_size(full_size, 3)?;
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    let scale = match detail.divisor(full_size) {
        1 => None,
        2 => Some(JpegScale::Half),
        4 => Some(JpegScale::Quarter),
        _ => Some(JpegScale::Eighth),
    };
    decoder.set_options(lenient.set_strict_mode(true).jpeg_set_scale(scale));
    let pixels = decoder.decode().map_err(explain)?;
    let UVec2 { x: width, y: height } = size(decoder.output_dimensions())?;
    let picture = Picture::from_raw(width, height, pixels).ok_or_else(|| damaged("too few pixels"))?;
    Ok(Stored { picture, full_size, orientation: orientation.unwrap_or(Orientation::NoTransforms) })
}

fn size(dimensions: Option<(usize, usize)>) -> Result<UVec2> {
    dimensions.map(|(width, height)| uvec2(width as u32, height as u32)).context("the picture's header has no size")
}

fn explain(error: DecodeErrors) -> anyhow::Error {
    match error {
        DecodeErrors::Unsupported(_) => anyhow!("this kind of JPEG is not supported; save it as PNG ({error})"),
        _ if error.is_recoverable_eof() => damaged("the JPEG data ends early"),
        _ => damaged(error),
    }
}
