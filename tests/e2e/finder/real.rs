//! Both finders on real pictures.
//!
//! The shipped constants were fitted on all the rooms and not-palms, so there they are only guarded against breakage.
//! Constants fitted on every other picture must meet the same limits on the rest.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use glam::Vec2;
use palmclock::app::model;
use palmclock::biometrics::detect::{Finder, Fitted, Sighting};
use palmclock::files;
use palmclock::imaging;
use palmclock::lab::dataset::{self, LabelledHand};
use palmclock::timing::Timings;
use rayon::prelude::*;

use super::{disagreement, shape_distance};
use crate::support::{Output, Site, real_data, real_model};

/// The outline finder, then the landmark finder.
fn finders(constants: &Fitted) -> [Finder; 2] {
    [None, Some(model::read(&real_model()).unwrap())]
        .map(|networks| Finder::with_constants(networks, constants.clone()))
}

/// The pictures of a folder that has no identities: those that [`REFITTED`] is fitted on, and the rest.
fn halves(folder: &str) -> [Vec<PathBuf>; 2] {
    let mut files = files::files_in(&real_data().join(folder)).unwrap();
    files.retain(|file| file.extension().is_some_and(|ending| ending != "csv"));
    [0, 1].map(|half| files.iter().skip(half).step_by(2).cloned().collect())
}

static REFITTED: LazyLock<Fitted> = LazyLock::new(|| {
    let site = Site::new();
    let mut command = site.command();
    command.args(["fit", "finder", "-o", "finder.bin", "--hands"]).arg(real_data().join("hands"));
    command.arg("--palms").args(&halves("open-palms")[0]).arg("--not-palms").args(&halves("not-palms")[0]);
    Output::of(&mut command).exits(2).says("palmclock model install");
    Output::of(site.command().args(["model", "install"]).arg(real_model())).exits(0);
    Output::of(&mut command).exits(0);
    Fitted::from_bytes(&std::fs::read(site.path("finder.bin")).unwrap()).unwrap()
});

/// The shipped constants with all the pictures of a folder, then [`REFITTED`] with those that were held out of it.
fn trials(folder: &str) -> [(&'static str, [Finder; 2], Vec<PathBuf>); 2] {
    let halves = halves(folder);
    [("shipped", finders(&Fitted::shipped()), halves.concat()), ("held out", finders(&REFITTED), halves[1].clone())]
}

fn sight(finder: &Finder, path: &Path) -> Sighting {
    finder.find(&imaging::load(path).unwrap(), &mut Timings::default())
}

fn share<T: Sync>(all: &[T], holds: impl Fn(&T) -> bool + Sync) -> f32 {
    all.par_iter().filter(|item| holds(item)).count() as f32 / all.len() as f32
}

fn pictures(hand: &LabelledHand) -> Vec<PathBuf> {
    [&hand.enroll[..], &hand.probe[..]].concat()
}

fn hands() -> Vec<LabelledHand> {
    dataset::read(&real_data().join("hands")).unwrap()
}

#[test]
#[ignore = "needs real pictures and the landmark model"]
fn open_palms_in_rooms_are_located() {
    let folder = real_data().join("open-palms");
    let mut table = csv::Reader::from_path(folder.join("boxes.csv")).unwrap();
    let boxes: Vec<(String, f32, f32, f32, f32)> = table.deserialize().map(Result::unwrap).collect();
    for (trial, finders, files) in trials("open-palms") {
        for (finder, least) in finders.iter().zip([0.8, 0.97]) {
            let located = share(&files, |file| {
                let centre = sight(finder, file).hand.map_or(Vec2::NAN, |hand| hand.palm.centre);
                boxes.iter().any(|(name, left, top, right, bottom)| {
                    file.ends_with(name) && (left..right).contains(&&centre.x) && (top..bottom).contains(&&centre.y)
                })
            });
            println!("{trial}: located {located} of {}", files.len());
            assert!(located >= least, "{trial}: {located}");
        }
    }
}

#[test]
#[ignore = "needs real pictures and the landmark model"]
fn fists_and_backs_of_hands_are_refused_at_enrolment() {
    for (trial, finders, files) in trials("not-palms") {
        for finder in finders {
            let refused = share(&files, |file| sight(&finder, file).enrolment_hint().is_some());
            println!("{trial}: refused {refused} of {}", files.len());
            assert!(refused >= 0.95, "{trial}: {refused}");
        }
    }
}

#[test]
#[ignore = "needs real pictures and the landmark model"]
fn both_finders_accept_held_out_hands_and_agree_on_them() {
    let [outline, landmarks] = finders(&Fitted::shipped());
    let hands: Vec<_> = hands().into_iter().filter(LabelledHand::is_held_out).collect();
    let files: Vec<_> = hands.iter().filter(|hand| hand.set() != "white").flat_map(pictures).collect();
    let agreeing = share(&files, |file| {
        let (a, b) = (sight(&outline, file), sight(&landmarks, file));
        assert_eq!((a.enrolment_hint(), b.enrolment_hint()), (None, None), "{file:?}");
        let (a, b) = (a.hand.unwrap(), b.hand.unwrap());
        a.side == b.side && disagreement(&a.palm, &b.palm) < 0.06 && shape_distance(&a, &b) < 5.0
    });
    assert!(agreeing >= 0.93, "{agreeing}");
    let closed: Vec<_> = hands.iter().filter(|hand| hand.set() == "white").flat_map(pictures).collect();
    assert!(share(&closed, |file| sight(&landmarks, file).enrolment_hint().is_none()) >= 0.99);
    assert!(share(&closed, |file| sight(&outline, file).hint.is_none()) >= 0.9);
}

#[test]
#[ignore = "needs real pictures and the landmark model"]
fn constants_fitted_anew_put_the_square_where_the_shipped_ones_do() {
    let held_out: Vec<_> = hands().into_iter().filter(LabelledHand::is_held_out).collect();
    let finders = [Finder::with_constants(None, REFITTED.clone()), Finder::new(None)];
    let files: Vec<_> = held_out.iter().filter(|hand| hand.set() == "pegs").map(|hand| &hand.enroll[0]).collect();
    let near = share(&files, |file| {
        let [a, b] = finders.each_ref().map(|finder| sight(finder, file).hand.unwrap().palm);
        disagreement(&a, &b) < 0.08
    });
    assert!(near >= 0.9, "{near}");
}
