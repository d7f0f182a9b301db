//! Both finders on real pictures. Part of these were used for fitting, so the tests guard against breakage and measure
//! nothing.

use std::path::{Path, PathBuf};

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
fn finders() -> [Finder; 2] {
    [Finder::new(None), Finder::new(Some(model::read(&real_model()).unwrap()))]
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
    let files: Vec<_> = boxes.chunk_by(|a, b| a.0 == b.0).collect();
    for (finder, least) in finders().iter().zip([0.8, 0.97]) {
        let located = share(&files, |boxes| {
            let centre = sight(finder, &folder.join(&boxes[0].0)).hand.map_or(Vec2::NAN, |hand| hand.palm.centre);
            boxes.iter().any(|(_, left, top, right, bottom)| {
                (left..right).contains(&&centre.x) && (top..bottom).contains(&&centre.y)
            })
        });
        assert!(located >= least, "{located}");
    }
}

#[test]
#[ignore = "needs real pictures and the landmark model"]
fn fists_and_backs_of_hands_are_refused_at_enrolment() {
    let files = files::files_in(&real_data().join("not-palms")).unwrap();
    for finder in finders() {
        assert!(share(&files, |file| sight(&finder, file).enrolment_hint().is_some()) >= 0.95);
    }
}

#[test]
#[ignore = "needs real pictures and the landmark model"]
fn both_finders_accept_held_out_hands_and_agree_on_them() {
    let [outline, landmarks] = finders();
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
    let (site, data) = (Site::new(), real_data());
    let mut command = site.command();
    command.args(["fit", "finder", "-o", "finder.bin", "--hands"]).arg(data.join("hands"));
    command.arg("--not-palms").args(files::files_in(&data.join("not-palms")).unwrap());
    Output::of(&mut command).exits(2).says("palmclock model install");
    Output::of(site.command().args(["model", "install"]).arg(real_model())).exits(0);
    Output::of(&mut command).exits(0);
    let fitted = Fitted::from_bytes(&std::fs::read(site.path("finder.bin")).unwrap()).unwrap();
    let held_out: Vec<_> = hands().into_iter().filter(LabelledHand::is_held_out).collect();
    let finders = [Finder::with_constants(None, fitted), Finder::new(None)];
    let files: Vec<_> = held_out.iter().filter(|hand| hand.set() == "pegs").map(|hand| &hand.enroll[0]).collect();
    let near = share(&files, |file| {
        let [a, b] = finders.each_ref().map(|finder| sight(finder, file).hand.unwrap().palm);
        disagreement(&a, &b) < 0.08
    });
    assert!(near >= 0.9, "{near}");
}
