//! Following a hand through a camera's frames.

use palmclock::biometrics::detect::{Finder, Hint, Track};
use palmclock::synthetic::hand::{self, Background, DrawnHand, Pose};
use palmclock::timing::{Stage, Timings};

use super::{disagreement, usable_hand};
use crate::support::real_model;

#[test]
fn a_hand_is_seen_in_its_first_frame_after_a_long_rest_and_lost_when_it_leaves() {
    let (finder, mut track, hand) = (Finder::new(None), Track::default(), DrawnHand::new(8));
    let pose = Pose { background: Background::Light, ..Pose::default() };
    let mut follow = |frame: &_| finder.follow(frame, &mut track, &mut Timings::default());
    let empty = hand::empty_scene(&pose);
    for _ in 0..100 {
        assert_eq!(follow(&empty).hint, Some(Hint::NoHand));
    }
    for frame in pose.spreading(8).map(|pose| hand.draw(&pose)) {
        assert!(disagreement(&follow(&frame).hand.unwrap().palm, &usable_hand(&frame).palm) < 0.03);
    }
    assert_eq!(follow(&empty).hint, Some(Hint::NoHand));
}

#[test]
#[ignore = "needs the landmark model"]
fn the_networks_rest_on_a_noisy_empty_room_and_wake_for_a_hand() {
    let (finder, mut track) =
        (Finder::new(Some(palmclock::app::model::read(&real_model()).unwrap())), Track::default());
    let room = Pose { background: Background::Room(1), noise: 6.0, ..Pose::default() };
    let searched = (0..40).filter(|&grain| {
        let mut timings = Timings::default();
        assert!(finder.follow(&hand::empty_scene(&Pose { grain, ..room }), &mut track, &mut timings).hand.is_none());
        timings.stages().any(|(stage, _)| stage == Stage::Landmarks)
    });
    assert_eq!(searched.count(), 3);
    let frame = DrawnHand::new(8).draw(&room);
    assert!((0..3).any(|_| finder.follow(&frame, &mut track, &mut Timings::default()).hint.is_none()));
}
