//! What `identify` answers.

use palmclock::simd;
use palmclock::synthetic::hand::{self, DrawnHand, Pose};
use serde_json::json;

use super::{column, enroll, identify, pictures};
use crate::support::{Output, Site};

#[test]
fn each_picture_is_judged_alone_and_in_order() {
    let site = Site::new();
    enroll(&site, "007", &pictures(&site, 2, 0..3)).exits(0);
    hand::save(&hand::empty_scene(&Pose::default()), &site.path("wall.bmp")).unwrap();
    site.write("broken.jpg", b"\xff\xd8\xff\xe0 cut short");
    let others = ["broken.jpg", "wall.bmp"].map(String::from).to_vec();
    // Seed 3 is the same person's other hand.
    let shown = [others, pictures(&site, 3, 0..1), pictures(&site, 2, 7..8)].concat();

    let rows = identify(&site, &shown).exits(2).rows();
    assert_eq!(column(&rows, "picture"), json!(shown));
    assert_eq!(column(&rows, "outcome"), json!(["error", "retry", "unknown", "match"]));
    assert_eq!(column(&rows, "person"), json!([null, null, null, "007"]));
    assert_eq!(rows[1]["hint"], "no hand");
    let truth = DrawnHand::new(2).pose(7).palm_centre();
    let palm: [f32; 2] = serde_json::from_value(rows[3]["palm"].clone()).unwrap();
    assert!(truth.distance(palm.into()) < 30.0, "{palm:?} for {truth}");
    assert!(rows[3]["ms"]["total"].as_f64() > rows[3]["ms"]["decode"].as_f64());

    identify(&site, &shown[1..]).exits(1);
    identify(&site, &shown[3..]).exits(0);
    assert!(site.json(["report"]).is_empty());
}

#[test]
fn a_revoked_hand_is_unknown_and_can_be_enrolled_again() {
    let site = Site::new();
    let (enrolled, probe) = (pictures(&site, 2, 0..3), pictures(&site, 2, 3..4));
    identify(&site, &probe).exits(1);
    assert!(!site.home().exists());
    enroll(&site, "1", &enrolled).exits(0);
    site.run(["revoke", "1"]).exits(0);
    assert_eq!(identify(&site, &probe).exits(1).rows()[0]["outcome"], "unknown");
    enroll(&site, "2", &enrolled).exits(0);
    assert_eq!(identify(&site, &probe).exits(0).rows()[0]["person"], "2");
}

#[test]
fn a_store_past_one_block_knows_its_own_and_no_stranger_on_every_instruction_set() {
    let site = Site::new();
    site.run(["draw", "staff", "--hands", "70", "--enroll", "1", "--probe", "1"]).exits(0);
    site.run(["enroll", "--folder", "staff", "--consent"]).exits(0);
    let labelled = palmclock::lab::dataset::read(&site.path("staff")).unwrap();
    let known: Vec<_> = labelled.iter().step_by(3).collect();
    let mut shown: Vec<String> = known.iter().map(|hand| hand.probe[0].display().to_string()).collect();
    shown.extend((500..510).flat_map(|seed| pictures(&site, seed, 0..1)));
    let owners: Vec<_> = known.iter().map(|hand| Some(&hand.label)).chain([None; 10]).collect();

    let mut scores = Vec::new();
    for (name, _) in simd::supported() {
        let rows =
            Output::of(site.command().env(simd::CAP_VARIABLE, name).args(["identify", "--json"]).args(&shown)).rows();
        assert_eq!(column(&rows, "person"), json!(owners), "{name}");
        scores.push((column(&rows, "score"), column(&rows, "tried")));
    }
    assert!(scores.iter().all(|each| *each == scores[0]), "{scores:?}");
}

#[test]
fn palm_crops_are_known_at_another_size() {
    let site = Site::new();
    for seed in [2, 4] {
        let hand = DrawnHand::new(seed);
        hand.crop(0).save(site.path("enrol.png")).unwrap();
        site.run(["enroll", &seed.to_string(), "--name", "Drawn", "--consent", "--crop", "enrol.png"]).exits(0);
        let larger = image::imageops::resize(&hand.crop(1), 300, 300, image::imageops::FilterType::CatmullRom);
        larger.save(site.path(format!("{seed}.png"))).unwrap();
    }
    assert_eq!(column(&site.json(["identify", "--crop", "4.png", "2.png"]), "person"), json!(["4", "2"]));
}

#[test]
fn stage_pictures_are_saved_only_on_request() {
    let site = Site::new();
    let picture = &pictures(&site, 2, 0..1)[0];
    site.run(["identify", picture]).exits(1);
    assert_eq!(site.path("").read_dir().unwrap().count(), 1);
    site.run(["identify", "--stages", "why", picture]).exits(1);
    for stage in ["1-hand", "2-palm", "3-lines", "4-whitened"] {
        let saved = image::open(site.path(format!("why/1-2-0-{stage}.png"))).unwrap().into_luma8();
        assert!(saved.iter().min() < saved.iter().max(), "{stage} is blank");
    }
}

#[test]
fn bench_finds_its_probes_among_made_up_records() {
    let site = Site::new();
    let rows = site.json(["bench", "--only", "search", "--sizes", "5000", "--pruning", "0"]);
    assert_eq!((&rows[0]["hands"], &rows[0]["wrong"]), (&json!(5000), &json!(0)));
    assert!(rows[0]["missed"]["rate"].as_f64().unwrap() < 0.03, "{}", rows[0]);
    assert_eq!(rows[1]["lost"]["count"], 0);
    assert!(!site.home().exists());
}
