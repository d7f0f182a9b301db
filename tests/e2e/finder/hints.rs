//! What a picture that cannot be used is answered with.

use glam::{uvec2, vec2};
use palmclock::biometrics::detect::Hint;
use palmclock::synthetic::hand::{self, Background, DrawnHand, Pose};

use super::sighting;
use crate::support::{Output, Site};

#[test]
fn identify_says_what_is_wrong_and_where_the_palm_is() {
    let (site, hand, good) = (Site::new(), DrawnHand::new(6), Pose::default());
    let cases = [
        (hand::empty_scene(&Pose { background: Background::Light, ..good }), "no hand", false),
        (hand::empty_scene(&Pose { light: 0.02, ..good }), "too dark", false),
        (hand::empty_scene(&Pose { light: 9.0, background: Background::Light, ..good }), "too bright", false),
        (hand.draw(&Pose { light: 0.04, noise: 0.5, ..good }), "too dark", true),
        (hand.draw(&Pose { light: 6.0, ..good }), "too bright", true),
        (hand.draw(&Pose { blur: 6.0, ..good }), "blurred", true),
        (hand.draw(&Pose { size: uvec2(320, 240), distance: 1.8, ..good }), "come closer", true),
    ];
    let names: Vec<_> = (0..cases.len()).map(|number| format!("{number}.bmp")).collect();
    for (name, (picture, ..)) in names.iter().zip(&cases) {
        hand::save(picture, &site.path(name)).unwrap();
    }
    let rows = Output::of(site.command().args(["--json", "identify"]).args(&names)).exits(1).rows();
    let answers: Vec<_> =
        rows.iter().map(|row| (row["hint"].as_str().unwrap_or_default(), row["palm"].is_array())).collect();
    assert_eq!(answers, cases.map(|(_, hint, located)| (hint, located)));
    assert!(rows.iter().all(|row| row["outcome"] == "retry"));
}

#[test]
fn enrolment_asks_for_more_than_a_check_in() {
    let (hand, good) = (DrawnHand::new(6), Pose::default());
    for (pose, expected) in [
        (good, None),
        (Pose { light: 0.5, ..good }, None),
        (Pose { distance: 2.4, ..good }, Some(Hint::ComeCloser)),
        (Pose { distance: 0.45, centre: vec2(0.5, 0.45), ..good }, Some(Hint::MoveBack)),
    ] {
        let sighting = sighting(&hand.draw(&pose));
        assert_eq!((sighting.hint, sighting.enrolment_hint()), (None, expected), "{pose:?}");
    }
}
