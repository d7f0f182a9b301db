//! Pictures: their files, read as upright RGB, and the planes of real values that are sampled and filtered from them.

mod filter;
mod foreign;
pub(crate) mod jpeg;
mod plane;
mod sample;
mod shrink;

use std::fs::File;
use std::io::{BufRead, BufReader, Seek};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use glam::{UVec2, Vec2};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

pub(crate) use filter::{Blur, Border, Tap, gaussian};
pub(crate) use plane::Plane;
pub use sample::colour_at;
pub(crate) use sample::luma_at;
pub(crate) use shrink::Detail;

/// An upright picture or camera frame.
pub type Picture = image::RgbImage;

/// Room for a phone's 108 megapixels.
const MAX_PIXELS: u64 = 110_000_000;
const MAX_SIDE_PIXELS: u32 = 32_768;
/// For a file, and for its pixels once unpacked: room for 50 megapixels with four channels of 16 bits.
const MAX_BYTES: u64 = 420_000_000;
const FORMATS: [ImageFormat; 5] =
    [ImageFormat::Jpeg, ImageFormat::Png, ImageFormat::Bmp, ImageFormat::Tiff, ImageFormat::WebP];

/// A picture that may be smaller than its file.
pub struct Reduced {
    pub picture: Picture,
    /// The file's pixels to one of `picture`, along each axis.
    scale: Vec2,
}

impl Reduced {
    /// Where a point of [`Reduced::picture`] lies in the upright picture at its full size.
    pub fn in_original(&self, point: Vec2) -> Vec2 {
        point * self.scale
    }
}

/// Pixels in the order that a file stores them.
pub(crate) struct Stored {
    pub(crate) picture: Picture,
    full_size: UVec2,
    orientation: Orientation,
}

/// Reads a picture file at its full size. The content decides the format, never the name.
pub fn load(path: &Path) -> Result<Picture> {
    Ok(read(path, Detail::Full)?.picture)
}

/// Reads a picture file with no more detail than finding and knowing a hand can use.
pub fn load_reduced(path: &Path) -> Result<Reduced> {
    read(path, Detail::Enough)
}

fn read(path: &Path, detail: Detail) -> Result<Reduced> {
    let stored = open(path).and_then(|file| decode(file, detail));
    Ok(upright(stored.with_context(|| format!("cannot read {}", path.display()))?))
}

fn open(path: &Path) -> Result<BufReader<File>> {
    let facts = path.metadata()?;
    ensure!(!facts.is_dir(), "it is a folder, not a picture");
    // Opening a pipe could wait for ever.
    ensure!(facts.is_file(), "it is not a regular file");
    ensure!(facts.len() > 0, "the file is empty");
    ensure!(facts.len() <= MAX_BYTES, "the file is too large: the limit is {} MB", MAX_BYTES / 1_000_000);
    Ok(BufReader::with_capacity(1 << 16, File::open(path)?))
}

fn decode(mut file: impl BufRead + Seek, detail: Detail) -> Result<Stored> {
    let start = file.fill_buf()?;
    match image::guess_format(start).ok().filter(|format| FORMATS.contains(format)) {
        Some(ImageFormat::Jpeg) => jpeg::decode(file, detail),
        Some(format) => decode_other(ImageReader::with_format(file, format), detail),
        None => match foreign::name(start) {
            Some(name) => bail!("it is in {name} format, which is not supported; save it as JPEG or PNG"),
            None => bail!("it is damaged, or not a picture in JPEG, PNG, BMP, TIFF or WebP format"),
        },
    }
}

fn decode_other(mut reader: ImageReader<impl BufRead + Seek>, detail: Detail) -> Result<Stored> {
    let mut limits = Limits::default();
    limits.max_alloc = Some(2 * MAX_BYTES);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(explain)?;
    let full_size = UVec2::from(decoder.dimensions());
    check_size(full_size, decoder.color_type().bytes_per_pixel())?;
    let orientation = decoder.orientation().map_err(explain)?;
    let picture = DynamicImage::from_decoder(decoder).map_err(explain)?.into_rgb8();
    Ok(Stored { picture: shrink::by(detail.divisor(full_size), picture), full_size, orientation })
}

/// Refuses a size read from a header, before any memory is set aside for it.
fn check_size(size: UVec2, bytes_per_pixel: u8) -> Result<()> {
    let most = MAX_PIXELS.min(MAX_BYTES / u64::from(bytes_per_pixel));
    ensure!(size.min_element() > 0, "the picture is damaged: it has no pixels");
    ensure!(
        size.as_u64vec2().element_product() <= most && size.max_element() <= MAX_SIDE_PIXELS,
        "the picture is too large: it has {}x{} pixels, and the limit is {} megapixels and {MAX_SIDE_PIXELS} a side",
        size.x,
        size.y,
        most / 1_000_000
    );
    Ok(())
}

fn explain(error: ImageError) -> anyhow::Error {
    match error {
        ImageError::Limits(_) => {
            anyhow!("the picture is too large: the limit is {} megapixels", MAX_PIXELS / 1_000_000)
        }
        ImageError::Unsupported(why) => {
            anyhow!("this kind of picture is not supported; save it as JPEG or PNG ({why})")
        }
        _ => damaged(error),
    }
}

fn damaged(why: impl ToString) -> anyhow::Error {
    anyhow!("the picture is damaged or cut short ({})", why.to_string().trim().trim_matches('"'))
}

fn upright(Stored { picture, full_size, orientation }: Stored) -> Reduced {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    let scale = full_size.as_vec2() / UVec2::from(picture.dimensions()).as_vec2();
    let sideways = matches!(orientation, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH);
    let mut picture = DynamicImage::from(picture);
    picture.apply_orientation(orientation);
    Reduced { picture: picture.into_rgb8(), scale: if sideways { Vec2::new(scale.y, scale.x) } else { scale } }
}
