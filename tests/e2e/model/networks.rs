//! The networks themselves.

use glam::Vec2;
use image::imageops;
use palmclock::app::model;
use palmclock::biometrics::detect::Side;
use palmclock::biometrics::detect::landmarks::{Landmarks, Networks};
use palmclock::imaging::Picture;
use palmclock::synthetic::hand::{self, Background, DrawnHand, Pose};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::toy;
use crate::support::real_model;

/// Changes a few bytes among the first and last `reach`, where a file's structure is, and counts what is refused.
fn refusals(files: [Vec<u8>; 2], reach: usize, trials: usize) -> usize {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let refused = |&trial: &usize| {
        let mut files = files.clone();
        let file = &mut files[trial % 2];
        for _ in 0..random.random_range(1..4) {
            let at = random.random_range(0..reach.min(file.len()));
            let at = if random.random() { at } else { file.len() - 1 - at };
            file[at] = [0, 1, 2, 255, random.random()][random.random_range(0..5)];
        }
        let networks = Networks::read(&files[0], &files[1]);
        networks.and_then(|networks| networks.verify().map(|()| networks.detect(&Picture::new(4, 3)))).is_err()
    };
    (0..trials).filter(refused).count()
}

#[test]
fn damaged_networks_are_refused_or_run_but_never_panic() {
    assert!(refusals([toy::detector(), toy::landmarks(0.5)], 700, 400) > 100);
}

#[test]
#[ignore = "needs the landmark model"]
fn damaged_real_networks_are_refused_or_run_but_never_panic() {
    let read = |name| std::fs::read(real_model().join(name)).unwrap();
    assert!(refusals(["palm_detection_full.tflite", "hand_landmark_full.tflite"].map(read), 100_000, 200) > 10);
}

#[test]
fn pictures_of_no_size_show_no_hand() {
    let networks = Networks::read(&toy::detector(), &toy::landmarks(0.5)).unwrap();
    for (width, height) in [(0, 0), (0, 5), (1, 1), (3000, 1)] {
        assert!(networks.detect(&Picture::new(width, height)).is_empty());
    }
}

fn palm_centre(hand: &Landmarks) -> Vec2 {
    ([5, 9, 13, 17].map(|knuckle| hand.points[knuckle]).iter().sum::<Vec2>() / 4.0).lerp(hand.points[0], 0.42)
}

#[test]
#[ignore = "needs the landmark model"]
fn hands_are_found_near_and_far_at_any_turn() {
    let networks = model::read(&real_model()).unwrap();
    for seed in 0..16 {
        let distance = [1.25, 0.9, 2.0, 3.0][seed as usize % 4];
        let background = Background::Room(seed);
        let pose = Pose { centre: Vec2::splat(0.5), turn: seed as f32 * 0.9, distance, background, ..Pose::default() };
        let drawn = DrawnHand::new(seed);
        let hands = networks.detect(&drawn.draw(&pose));
        assert_eq!(hands.len(), 1, "hand {seed}");
        assert!(palm_centre(&hands[0]).distance(pose.palm_centre()) < 30.0 / distance, "hand {seed}");
        assert!(networks.detect(&hand::empty_scene(&pose)).is_empty(), "room {seed}");
    }
}

#[test]
#[ignore = "needs the landmark model"]
fn two_hands_are_both_found_with_the_nearer_first() {
    let mut both = Picture::new(1280, 480);
    for (seed, distance) in [(0, 1.4), (1, 1.0)] {
        let half = DrawnHand::new(seed).draw(&Pose { distance, ..Pose::default() });
        imageops::replace(&mut both, &half, 640 * seed as i64, 0);
    }
    let hands = model::read(&real_model()).unwrap().detect(&both);
    let found: Vec<_> = hands.iter().map(|hand| (palm_centre(hand).x > 640.0, hand.rightness > 0.5)).collect();
    assert_eq!(found, [1, 0].map(|seed| (seed == 1, DrawnHand::new(seed).side() == Side::Right)));
}

#[test]
#[ignore = "needs the landmark model"]
fn a_hand_is_followed_until_it_leaves() {
    let (networks, drawn) = (model::read(&real_model()).unwrap(), DrawnHand::new(3));
    let mut pose = Pose { centre: Vec2::new(0.3, 0.6), distance: 1.3, ..Pose::default() };
    let mut hand = networks.detect(&drawn.draw(&pose)).remove(0);
    for frame in 0..10 {
        pose = Pose { centre: pose.centre + Vec2::X * 0.04, turn: pose.turn + 0.1, ..pose };
        hand = networks.follow(&drawn.draw(&pose), &hand).unwrap();
        assert!(palm_centre(&hand).distance(pose.palm_centre()) < 25.0, "frame {frame}");
    }
    assert!(networks.follow(&hand::empty_scene(&pose), &hand).is_none());
}
