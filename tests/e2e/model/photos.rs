//! Hands check in and photos do not, through the kiosk's scripts. Run with `--nocapture` for the counts.

use std::fmt::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use palmclock::biometrics::liveness::REQUEST;
use palmclock::imaging::{self, Picture};
use palmclock::lab::dataset::{self, LabelledHand};
use palmclock::synthetic::hand::{self, Background, DrawnHand, Pose};
use rayon::prelude::*;

use super::print::{Trick, film};
use crate::support::{Site, real_data, real_model};

/// Two seconds.
const FRAMES: usize = 30;

/// A site with one of the two finders.
struct Kiosk {
    site: Site,
    finder: &'static str,
}

/// How a series of visits came out.
#[derive(Debug, Default)]
struct Tally {
    visits: usize,
    punches: usize,
    /// Visits in which the hand was recognised and asked to move.
    asked: usize,
}

impl Kiosk {
    fn with_outline() -> Kiosk {
        Kiosk { site: Site::new(), finder: "outline" }
    }

    fn both() -> [Kiosk; 2] {
        let site = Site::new();
        site.json(["model".into(), "install".into(), real_model().into_os_string()]);
        [Kiosk::with_outline(), Kiosk { site, finder: "landmarks" }]
    }

    fn enrol(&self, id: &str, pictures: &[PathBuf]) -> bool {
        let pictures = pictures.iter().map(|path| path.to_str().unwrap());
        self.site.run(["enroll", id, "--name", id, "--consent"].into_iter().chain(pictures)).status == 0
    }

    fn enrol_drawn(&self, seed: u64) {
        let paths = [0, 1, 2].map(|nth| self.site.path(format!("{nth}.bmp")));
        paths.iter().zip(0..).for_each(|(path, nth)| hand::save(&DrawnHand::new(seed).picture(nth), path).unwrap());
        assert!(self.enrol(&seed.to_string(), &paths), "hand {seed}");
    }

    fn shifts(&self) -> usize {
        self.site.json(["report"]).len()
    }

    /// Shows the frames on a day of their own.
    fn visit(&self, frames: &[PathBuf], tally: &mut Tally) {
        let before = self.shifts();
        let day = jiff::civil::date(2027, 1, 1) + jiff::Span::new().days(2 * before as i64);
        let mut script = format!("clock {day}T08:00:00\n");
        frames.iter().for_each(|frame| writeln!(script, "show {frame:?}\nscreen").unwrap());
        self.site.write("visit.txt", script);
        let screens = self.site.run(["script", "visit.txt"]).exits(0).stdout;
        tally.visits += 1;
        tally.punches += self.shifts() - before;
        tally.asked += usize::from(screens.contains(REQUEST));
    }
}

/// Shows each film to each kiosk.
fn show<const N: usize>(kiosks: &[Kiosk; N], what: &str, films: impl Iterator<Item = Vec<Picture>>) -> [Tally; N] {
    let scratch = Site::new();
    let mut tallies = std::array::from_fn(|_| Tally::default());
    for film in films {
        let paths: Vec<_> = (0..film.len()).map(|nth| scratch.path(format!("{nth}.bmp"))).collect();
        film.iter().zip(&paths).for_each(|(frame, path)| hand::save(frame, path).unwrap());
        kiosks.par_iter().zip(&mut tallies).for_each(|(kiosk, tally)| kiosk.visit(&paths, tally));
    }
    kiosks.iter().zip(&tallies).for_each(|(kiosk, tally)| println!("{what}, {}: {tally:?}", kiosk.finder));
    tallies
}

/// No punch, although most hands were recognised: it was the want of a movement that stopped them.
#[track_caller]
fn assert_stopped(tallies: &[Tally]) {
    assert!(tallies.iter().all(|tally| tally.punches == 0 && 2 * tally.asked > tally.visits), "{tallies:?}");
}

#[track_caller]
fn assert_passed(tallies: &[Tally]) {
    assert!(tallies.iter().all(|tally| 100 * tally.punches >= 95 * tally.visits), "{tallies:?}");
}

fn with_spread(seed: u64, spread: f32) -> Picture {
    DrawnHand::new(seed).draw(&Pose { spread, ..Pose::default() })
}

fn drawn_kiosk() -> [Kiosk; 1] {
    let kiosk = Kiosk::with_outline();
    kiosk.enrol_drawn(2);
    [kiosk]
}

#[test]
fn a_photo_does_not_check_in_however_it_is_held() {
    let photo = with_spread(2, 0.9);
    let tricks = [Trick::None, Trick::Bend, Trick::Shadow].into_iter().zip(0..);
    assert_stopped(&show(&drawn_kiosk(), "photo", tricks.map(|(trick, seed)| film(&[&photo], trick, seed, 12))));
}

