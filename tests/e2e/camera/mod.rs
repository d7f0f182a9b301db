//! Tests of pictures, cameras, drawn hands, the paper's scheme and the set-up commands.

mod doctor;
mod drawn;
mod frames;
#[cfg(target_os = "linux")]
mod guest;
mod paper;
mod pictures;

use std::io::Cursor;

use image::{DynamicImage, ImageFormat, Rgb};
use palmclock::imaging::Picture;

/// Smooth, and different in every corner and channel. `progressive.jpg` holds it at 64x48.
fn gradient(width: u32, height: u32) -> Picture {
    Picture::from_fn(width, height, |x, y| {
        let (x, y) = (x * 64 / width, y * 48 / height);
        Rgb([x * 4, y * 5, (x + y) * 2].map(|level| level as u8))
    })
}

fn encoded(picture: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    picture.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

/// The mean difference in grey levels.
#[track_caller]
fn difference(one: &Picture, other: &Picture) -> f64 {
    assert_eq!(one.dimensions(), other.dimensions());
    one.iter().zip(other.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / one.len() as f64
}
