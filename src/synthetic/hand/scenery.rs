//! What stands behind a drawn hand.

use glam::{Vec2, Vec3, vec2};
use image::Rgb;
use imageproc::drawing::{draw_filled_ellipse_mut, draw_filled_rect_mut};
use imageproc::rect::Rect;

use super::jitter::Jitter;
use super::pose::{Background, Pose};
use crate::crypto::draws::Draws;
use crate::imaging::Picture;

// The numbers here were chosen by eye.

const CLOTH: Rgb<u8> = Rgb([30, 33, 38]);
const WALL: Rgb<u8> = Rgb([226, 231, 236]);
const FACE: Rgb<u8> = Rgb([188, 140, 116]);
const HAIR: Rgb<u8> = Rgb([52, 40, 34]);
const FURNISHINGS: usize = 24;

pub(super) fn backdrop(pose: &Pose) -> Picture {
    let plain = |colour| Picture::from_pixel(pose.size.x, pose.size.y, colour);
    match pose.background {
        Background::Dark => plain(CLOTH),
        Background::Light => plain(WALL),
        Background::Room(seed) => furnished(plain(WALL), pose.size.as_vec2(), &mut Draws::named("drawn room", seed)),
    }
}

fn furnished(mut room: Picture, size: Vec2, draws: &mut Draws) -> Picture {
    for _ in 0..FURNISHINGS {
        let corner = ((draws.offset(0.55) + 0.4) * size).as_ivec2();
        let extent = ((draws.offset(0.14) + 0.17) * size).as_uvec2() + 1;
        let colour = Vec3::splat(draws.between(40.0, 210.0)) + draws.offset(22.0).extend(draws.within(30.0));
        let shape = Rect::at(corner.x, corner.y).of_size(extent.x, extent.y);
        draw_filled_rect_mut(&mut room, shape, Rgb(colour.to_array().map(|level| level as u8)));
    }
    let head = vec2(if draws.chance(0.5) { 0.12 } else { 0.88 }, draws.between(0.25, 0.45)) * size;
    let mut oval = |offset: Vec2, radii: Vec2, colour| {
        let (centre, radii) = ((head + offset * size.y).as_ivec2(), (radii * size.y).as_ivec2());
        draw_filled_ellipse_mut(&mut room, centre.into(), radii.x, radii.y, colour);
    };
    oval(vec2(0.0, 0.5), vec2(0.24, 0.38), CLOTH);
    oval(vec2(0.0, -0.03), vec2(0.115, 0.14), HAIR);
    oval(Vec2::ZERO, vec2(0.1, 0.135), FACE);
    for feature in [vec2(-0.04, -0.02), vec2(0.04, -0.02), vec2(0.0, 0.07)] {
        oval(feature, vec2(0.02, 0.008), HAIR);
    }
    room
}