#[test]
fn swapping_two_photos_is_not_a_movement() {
    let (closed, open) = (with_spread(2, 0.5), with_spread(2, 1.0));
    let held_still = [&closed, &open].repeat(5).into_iter().cloned().collect();
    let films = [held_still, film(&[&closed, &open], Trick::None, 5, 12)];
    assert_stopped(&show(&drawn_kiosk(), "two photos", films.into_iter()));
}

#[test]
fn the_movement_must_be_by_the_hand_that_is_identified() {
    let kiosks = drawn_kiosk();
    let moving = |seed| Pose::default().spreading(8).map(|pose| DrawnHand::new(seed).draw(&pose)).collect::<Vec<_>>();
    let (photo, impostor) = (vec![with_spread(2, 1.0); 4], moving(4));
    let films = [[&impostor[..], &photo].concat(), [&photo[..], &impostor, &photo].concat()];
    assert_stopped(&show(&kiosks, "stranger and photo", films.into_iter()));
    assert_passed(&show(&kiosks, "own hand", [moving(2)].into_iter()));
}

#[test]
#[ignore = "needs the landmark model"]
fn moving_drawn_hands_check_in_within_two_seconds() {
    let (kiosks, seeds) = (Kiosk::both(), 500..520);
    kiosks.par_iter().for_each(|kiosk| seeds.clone().for_each(|seed| kiosk.enrol_drawn(seed)));
    let films = seeds.map(|seed| {
        let hand = DrawnHand::new(seed);
        let pose = Pose { background: [Background::Dark, Background::Light][seed as usize % 2], ..hand.pose(9) };
        // From a flick of the fingers to a slow stretch.
        let poses: Vec<_> = pose.spreading([6, 10, 15, FRAMES][seed as usize / 2 % 4]).collect();
        poses.par_iter().map(|pose| hand.draw(pose)).collect()
    });
    assert_passed(&show(&kiosks, "drawn hands", films));
}

/// At most `most` of the real hands that are `wanted`, enrolled at both kiosks.
fn enrol_real(kiosks: &[Kiosk; 2], wanted: impl Fn(&LabelledHand) -> bool, most: usize) -> Vec<LabelledHand> {
    let hands = dataset::read(&real_data().join("hands")).unwrap().into_iter();
    let enrolled = |hand: &LabelledHand| kiosks.iter().all(|kiosk| kiosk.enrol(&hand.label, &hand.enroll));
    hands.filter(|hand| wanted(hand) && !hand.probe.is_empty()).filter(enrolled).take(most).collect()
}

fn load(path: impl AsRef<Path>) -> Picture {
    imaging::load(path.as_ref()).unwrap()
}

#[test]
#[ignore = "needs real pictures and the landmark model"]
fn real_stills_do_not_check_in() {
    let kiosks = Kiosk::both();
    let held_out = |set| enrol_real(&kiosks, |hand| hand.set() == set && hand.is_held_out(), 10);
    let hands = ["webcam", "phone", "pegs", "white"].map(held_out).concat();
    let films = |seeds: Range<usize>, photos: usize| {
        let hands = &hands;
        seeds.map(move |seed| {
            let hand = &hands[seed % hands.len()];
            let stills = [&hand.probe[seed % hand.probe.len()], &hand.enroll[seed % hand.enroll.len()]].map(load);
            let trick = [Trick::None, Trick::Bend, Trick::None, Trick::Shadow][seed % 4];
            film(&stills.each_ref()[..photos], trick, seed as u64, 12)
        })
    };
    assert_stopped(&show(&kiosks, "real stills", films(0..200, 1)));
    assert_stopped(&show(&kiosks, "two real stills", films(200..240, 2)));
}

/// Only two real hands move, and the thresholds were set on both. So this guards against breakage and measures nothing.
#[test]
#[ignore = "needs real pictures and the landmark model"]
fn real_webcam_frames_check_in_where_the_fingers_move() {
    let kiosks = Kiosk::both();
    let hands = enrol_real(&kiosks, |hand| hand.set() == "webcam", usize::MAX);
    // The frames between which the fingers are seen to move; in the rest, the hand is held still.
    let movements = [("webcam-001", 22_usize..29), ("webcam-004", 2..12)];
    let films = movements.into_iter().flat_map(|(label, moving)| {
        let hand = hands.iter().find(|hand| hand.label == label).unwrap();
        let all: Vec<_> = hand.enroll.iter().chain(&hand.probe).map(load).collect();
        (0..6).flat_map(move |margin| {
            let frames = &all[moving.start.saturating_sub(margin)..moving.end + margin];
            let slowly = frames.iter().flat_map(|frame| [frame.clone(), frame.clone()]).take(FRAMES).collect();
            [frames.to_vec(), frames.iter().rev().cloned().collect(), slowly]
        })
    });
    assert_passed(&show(&kiosks, "webcam frames", films));
}
