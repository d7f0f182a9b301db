//! Finger minutiae records of ISO/IEC 19794-2:2005 and ANSI INCITS 378-2004.
//!
//! Both open with the same eight bytes and differ in how they give their length, in the rest of the header and in the
//! unit of angles. Numbers are big-endian.

use std::f32::consts::TAU;

use anyhow::{Context, Result, bail, ensure};
use glam::Vec2;

use crate::biometrics::finger::print::{Minutia, Print, STANDARD_DPI, wrap};

pub(super) const MAGIC: &[u8] = b"FMR\0";
const ISO_HEADER_BYTES: usize = 24;
/// The top two bits of a coordinate hold the minutia's type, or are reserved.
const COORDINATE_BITS: u16 = 0x3fff;
/// Pixels a centimetre: 100 to 2,500 dpi.
const RESOLUTIONS: std::ops::RangeInclusive<u16> = 39..=985;

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
enum Standard {
    #[strum(serialize = "ISO 19794-2:2005")]
    Iso,
    #[strum(serialize = "ANSI 378-2004")]
    Ansi,
}

impl Standard {
    fn angle_steps(self) -> u16 {
        match self {
            Standard::Iso => 256,
            Standard::Ansi => 180,
        }
    }
}

/// The bytes that have not been read yet.
#[derive(Clone, Copy)]
struct Rest<'a>(&'a [u8]);

impl Rest<'_> {
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk().context("it ends too early")?;
        self.0 = rest;
        Ok(*taken)
    }

    fn number(&mut self) -> Result<u16> {
        self.take().map(u16::from_be_bytes)
    }
}

pub(super) fn parse(bytes: &[u8], dpi: u32) -> Result<Vec<Print>> {
    let mut rest = Rest(&bytes[MAGIC.len()..]);
    let damaged = "it is a damaged minutiae record";
    match &rest.take().context(damaged)? {
        b" 20\0" | b"020\0" => {}
        b"030\0" => bail!(
            "it is a minutiae record of the later version 030 (ISO 19794-2:2011, or ANSI 378 after 2004); \
             save it as ISO 19794-2:2005 or ANSI 378-2004"
        ),
        version => bail!("it is a minutiae record of the unknown version \"{}\"", version[..3].escape_ascii()),
    }
    let (standard, length) = length(&mut rest).context(damaged)?;
    let damaged = || format!("it is a damaged {standard} record");
    if length > bytes.len() {
        bail!("{}: it is cut off after {} of its {length} bytes", damaged(), bytes.len());
    }
    // Readers pad records to a fixed size, so what follows the stated length is ignored.
    let body = bytes.get(bytes.len() - rest.0.len()..length).unwrap_or_default();
    views(Rest(body), standard, dpi).with_context(damaged)
}

/// ISO gives its length in four bytes. ANSI gives it in two, or in four after two zeros.
fn length(rest: &mut Rest) -> Result<(Standard, usize)> {
    let (first, mut after_first) = (usize::from(rest.number()?), *rest);
    if first != 0 {
        return Ok((Standard::Ansi, first));
    }
    let second = usize::from(after_first.number()?);
    if second >= ISO_HEADER_BYTES {
        *rest = after_first;
        return Ok((Standard::Iso, second));
    }
    Ok((Standard::Ansi, u32::from_be_bytes(rest.take()?) as usize))
}

fn views(mut rest: Rest, standard: Standard, dpi: u32) -> Result<Vec<Print>> {
    if standard == Standard::Ansi {
        let _product: [u8; 4] = rest.take()?;
    }
    let _equipment = rest.number()?;
    let size = [rest.number()?, rest.number()?];
    let scale = Vec2::new(scale(rest.number()?, dpi)?, scale(rest.number()?, dpi)?);
    let [count, _reserved] = rest.take()?;
    ensure!(count > 0, "it holds no finger");
    let mut prints = Vec::new();
    for view in 1..=count {
        let [_finger, _impression, _quality, minutiae] = rest.take()?;
        let minutiae = (0..minutiae).map(|_| minutia(&mut rest, standard, size, scale));
        prints.push(Print::rated_elsewhere(minutiae.collect::<Result<_>>()?));
        // Published records, the standard's own example among them, misstate the length of their last extension.
        if view < count {
            let extension = usize::from(rest.number()?);
            rest = Rest(rest.0.get(extension..).context("a finger's extended data runs past its end")?);
        }
    }
    Ok(prints)
}

/// What turns the record's pixels into standard ones.
fn scale(pixels_per_cm: u16, dpi: u32) -> Result<f32> {
    if pixels_per_cm == 0 {
        return Ok(STANDARD_DPI as f32 / dpi as f32);
    }
    ensure!(RESOLUTIONS.contains(&pixels_per_cm), "it gives a resolution of {pixels_per_cm} pixels a centimetre");
    Ok((STANDARD_DPI as f32 / 2.54).round() / f32::from(pixels_per_cm))
}

fn minutia(rest: &mut Rest, standard: Standard, size: [u16; 2], scale: Vec2) -> Result<Minutia> {
    let (x, y) = (rest.number()? & COORDINATE_BITS, rest.number()? & COORDINATE_BITS);
    let [angle, quality] = rest.take()?;
    let [width, height] = size;
    ensure!(size.contains(&0) || (x <= width && y <= height), "a minutia lies outside its {width} x {height} picture");
    ensure!(u16::from(angle) <= standard.angle_steps(), "a minutia's angle is more than a full turn");
    Ok(Minutia {
        at: Vec2::new(x.into(), y.into()) * scale,
        angle: wrap(f32::from(angle) * TAU / f32::from(standard.angle_steps())),
        quality: quality.into(),
    })
}
