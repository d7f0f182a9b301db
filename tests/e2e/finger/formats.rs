//! Reading records and lists, whole and damaged.

use palmclock::biometrics::finger::{Layout, Print, Setting, input, wrap};
use palmclock::crypto::draws::Draws;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Form, print, record, xyt};
use crate::support::real_data;

fn parse(bytes: &[u8]) -> Vec<Print> {
    input::parse(bytes, 500).unwrap().unwrap()
}

fn complaint(bytes: &[u8]) -> String {
    format!("{:#}", input::parse(bytes, 500).unwrap().err().unwrap())
}

fn same_minutiae(a: &Print, b: &Print, shift_down: f32) -> bool {
    let is_in_b = |a: &palmclock::biometrics::finger::Minutia| {
        let at = a.at + glam::Vec2::Y * shift_down;
        b.minutiae().iter().any(|b| at.distance(b.at) < 1.0 && wrap(a.angle - b.angle).abs() < 0.04)
    };
    a.minutiae().len() == b.minutiae().len() && a.minutiae().iter().all(is_in_b)
}

fn any_form() -> impl Strategy<Value = Form> {
    prop::sample::select(vec![Form::Iso, Form::Ansi, Form::LongAnsi])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn records_give_back_their_minutiae(form in any_form(), resolution in 197..400u16, finger in 0..1000u64, count in 1..4u64) {
        let views: Vec<Print> = (0..count).map(|view| print(finger, view)).collect();
        let read = parse(&record(form, resolution, &views));
        prop_assert_eq!(read.len(), views.len());
        prop_assert!(read.iter().zip(&views).all(|(read, view)| same_minutiae(read, view, 0.0)));
    }

    #[test]
    fn lists_give_back_their_minutiae(finger in 0..1000u64) {
        prop_assert!(same_minutiae(&parse(xyt(&print(finger, 0)).as_bytes())[0], &print(finger, 0), 380.0));
    }

    #[test]
    fn a_record_that_is_cut_off_is_called_damaged(form in any_form(), cut in 4..270usize) {
        prop_assert!(complaint(&record(form, 197, &[print(1, 0)])[..cut]).contains("damaged"));
    }
}

#[test]
fn a_list_may_be_saved_in_many_ways() {
    let clean = xyt(&print(1, 0));
    let texts = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace(' ', "\t").replace('\n', " \n\n"),
        format!("\u{feff}Left index\nx,y,theta,quality\n{}", clean.replace(' ', ",")),
        format!("# saved on Monday\n{}", clean.replace(' ', "; ")),
        clean.replace(" 80\n", "\n"),
        clean.lines().rev().collect::<Vec<_>>().join("\n"),
    ];
    let wide = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([wide]) {
        assert_eq!(parse(&bytes)[0].minutiae(), parse(clean.as_bytes())[0].minutiae());
    }
}

#[test]
fn each_fault_is_named() {
    let changed = |form, at: usize, bytes: &[u8]| {
        let mut record = record(form, 197, &[print(1, 0)]);
        record[at..at + bytes.len()].copy_from_slice(bytes);
        record
    };
    let half_degrees: String = (0..30).map(|n| format!("{} {} {} 50\n", 9 * n, 7 * n, 6 * n)).collect();
    for (bytes, cause) in [
        (changed(Form::Iso, 4, b"030"), "later version 030"),
        (changed(Form::Iso, 4, b"999"), "unknown version \"999\""),
        (changed(Form::Iso, 18, &[0, 1]), "resolution of 1 "),
        (changed(Form::Iso, 22, &[0]), "no finger"),
        (changed(Form::Iso, 27, &[200]), "damaged ISO 19794-2:2005 record"),
        (changed(Form::Iso, 28, &[0x7f]), "outside"),
        (changed(Form::Ansi, 34, &[250]), "ANSI 378-2004 record: a minutia's angle"),
        (b"1 2 3\n4 5\n".to_vec(), "line 2"),
        (b"1 2 3\nNaN 5 6\n".to_vec(), "line 2"),
        (b"Dear Ada,\n".to_vec(), "not a picture"),
        (half_degrees.into_bytes(), "-m1"),
        (b"1 2 3\n".repeat(200_000), "too large"),
        (Vec::new(), "empty"),
    ] {
        assert!(complaint(&bytes).contains(cause), "{cause}: {}", complaint(&bytes));
    }
}

/// Mutates `seeds` at random. Whatever is still accepted must give finite cylinders.
fn fuzz(seeds: &[Vec<u8>], rounds: usize) {
    let (mut draws, mut accepted) = (Draws::named("fuzz", 0), 0);
    for round in 0..rounds {
        let mut bytes = seeds[draws.below(seeds.len())].clone();
        for _ in 0..=draws.below(6) {
            let within = if draws.below(2) == 0 { bytes.len().min(36) } else { bytes.len() };
            let (at, byte) = (draws.below(within), [0, 255, b'-', b'e', b'9', draws.word() as u8][draws.below(6)]);
            match draws.below(8) {
                0 => bytes.insert(at, byte),
                1 => drop(bytes.remove(at)),
                _ => bytes[at] = byte,
            }
        }
        if let Some(Ok(prints)) = input::parse(&bytes, 500) {
            accepted += 1;
            let layout = if round % 2 == 0 { Setting::DEFAULT.layout } else { Layout::PAPER };
            assert!(layout.cylinders(&prints[0]).cells().iter().all(|cell| cell.is_finite()), "{bytes:?}");
        }
    }
    assert!(accepted > rounds / 20 && accepted < rounds, "{accepted}");
}

#[test]
fn mutated_files_never_panic() {
    let records = [Form::Iso, Form::Ansi, Form::LongAnsi].map(|form| record(form, 197, &[print(1, 0), print(2, 0)]));
    fuzz(&[&records[..], &[xyt(&print(1, 0)).into_bytes()]].concat(), 3_000);
}

#[test]
#[ignore = "needs the real records"]
fn published_records_are_read_and_survive_mutation() {
    let bytes = |name: &str| std::fs::read(real_data().join("minutiae-records").join(name)).unwrap();
    let counts = |name| parse(&bytes(name)).iter().map(|print| print.minutiae().len()).collect::<Vec<_>>();
    let names = ["fmr.ansi2004", "fmr.iso2005", "standard-example.ansi2004", "standard-example.iso2005", "101_1.iso"];
    assert_eq!(names.map(counts), [&[27, 22, 28][..], &[27, 22], &[27, 22], &[27, 22], &[25]]);
    assert!(complaint(&bytes("fmr.ansi2007")).contains("later version 030"));

    let hasher = Setting::DEFAULT.keyed(&[0; 32]);
    let score =
        |a, b| Setting::DEFAULT.similarity(&hasher.hash(&parse(&bytes(a))[0]), &hasher.hash(&parse(&bytes(b))[0]));
    assert!(score(names[2], names[3]) > 0.9);
    assert!(score("101_1.iso", "101_2.iso") > 0.5 && score("102_1.iso", "102_2.iso") > 0.5);
    assert!(score("101_1.iso", "102_1.iso") < 0.2);
    fuzz(&names.map(bytes), 30_000);
}
