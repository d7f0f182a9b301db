//! `model install PATH`.

use std::fs;

use palmclock::app::home::Home;
use palmclock::app::model;

use super::toy;
use crate::support::Site;

/// The names and contents of the files in the site's models folder.
pub fn installed(site: &Site) -> Vec<(std::ffi::OsString, Vec<u8>)> {
    let entries = site.home().join("models").read_dir().into_iter().flatten().flatten();
    entries.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap())).collect()
}

pub fn site_with_model() -> Site {
    let site = Site::new();
    site.write("old.task", toy::bundle(0.25));
    site.json(["model", "install", "old.task"]);
    site
}

fn folder(site: &Site, name: &str, files: &[(&str, &[u8])]) {
    fs::create_dir(site.path(name)).unwrap();
    files.iter().for_each(|(file, content)| site.write(&format!("{name}/{file}"), content));
}

#[test]
fn every_form_of_the_model_installs_the_same() {
    let (site, detector, landmarks) = (Site::new(), &toy::detector()[..], &toy::landmarks(0.5)[..]);
    let home = Home::at(&site.home());
    assert!(model::load(&home).unwrap().is_none());
    site.write("bundle.task", toy::bundle(0.5));
    site.write("renamed (1).zip", toy::bundle(0.5));
    // Google's bundle has two bytes in front of the archive.
    site.write("padded.task", [&[0, 0], &toy::bundle(0.5)[..]].concat());
    let nested = [("m/palm/palm_detection_full.tflite", detector), ("m/hand/hand_landmark_full.tflite", landmarks)];
    site.write("package.whl", toy::archive(&nested));
    folder(&site, "unzipped", &[("hand_detector.tflite", detector), ("hand_landmarks_detector.tflite", landmarks)]);
    folder(&site, "lite", &[("palm_detection_lite.tflite", detector), ("HAND_LANDMARK_LITE.TFLITE", landmarks)]);
    let full = [("palm_detection_full.tflite", detector), ("hand_landmark_full.tflite", landmarks)];
    folder(&site, "both", &[full[0], full[1], ("hand_landmark_lite.tflite", &toy::landmarks(0.1))]);
    folder(&site, "downloads", &[("hand_landmarker.task", &toy::bundle(0.5))]);

    let rows = site.json(["model", "install", "bundle.task"]);
    assert_eq!(rows[0]["installed"], model::file(&home).to_str().unwrap());
    let expected = installed(&site);
    for path in ["renamed (1).zip", "padded.task", "package.whl", "unzipped", "lite", "both", "downloads"] {
        fs::remove_dir_all(home.models()).unwrap();
        site.run(["model", "install", path]).exits(0).says("Installed");
        assert!(installed(&site) == expected, "{path}");
    }
    site.run(["model", "install", "home/models"]).exits(0);
    assert!(model::load(&home).unwrap().is_some());
}

#[test]
fn a_bad_model_is_named_and_replaces_nothing() {
    let (site, detector, landmarks) = (site_with_model(), toy::detector(), toy::landmarks(0.5));
    let before = installed(&site);
    let pair = |name, first: &[u8], second: &[u8]| {
        folder(&site, name, &[("hand_detector.tflite", first), ("hand_landmarks_detector.tflite", second)]);
    };
    pair("swapped", &landmarks, &detector);
    pair("cut", &detector[..detector.len() / 2], &landmarks);
    pair("page", b"<html>Sign in</html>", &landmarks);
    pair("not-numbers", &detector, &toy::landmarks(f32::NAN));
    folder(&site, "half", &[("hand_detector.tflite", &detector)]);
    site.write("empty.task", "");
    site.write("cut.task", &toy::bundle(0.5)[..500]);
    site.write("bomb.task", toy::archive(&[("hand_detector.tflite", &vec![0; 65 << 20])]));
    fs::File::create(site.path("huge.task")).unwrap().set_len(1 << 30).unwrap();
    for (path, cause) in [
        ("missing", "cannot read missing"),
        ("swapped", "a network for something else"),
        ("cut", "damaged or cut short"),
        ("page", "not a TensorFlow Lite file"),
        ("not-numbers", "damaged weights"),
        ("half", "none of hand_landmarks_detector.tflite"),
        ("half/hand_detector.tflite", "give the folder"),
        ("empty.task", "not a model bundle"),
        ("cut.task", "not a model bundle"),
        ("bomb.task", "limit of 64 MiB"),
        ("huge.task", "limit of 64 MiB"),
    ] {
        site.run(["model", "install", path]).exits(2).says(cause);
        assert!(installed(&site) == before, "{path}");
    }
}

#[test]
fn damage_on_disk_is_noticed_and_cured_by_installing_again() {
    let site = site_with_model();
    let home = Home::at(&site.home());
    let mut file = fs::read(model::file(&home)).unwrap();
    file[100_000] ^= 1;
    fs::write(model::file(&home), file).unwrap();
    let error = format!("{:#}", model::load(&home).err().unwrap());
    assert!(error.contains("damaged") && error.contains("model install"), "{error}");
    site.json(["model", "install", "old.task"]);
    assert!(model::load(&home).unwrap().is_some());
}
