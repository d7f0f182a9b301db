//! Where the outline finder puts a hand's parts.

use std::f32::consts::TAU;

use glam::{Vec2, uvec2, vec2};
use image::imageops;
use palmclock::biometrics::detect::{Fitted, Hint, Region};
use palmclock::imaging::Picture;
use palmclock::synthetic::hand::{self, Background, DrawnHand, Pose};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use sha2::{Digest, Sha256};

use super::{disagreement, shape_distance, sighting, usable_hand};

/// A square in the drawn hand's own frame, where every pose should give the same one.
fn on_the_hand(palm: &Region, pose: &Pose) -> Region {
    let back = Vec2::from_angle(-pose.turn) * pose.distance / pose.size.min_element() as f32;
    Region {
        centre: back.rotate(palm.centre - pose.palm_centre()),
        across: back.rotate(palm.across),
        along: back.rotate(palm.along),
    }
}

#[test]
fn any_hand_at_any_turn_on_either_background_gives_its_own_square_and_every_part() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for seed in 0..12 {
        let drawn = DrawnHand::new(seed);
        let usual = Pose::default();
        let pose = Pose {
            size: uvec2(640, 640),
            centre: vec2(0.5, 0.5),
            distance: random.random_range(1.4..1.9),
            turn: random.random_range(0.0..TAU),
            spread: random.random_range(0.5..1.0),
            light: random.random_range(0.6..1.1),
            background: if random.random() { Background::Light } else { Background::Dark },
            sleeve: random.random(),
            ring: random.random(),
            ..usual
        };
        let (first, hand) = (usable_hand(&drawn.draw(&usual)), usable_hand(&drawn.draw(&pose)));
        assert_eq!(hand.side, drawn.side(), "{seed} {pose:?}");
        assert!(first.palm.centre.distance(usual.palm_centre()) < 0.3 * first.palm.across.length(), "{seed}");
        let apart = disagreement(&on_the_hand(&first.palm, &usual), &on_the_hand(&hand.palm, &pose));
        assert!(apart < 0.1, "{seed} {pose:?}: {apart}");
        assert!(hand.tips.iter().chain(&hand.webs).chain(&hand.reference_points()).all(Option::is_some), "{seed}");
        assert!(hand.fingers.iter().all(Option::is_some), "{seed}");
    }
}

#[test]
fn tips_and_webs_lie_on_the_edge_of_the_skin() {
    let picture = DrawnHand::new(2).draw(&Pose::default());
    let hand = usable_hand(&picture);
    let red = |at: Vec2| i32::from(picture[(at.x as u32, at.y as u32)][0]);
    for (finger, tip) in hand.fingers.iter().flatten().zip(hand.tips[1..].iter().flatten()) {
        let inward = finger.along.normalize() * 3.0;
        assert!(red(tip + inward) > red(tip - inward) + 30, "{tip}");
    }
    for web in hand.webs[1..].iter().flatten() {
        let inward = hand.palm.along.normalize() * 5.0;
        assert!(red(web + inward) > red(web - inward) + 30, "{web}");
    }
}

#[test]
fn a_large_picture_gives_the_same_square_as_a_small_one() {
    let (drawn, small) = (DrawnHand::new(5), Pose::default());
    let large = Pose { size: uvec2(2048, 1536), ..small };
    let [a, b] = [small, large].map(|pose| on_the_hand(&usable_hand(&drawn.draw(&pose)).palm, &pose));
    assert!(disagreement(&a, &b) < 0.04);
}

#[test]
fn geometry_tells_hands_apart_at_any_distance() {
    let seen = |seed: u64, distance| usable_hand(&DrawnHand::new(2 * seed).draw(&Pose { distance, ..Pose::default() }));
    let near: Vec<_> = (0..10).map(|seed| seen(seed, 1.0)).collect();
    let ranks = (0..10).map(|seed| {
        let far = seen(seed, 1.5);
        near.iter().filter(|other| shape_distance(other, &far) < shape_distance(&near[seed as usize], &far)).count()
    });
    let ranks: Vec<_> = ranks.collect();
    assert!(ranks.iter().sum::<usize>() <= 2, "{ranks:?}");
}

#[test]
fn a_cut_off_fingertip_costs_only_that_finger() {
    let picture = DrawnHand::new(4).draw(&Pose::default());
    let whole = usable_hand(&picture);
    let top = whole.tips[2].unwrap().y as u32 + 4;
    let cut = usable_hand(&imageops::crop_imm(&picture, 0, top, 640, 480 - top).to_image());
    assert!(cut.fingers[1].is_none() && cut.fingers[3].is_some() && cut.geometry.is_some());
    assert!(disagreement(&whole.palm, &Region { centre: cut.palm.centre + Vec2::Y * top as f32, ..cut.palm }) < 0.03);
}

#[test]
fn closed_fingers_still_give_the_palm() {
    for seed in 0..4 {
        let [open, closed] =
            [0.85, 0.0].map(|spread| usable_hand(&DrawnHand::new(seed).draw(&Pose { spread, ..Pose::default() })));
        assert!(disagreement(&open.palm, &closed.palm) < 0.12, "{seed}");
    }
}

#[test]
fn of_two_hands_the_nearer_is_taken() {
    let mut both = Picture::new(1000, 480);
    for (seed, distance, left) in [(0, 1.6, 0), (2, 1.0, 500)] {
        let pose = Pose { size: uvec2(500, 480), distance, ..Pose::default() };
        imageops::replace(&mut both, &DrawnHand::new(seed).draw(&pose), left, 0);
    }
    assert!(usable_hand(&both).palm.centre.distance(vec2(750.0, 298.0)) < 40.0);
}

#[test]
fn a_hand_is_found_in_most_rooms_and_none_in_an_empty_room() {
    let rooms = || (0..10).map(|seed| Pose { background: Background::Room(seed), ..Pose::default() });
    let is_located = |(seed, pose): &(u64, Pose)| {
        let hand = sighting(&DrawnHand::new(*seed).draw(pose)).hand;
        hand.is_some_and(|hand| hand.palm.centre.distance(pose.palm_centre()) < 40.0)
    };
    assert!((0..).zip(rooms()).filter(is_located).count() >= 8);
    for pose in rooms() {
        assert_eq!(sighting(&hand::empty_scene(&pose)).hint, Some(Hint::NoHand), "{pose:?}");
    }
}

#[test]
fn noise_of_any_size_is_no_hand() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for (width, height) in [(0, 0), (0, 9), (1, 1), (2, 3), (5, 5), (1, 90_000), (90_000, 3), (97, 61), (640, 480)] {
        let sighting = sighting(&Picture::from_fn(width, height, |_, _| random.random::<[u8; 3]>().into()));
        assert!(sighting.hand.is_none() && sighting.hint.is_some(), "{width}x{height}");
    }
}

#[test]
fn the_constants_that_shape_stored_templates_are_frozen() {
    let bytes = Fitted::shipped().to_bytes();
    assert_eq!(hex::encode(&Sha256::digest(&bytes)[..8]), "f20d52c064ac7e5d", "new constants need a new record format");
    assert!(Fitted::from_bytes(&bytes[..bytes.len() - 1]).is_err());
}
