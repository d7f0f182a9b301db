//! A photo on paper, as a camera sees it while someone waves it about.

use glam::{Mat3, Vec2, Vec3, Vec3Swizzles};
use palmclock::imaging::{Picture, colour_at};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};

const FRAME: Vec2 = Vec2::new(640.0, 480.0);
/// In pixels, as are all lengths here: a view 52 degrees wide.
const FOCAL_LENGTH: f32 = 650.0;
/// The tightest curl: about 20 cm, for a hand that fills the frame.
const LEAST_RADIUS: f32 = 500.0;

/// What is done to a photo besides moving, tilting, zooming and relighting it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trick {
    None,
    /// It is flexed, before a lens that distorts.
    Bend,
    /// The edge of a shadow and a spot of glare pass over it.
    Shadow,
}

/// The frames of one showing. `photos` take turns, a few frames each.
pub fn film(photos: &[&Picture], trick: Trick, seed: u64, frames: usize) -> Vec<Picture> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let waves: [(f32, f32); 12] =
        std::array::from_fn(|_| (random.random_range(0.0..6.3), random.random_range(0.1..0.6)));
    let (jerky, turn_lasts) = (random.random_bool(0.25), random.random_range(1..=frames / 2));
    let curl_axis = Vec2::from_angle(random.random_range(0.0..3.2));
    let frame = |nth: usize| {
        let time = if jerky { random.random_range(0.0..1000.0) } else { nth as f32 };
        let sway = waves.map(|(phase, speed)| (phase + speed * time).sin());
        shoot(photos[nth / turn_lasts % photos.len()], trick, curl_axis, sway, &mut random)
    };
    (0..frames).map(frame).collect()
}

/// Each of `sway` runs from -1 to 1.
fn shoot(photo: &Picture, trick: Trick, curl_axis: Vec2, sway: [f32; 12], random: &mut impl Rng) -> Picture {
    let [zoom, pitch, yaw, roll, right, down, curl, contrast, light, slant_x, slant_y, shade] = sway;
    let size = Vec2::new(photo.width() as f32, photo.height() as f32);
    let to_paper = Mat3::from_euler(glam::EulerRot::XYZ, 0.45 * pitch, 0.45 * yaw, 0.25 * roll);
    let eye = to_paper * -Vec3::new(35.0 * right, 20.0 * down, FOCAL_LENGTH / (0.92 + 0.15 * zoom));
    let (curvature, distortion) = if trick == Trick::Bend { (curl / LEAST_RADIUS, 0.08) } else { (0.0, 0.0) };
    let tones: [f32; 256] = std::array::from_fn(|level| 255.0 * (level as f32 / 255.0).powf(1.3_f32.powf(contrast)));

    Picture::from_fn(FRAME.x as u32, FRAME.y as u32, |x, y| {
        let at = (Vec2::new(x as f32, y as f32) + 0.5 - FRAME / 2.0) / FOCAL_LENGTH;
        let ray = to_paper * (at * (1.0 + distortion * at.length_squared())).extend(1.0);
        let at_height = |height: f32| eye.xy() + ray.xy() * ((height - eye.z) / ray.z);
        let mut hit = at_height(0.0);
        if trick == Trick::Bend {
            (0..4).for_each(|_| hit = at_height((curvature * hit.dot(curl_axis).powi(2) / 2.0).clamp(-200.0, 200.0)));
            hit += curl_axis * curvature.powi(2) * hit.dot(curl_axis).powi(3) / 6.0;
        }
        let colour = colour_at(photo, hit * (size / FRAME).max_element() + size / 2.0);

        let mut gain = (1.0 + 0.3 * light) * (1.0 + 0.6 * at.dot(Vec2::new(slant_x, slant_y)));
        let mut added = random.random_range(-4.0..4.0);
        if trick == Trick::Shadow {
            gain *= 0.8 + 0.2 * ((at.dot(curl_axis) - 0.3 * shade) * 80.0).clamp(-1.0, 1.0);
            added += 120.0 * (1.5 - at.distance(Vec2::new(yaw, pitch) * 0.3) * 15.0).clamp(0.0, 1.0);
        }
        colour.to_array().map(|level| (tones[level as usize] * gain + added) as u8).into()
    })
}
