//! What `enroll` takes and what it refuses.

use palmclock::crypto::draws::Draws;
use palmclock::imaging::Picture;
use palmclock::synthetic::hand::{self, DrawnHand, Pose};
use serde_json::json;

use super::{column, enroll, identify, pictures};
use crate::support::Site;

fn hands_of_everyone(site: &Site) -> serde_json::Value {
    column(&site.json(["people", "list"]), "hands")
}

#[test]
fn nothing_is_stored_without_consent() {
    let site = Site::new();
    site.run(["enroll", "007", &pictures(&site, 2, 0..1)[0]]).exits(2).says("--consent");
    assert!(!site.home().exists());
}

#[test]
fn a_hand_that_belongs_to_someone_else_is_refused() {
    let site = Site::new();
    enroll(&site, "1", &pictures(&site, 2, 0..3)).exits(0);
    enroll(&site, "2", &pictures(&site, 2, 3..5)).exits(1).says("someone else");
    assert_eq!(column(&site.json(["people", "list"]), "id"), json!(["1"]));
}

#[test]
fn pictures_of_two_hands_are_refused_in_any_proportion() {
    let site = Site::new();
    let (own, other) = (pictures(&site, 2, 0..4), pictures(&site, 4, 0..2));
    for mixed in [[&own[..1], &other[..1]], [&own[..2], &other[..]], [&own[..], &other[..1]], [&other[..1], &own[..]]] {
        enroll(&site, "1", &mixed.concat()).exits(1).says("not all of one hand");
    }
    assert_eq!(hands_of_everyone(&site), json!([]));
}

#[test]
fn a_person_has_two_hands_and_one_record_of_each() {
    let site = Site::new();
    enroll(&site, "ab", &pictures(&site, 2, 0..2)).exits(0);
    enroll(&site, "AB", &pictures(&site, 2, 2..4)).exits(0).says("in place of its earlier record");
    assert_eq!(hands_of_everyone(&site), json!([1]));
    enroll(&site, "ab", &pictures(&site, 3, 0..2)).exits(0);
    enroll(&site, "ab", &pictures(&site, 4, 0..2)).exits(1).says("two other hands");
    assert_eq!(hands_of_everyone(&site), json!([2]));
    let both = [pictures(&site, 2, 5..6), pictures(&site, 3, 5..6)].concat();
    assert_eq!(column(&identify(&site, &both).exits(0).rows(), "person"), json!(["ab", "ab"]));
}

#[test]
fn a_picture_with_no_hand_is_left_out_and_an_unreadable_one_is_an_error() {
    let site = Site::new();
    hand::save(&hand::empty_scene(&Pose::default()), &site.path("wall.bmp")).unwrap();
    site.write("notes.jpg", "not a picture");
    let with = |extra: &str| [pictures(&site, 2, 0..2), vec![extra.to_owned()]].concat();
    enroll(&site, "1", &with("notes.jpg")).exits(2).says("notes.jpg");
    enroll(&site, "1", &["wall.bmp".to_owned()]).exits(1).says("no hand");
    enroll(&site, "1", &with("wall.bmp")).exits(0).says("from 2 pictures").says("left out wall.bmp: no hand");
}

#[test]
fn a_crop_with_no_palm_in_it_is_refused() {
    let site = Site::new();
    let mut draws = Draws::named("static", 0);
    Picture::from_pixel(128, 128, [128; 3].into()).save(site.path("blank.png")).unwrap();
    Picture::from_fn(128, 128, |_, _| [draws.below(256) as u8; 3].into()).save(site.path("static.png")).unwrap();
    image::imageops::blur(&DrawnHand::new(2).crop(0), 9.0).save(site.path("smear.png")).unwrap();
    for name in ["blank.png", "static.png", "smear.png"] {
        site.run(["enroll", "1", "--name", "One", "--consent", "--crop", name]).exits(1);
    }
}

#[test]
fn a_folder_enrols_everyone_it_can_and_names_the_rest() {
    let site = Site::new();
    let layout =
        [("001/a", 2, 0), ("001/b", 2, 1), ("002/left/a", 5, 0), ("002/right/a", 4, 0), ("003", 6, 0), ("004", 2, 2)];
    for (name, seed, pose) in layout {
        hand::save(&DrawnHand::new(seed).picture(pose), &site.path(format!("staff/{name}.bmp"))).unwrap();
    }
    site.write("staff/.DS_Store", "");
    site.run(["enroll", "--folder", "staff", "--consent"])
        .exits(1)
        .says("Enrolled 4 of 5 hands")
        .says("004: not enrolled");
    assert_eq!(hands_of_everyone(&site), json!([1, 2, 1]));
}

#[test]
fn a_slip_in_the_id_makes_no_new_person() {
    let (site, command) = (Site::new(), ["enroll", "11", "--consent"]);
    site.json(["people", "add", "1", "--name", "One"]);
    let picture = &pictures(&site, 2, 0..1)[0];
    site.run(command.into_iter().chain([&**picture])).exits(2).says("a new person needs --name");
    palmclock::synthetic::finger::DrawnFinger::new(1).picture(0).save(site.path("print.bmp")).unwrap();
    site.run(["finger"].into_iter().chain(command).chain(["print.bmp"])).exits(2).says("a new person needs --name");
    site.json(["enroll", "1", "--consent", picture]);
    assert_eq!(hands_of_everyone(&site), json!([1]));
}
