//! The hand paper's scheme: that it is the one described, works as described, and leaks as claimed.

use palmclock::biometrics::detect::Finder;
use palmclock::crypto::draws::Draws;
use palmclock::imaging::{self, Picture};
use palmclock::lab::dataset;
use palmclock::lab::paper::{Code, FEATURES, Llrs, Parity, Part, Regions, Scheme, ThermometerTemplate};
use palmclock::lab::stats::{Rate, Scores};
use palmclock::synthetic::hand::DrawnHand;
use palmclock::timing::Timings;

use crate::support::real_data;

fn regions(picture: &Picture) -> Option<Regions> {
    Regions::of_hand(picture, &Finder::new(None).find(picture, &mut Timings::default()).hand?)
}

#[test]
fn the_codes_have_the_papers_sizes_and_weights() {
    for (parity, heavy_rows) in [(Parity::Bits880, 300), (Parity::Bits890, 270)] {
        let matrix = Code::new(parity, FEATURES).matrix;
        assert_eq!((matrix.bits, matrix.checks.len()), (980, parity as usize));
        assert!((0..980).all(|bit| matrix.checks.iter().filter(|check| check.contains(&bit)).count() == 3));
        assert!(matrix.checks.iter().all(|check| (3..=4).contains(&check.len())));
        assert_eq!(matrix.checks.iter().filter(|check| check.len() == 4).count(), heavy_rows);
    }
}

#[test]
fn the_fifth_interval_gives_the_probabilities_of_table_one() {
    let mut draws = Draws::named("test", 0);
    let code = [false, false, false, true, true, true, true];
    let fifth =
        std::iter::repeat_with(|| ThermometerTemplate::random(1, &mut draws)).find(|t| t.bits() == code).unwrap();
    for (llr, chance) in fifth.llrs(Llrs::Estimated).iter().zip([0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 0.95]) {
        assert!((1.0 / (1.0 + llr.exp()) - chance).abs() < 1e-5);
    }
}

#[test]
fn estimated_llrs_correct_more_than_fixed_ones() {
    let code = Code::new(Parity::Bits880, FEATURES);
    let reach = |llrs| {
        let curve = code.correction_curve(llrs, 120);
        assert_eq!((curve[0].1, curve[curve.len() - 1].1), (1.0, 0.0));
        curve.iter().find(|&&(_, corrected)| corrected < 0.5).unwrap().0
    };
    let estimated = reach(Llrs::Estimated);
    assert!((0.25..0.31).contains(&estimated), "the paper's code gives out near 26%, this one at {estimated}");
    assert!(estimated > reach(Llrs::Fixed));
}

#[test]
fn the_parity_alone_gives_the_template_away() {
    let (code, mut draws) = (Code::new(Parity::Bits880, FEATURES), Draws::named("test", 1));
    for _ in 0..50 {
        let template = ThermometerTemplate::random(FEATURES, &mut draws);
        let (recovered, _) = code.recover(&code.protect(&template, &mut draws)).unwrap();
        assert_eq!(recovered, template);
    }
}

#[test]
fn drawn_hands_open_their_own_records_and_no_others() {
    // LDA needs more hands than it gives features.
    const HANDS: usize = 48;
    let hands: Vec<_> = (0..HANDS as u64).map(DrawnHand::new).collect();
    let seen = |hand: &DrawnHand, n| regions(&hand.picture(n)).unwrap();
    let enrolled: Vec<Vec<_>> = hands.iter().map(|hand| (0..3).map(|n| seen(hand, n)).collect()).collect();
    let scheme = Scheme::fit(&enrolled).unwrap();
    let (code, mut draws) = (Code::new(Parity::Bits880, scheme.features()), Draws::named("test", 2));
    let records: Vec<_> = enrolled.iter().map(|hand| code.protect(&scheme.template(&hand[0]), &mut draws)).collect();
    let probes: Vec<_> = hands.iter().map(|hand| scheme.template(&seen(hand, 3)).llrs(Llrs::Estimated)).collect();
    let accepted = |shift| (0..HANDS).filter(|&n| code.accepts(&records[(n + shift) % HANDS], &probes[n])).count();
    assert!(accepted(0) >= 42, "{}", accepted(0));
    assert_eq!(accepted(1) + accepted(2), 0);
}

#[test]
fn a_palm_crop_has_no_fingers_and_blank_pictures_are_refused() {
    let crops = |seed| (0..2).map(|n| Regions::of_crop(&DrawnHand::new(seed).crop(n))).collect::<Vec<_>>();
    let hands = [crops(0), crops(1)];
    let scheme = Scheme::fit(&hands).unwrap();
    let (one, other) = (scheme.template(&hands[0][0]), scheme.template(&hands[1][0]));
    assert_eq!(one.distance(&other, Part::Palm), Some(one.error_rate(&other)));
    assert_eq!((one.distance(&other, Part::Index), one.distance(&other, Part::Ring)), (None, None));
    let blank = vec![Regions::of_crop(&Picture::new(8, 8))];
    assert!(Scheme::fit(&[blank.clone(), blank]).is_err());
}

/// The baseline must not be a straw man: on an easy set, fitted as the paper fits, it does about as well as published.
#[test]
#[ignore = "needs real pictures"]
fn real_hands_are_told_apart_about_as_well_as_the_paper_reports() {
    let mut hands = dataset::read(&real_data().join("hands")).unwrap();
    hands.retain(|hand| hand.set() == "pegs");
    let read = |paths: &[_]| -> Vec<_> {
        paths.iter().filter_map(|path: &std::path::PathBuf| regions(&imaging::load(path).unwrap())).collect()
    };
    let enrolled: Vec<_> = hands.iter().map(|hand| read(&hand.enroll)).collect();
    let scheme = Scheme::fit(&enrolled).unwrap();
    let templates = |pictures: &[Regions]| pictures.iter().map(|seen| scheme.template(seen)).collect::<Vec<_>>();
    let gallery: Vec<_> = enrolled.iter().map(|pictures| templates(pictures)).collect();
    let (code, mut draws) = (Code::new(Parity::Bits880, FEATURES), Draws::named("test", 3));
    let (mut genuine, mut impostor, mut opened) = (Vec::new(), Vec::new(), Vec::new());
    for (own, hand) in hands.iter().enumerate() {
        for probe in templates(&read(&hand.probe)) {
            for (other, templates) in gallery.iter().enumerate() {
                let scores = if other == own { &mut genuine } else { &mut impostor };
                scores.extend(templates.iter().map(|template| -template.error_rate(&probe)));
            }
            let llrs = probe.llrs(Llrs::Estimated);
            opened.push(gallery[own].iter().any(|template| code.accepts(&code.protect(template, &mut draws), &llrs)));
        }
    }
    let (scores, opened) = (Scores::new(genuine, impostor), opened.into_iter().collect::<Rate>());
    eprintln!("EER {:.4}, d' {:.2}, own record opened {opened}", scores.eer(), scores.d_prime());
    assert!(scores.eer() < 0.05 && opened.fraction() > 0.85);
}
