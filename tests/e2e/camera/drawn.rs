//! Drawn hands pass for hands.

use palmclock::app::model;
use palmclock::biometrics::detect::Finder;
use palmclock::lab::dataset;
use palmclock::synthetic::hand::{Background, DrawnHand, Pose};
use palmclock::timing::Timings;

use crate::support::{Site, real_model};

/// How many of `hands` are usable, of the right side, and found where they were drawn.
fn found(finder: &Finder, hands: u64, background: fn(u64) -> Background) -> usize {
    let is_found = |&seed: &u64| {
        let drawn = DrawnHand::new(seed);
        let pose = Pose { background: background(seed), ring: seed % 3 == 0, ..drawn.pose(0) };
        let sighting = finder.find(&drawn.draw(&pose), &mut Timings::default());
        sighting.hand.filter(|_| sighting.hint.is_none()).is_some_and(|hand| {
            hand.side == drawn.side() && hand.palm.centre.distance(pose.palm_centre()) < hand.palm.across.length() / 4.0
        })
    };
    (0..hands).filter(is_found).count()
}

#[test]
fn the_outline_finder_finds_them_on_dark_and_light() {
    assert_eq!(found(&Finder::new(None), 40, |_| Background::Dark), 40);
    assert_eq!(found(&Finder::new(None), 40, |_| Background::Light), 40);
}

#[test]
#[ignore = "needs the landmark model"]
fn the_landmark_networks_find_them_in_a_room() {
    let count = found(&Finder::new(Some(model::read(&real_model()).unwrap())), 40, Background::Room);
    assert!(count >= 36, "{count}");
}

#[test]
fn draw_writes_a_labelled_folder_and_a_seed_always_gives_the_same_hand() {
    let site = Site::new();
    site.json(["draw", "first", "--hands", "2", "--enroll", "2", "--probe", "1", "--crop"]);
    site.json(["draw", "second", "--hands", "1", "--enroll", "1", "--probe", "0", "--crop", "--seed", "1"]);
    let [first, second] = ["first", "second"].map(|name| dataset::read(&site.path(name)).unwrap());
    assert_eq!(first.iter().map(|hand| (hand.enroll.len(), hand.probe.len())).collect::<Vec<_>>(), [(2, 1); 2]);
    let bytes = |path| std::fs::read(path).unwrap();
    assert_eq!(bytes(&first[1].enroll[0]), bytes(&second[0].enroll[0]));
    assert_ne!(bytes(&first[1].enroll[0]), bytes(&first[1].enroll[1]));
    site.write("file", "");
    site.run(["draw", "file"]).exits(2).says("cannot write");
}
