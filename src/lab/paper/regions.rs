//! The paper's regions of interest, as grey pixels.

use glam::{UVec2, Vec2, uvec2};
use image::Pixel;

use crate::biometrics::detect::{Hand, Region};
use crate::imaging::Picture;

/// Across and along.
const PALM_PIXELS: UVec2 = uvec2(16, 16);
const FINGER_PIXELS: UVec2 = uvec2(8, 32);
/// Along each side of a region's pixel. More would only average what is already smooth.
const MAX_SAMPLES: f32 = 12.0;

/// The palm, then the four fingers if the picture showed a whole hand.
#[derive(Clone)]
pub struct Regions(pub(super) Vec<Vec<f32>>);

impl Regions {
    /// `None` if a finger was not found, which the paper has no way round.
    pub fn of_hand(picture: &Picture, hand: &Hand) -> Option<Regions> {
        let [index, middle, ring, little] = hand.fingers;
        let fingers = [index?, middle?, ring?, little?];
        let [_, index_edge, little_edge] = hand.reference_points();
        // Where clutter hides the contour, the finger's own base stands in.
        let base = |web: Option<Vec2>, edge: Option<Vec2>, finger: &Region| {
            web.zip(edge).map_or(finger.at(0.0, 0.5), |(web, edge)| web.midpoint(edge))
        };
        let corners = (base(hand.webs[1], index_edge, &fingers[0]), base(hand.webs[3], little_edge, &fingers[3]));
        let palm = palm_square(corners.0, corners.1, hand.palm.along);
        let fingers = fingers.iter().map(|finger| pixels(picture, finger, FINGER_PIXELS));
        Some(Regions(std::iter::once(pixels(picture, &palm, PALM_PIXELS)).chain(fingers).collect()))
    }

    /// For a picture that is a palm square already.
    pub fn of_crop(picture: &Picture) -> Regions {
        let size = UVec2::from(picture.dimensions()).as_vec2();
        let whole = Region { centre: size / 2.0, across: size * Vec2::X, along: size * Vec2::Y };
        Regions(vec![pixels(picture, &whole, PALM_PIXELS)])
    }
}

/// Equation 2: two corners lie midway across the bases of the index and the little finger.
fn palm_square(index_base: Vec2, little_base: Vec2, toward_wrist: Vec2) -> Region {
    let across = little_base - index_base;
    let along = across.perp() * across.perp().dot(toward_wrist).signum();
    Region { centre: index_base.midpoint(little_base) + along / 2.0, across, along }
}

/// Averages the region down to `size`. The paper is silent on lighting; in its favour, mean and contrast are removed.
fn pixels(picture: &Picture, region: &Region, size: UVec2) -> Vec<f32> {
    let extent = Vec2::new(region.across.length(), region.along.length());
    let samples = (extent / size.as_vec2()).ceil().clamp(Vec2::ONE, Vec2::splat(MAX_SAMPLES)).as_uvec2();
    let (grid, last) = (size * samples, UVec2::from(picture.dimensions()) - 1);
    let mut sums = vec![0.0; size.element_product() as usize];
    for sample in (0..grid.y).flat_map(|y| (0..grid.x).map(move |x| uvec2(x, y))) {
        let place = (sample.as_vec2() + 0.5) / grid.as_vec2() - 0.5;
        let (source, target) = (region.at(place.x, place.y).as_uvec2().min(last), sample / samples);
        sums[(target.y * size.x + target.x) as usize] += f32::from(picture[(source.x, source.y)].to_luma().0[0]);
    }
    let mean = sums.iter().sum::<f32>() / sums.len() as f32;
    let spread = (sums.iter().map(|sum| (sum - mean).powi(2)).sum::<f32>() / sums.len() as f32).sqrt().max(1.0);
    sums.iter().map(|sum| (sum - mean) / spread).collect()
}
