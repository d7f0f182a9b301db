//! Pictures of what each stage saw, for finding out why a hand failed. They are saved only when the operator asks.

use std::path::Path;

use anyhow::Result;
use glam::Vec2;
use image::{ImageFormat, Rgb};
use imageproc::drawing::{draw_filled_circle_mut, draw_line_segment_mut};

use crate::biometrics::detect::{Hand, Region};
use crate::biometrics::palm::Reading;
use crate::biometrics::palm::features::whitening::Whitening;
use crate::biometrics::palm::features::{self, CHANNELS, Lines, PLANE_SIDE, Patch};
use crate::files::{private_folder, replace_file};
use crate::imaging::{Picture, Plane};

/// How many times a plane is enlarged.
const ZOOM: u32 = 4;

/// Writes `<name>-<stage>.png` for each stage that the picture reached.
pub(crate) fn save(folder: &Path, name: &str, picture: &Picture, reading: &Reading) -> Result<()> {
    let mut stages =
        vec![("1-hand", reading.hand.as_ref().map_or_else(|| picture.clone(), |hand| marked(picture, hand)))];
    if reading.palm.is_some() {
        let palm = reading.hand.as_ref().map_or_else(|| features::whole(picture), |hand| features::as_seen(&hand.palm));
        let patch = Patch::cut(picture, &palm);
        let mut lines = Lines::of(&patch).channels;
        stages.push(("2-palm", paint(|x, y| [patch.shade.at(x, y).exp(); 3])));
        stages.push(("3-lines", directions(&lines)));
        Whitening::shipped().remove_shared(&mut lines);
        stages.push(("4-whitened", directions(&Whitening::shipped().apply(&lines, &patch.seen))));
    }
    private_folder(folder)?;
    for (stage, picture) in stages {
        let path = folder.join(format!("{name}-{stage}.png"));
        replace_file(&path, |file| Ok(picture.write_to(file, ImageFormat::Png)?))?;
    }
    Ok(())
}

/// The outline in green, regions in yellow, fingertips in red and webs in blue.
fn marked(picture: &Picture, hand: &Hand) -> Picture {
    let mut picture = picture.clone();
    let mut trace = |points: &[Vec2], colour| {
        for (from, to) in points.iter().zip(points.iter().cycle().skip(1)) {
            draw_line_segment_mut(&mut picture, (*from).into(), (*to).into(), Rgb(colour));
        }
    };
    trace(&hand.outline, [0, 255, 0]);
    let corners = |region: &Region| [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)].map(|(x, y)| region.at(x, y));
    hand.fingers.iter().flatten().chain([&hand.palm]).for_each(|region| trace(&corners(region), [255, 255, 0]));
    for (points, colour) in [(&hand.tips[..], [255, 0, 0]), (&hand.webs[..], [0, 128, 255])] {
        for point in points.iter().flatten() {
            draw_filled_circle_mut(&mut picture, point.as_ivec2().into(), 4, Rgb(colour));
        }
    }
    picture
}

/// A line's direction as hue, and its strength as brightness.
fn directions(channels: &[Plane; CHANNELS]) -> Picture {
    paint(|x, y| {
        let (cos, sin) = (channels[0].at(x, y), channels[1].at(x, y));
        [cos, 0.87 * sin - 0.5 * cos, -0.87 * sin - 0.5 * cos].map(|part| part + cos.hypot(sin))
    })
}

/// Scales `colour` so that its brightest value is white.
fn paint(colour: impl Fn(usize, usize) -> [f32; 3]) -> Picture {
    let pixels = (0..PLANE_SIDE * PLANE_SIDE).flat_map(|pixel| colour(pixel % PLANE_SIDE, pixel / PLANE_SIDE));
    let brightest = pixels.fold(f32::MIN_POSITIVE, f32::max);
    let side = PLANE_SIDE as u32 * ZOOM;
    Picture::from_fn(side, side, |x, y| {
        Rgb(colour((x / ZOOM) as usize, (y / ZOOM) as usize).map(|part| (255.0 * part / brightest) as u8))
    })
}
