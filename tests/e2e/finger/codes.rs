//! From a picture to stored codes.

use glam::Vec2;
use palmclock::biometrics::finger::{
    FingerTemplate, Layout, Minutia, Print, Setting, input, is_usable, threshold, wrap,
};
use palmclock::crypto::draws::Draws;
use palmclock::crypto::keys::Key;
use palmclock::synthetic::finger::DrawnFinger;
use sha2::{Digest, Sha256};

use super::print;
use crate::support::real_data;

#[test]
fn minutiae_are_found_where_they_were_drawn() {
    for seed in 0..3 {
        let (finger, found) = (print(seed, 0), input::of_picture(&DrawnFinger::new(seed).picture(0), 500).unwrap());
        let is_true = |found: &&Minutia| {
            let near =
                |truth: &Minutia| truth.at.distance(found.at) < 5.0 && wrap(truth.angle - found.angle).abs() < 0.5;
            finger.minutiae().iter().any(near)
        };
        let right = found.minutiae().iter().filter(is_true).count();
        assert!(right >= 36 && found.minutiae().len() <= right + 2, "{right} of {}", found.minutiae().len());
    }
}

#[test]
fn a_picture_without_ridges_has_no_minutiae() {
    let mut draws = Draws::named("noise", 0);
    let noise = image::GrayImage::from_fn(300, 300, |_, _| image::Luma([draws.word() as u8]));
    for picture in [image::GrayImage::new(64, 64), imageproc::filter::gaussian_blur_f32(&noise, 2.0), noise] {
        assert_eq!(input::of_picture(&picture, 500).unwrap().minutiae().len(), 0);
    }
}

#[test]
fn a_cylinder_follows_the_published_formulas() {
    let minutia = |x, y, angle| Minutia { at: Vec2::new(x, y), angle, quality: 1.0 };
    // The first points up the screen. The second lies on the centre of one of its cells, and points 30 degrees right.
    let mut minutiae = vec![minutia(0.0, 0.0, 90f32.to_radians()), minutia(4.375, -21.875, 60f32.to_radians())];
    minutiae.extend([(-60.0, -60.0), (60.0, -60.0), (60.0, 60.0), (-60.0, 60.0)].map(|(x, y)| minutia(x, y, 0.0)));
    minutiae[1..].iter_mut().for_each(|other| other.quality = 0.5);
    let cylinders = Layout::PAPER.cylinders(&Print::new(minutiae));
    assert_eq!(Layout::PAPER.dimension(), 208 * 6);
    let column = cylinders.cells()[..1248].chunks(6).max_by(|a, b| a[3].total_cmp(&b[3])).unwrap();
    // Z(mass / (28/3 * sqrt(2 pi)), 0.01, 400), for the masses of N(0, 40 degrees) in six layers of 60 degrees.
    for (cell, expected) in column.iter().zip([0.0180, 0.0221, 0.4173, 0.9953, 0.4173, 0.0221]) {
        assert!((cell - expected).abs() < 0.002, "{column:?}");
    }
}

#[test]
fn plain_cylinders_and_codes_know_a_turned_finger() {
    let plain = |a: &Print, b: &Print| Layout::PAPER.cylinders(a).similarity(&Layout::PAPER.cylinders(b));
    assert!(plain(&print(1, 0), &print(1, 1)) > 0.95 && plain(&print(1, 0), &print(2, 1)) < 0.7);
    let template = FingerTemplate::new(Key::from_bytes(&[1; 32]), [&print(1, 0)]);
    assert!(template.score([&print(1, 1)]) > 0.9);
    assert!((2..40).all(|impostor| template.score([&print(impostor, 0)]) < threshold(1)));
}

#[test]
fn a_new_key_makes_an_old_code_worthless() {
    let [old, new] = [1, 2].map(|key| Setting::DEFAULT.keyed(&[key; 32]).hash(&print(1, 0)));
    assert!(Setting::DEFAULT.similarity(&old, &new) < threshold(1) / 2.0);
}

#[test]
fn degenerate_prints_match_nobody() {
    let template = FingerTemplate::new(Key::from_bytes(&[1; 32]), &[print(1, 0), print(2, 0), print(3, 0)]);
    let shapes: [fn(f32) -> Vec2; 3] =
        [|_| Vec2::ZERO, |n| Vec2::X * 4.0 * n, |n| Vec2::new(n % 12.0, (n / 12.0).floor()) * 15.0];
    for shape in shapes {
        let print =
            Print::new((0..300).map(|n| n as f32).map(|n| Minutia { at: shape(n), angle: n, quality: 1.0 }).collect());
        assert!(template.score([&print]) < threshold(1));
    }
    assert!(!is_usable(&Print::new(print(1, 0).minutiae()[..7].to_vec())));
}

/// If this fails, fingers enrolled by an earlier release may no longer match: add a format instead.
#[test]
fn the_stored_form_is_frozen() {
    let found = input::of_picture(&DrawnFinger::new(1).picture(0), 500).unwrap();
    let bytes = FingerTemplate::new(Key::from_bytes(&[1; 32]), [&print(1, 0), &found]).to_bytes();
    assert_eq!(hex::encode(&Sha256::digest(&bytes)[..8]), "30f7b4a8013d3c7b");
    assert_eq!(FingerTemplate::from_bytes(1, &bytes).unwrap().score([&found]), 1.0);
    assert!(FingerTemplate::from_bytes(1, &bytes[..bytes.len() - 1]).is_err());
    assert!(FingerTemplate::from_bytes(2, &bytes).err().unwrap().to_string().contains("later release"));
}

#[test]
#[ignore = "needs the real fingerprints"]
fn a_picture_matches_the_list_that_nbis_makes_of_it() {
    for name in ["101_1.png", "104_2.png", "107_3.png"] {
        let picture = image::open(real_data().join("fingerprints/FVC2002_DB1_B").join(name)).unwrap().into_luma8();
        let (width, height) = (picture.width() as usize, picture.height() as usize);
        let found =
            fprint_mindtct::detect_minutiae(fprint_mindtct::GrayImage::new(&picture, width, height, 500).unwrap());
        let list: String = found.iter().map(|m| format!("{} {} {} {}\n", m.x, m.y, m.theta, m.quality)).collect();
        let template =
            FingerTemplate::new(Key::from_bytes(&[1; 32]), &input::parse(list.as_bytes(), 500).unwrap().unwrap());
        let turned = input::of_picture(&image::imageops::rotate90(&picture), 500).unwrap();
        assert!(template.score([&turned]) > 0.35, "{name}: {}", template.score([&turned]));
    }
}
