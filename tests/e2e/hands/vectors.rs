//! Known answers for record format 1, from drawn pictures to template bits.
//!
//! Templates cannot be recomputed, so these values are never updated. If one fails, undo the change or give it a new
//! record format. If a `picture` fails, it is the drawing that moved, and the test says nothing of the features.
//!
//! Features, enrolment and codes use only IEEE arithmetic and the `libm` crate, and are pinned to the bit. The finder
//! also calls the system's `atan2f`, `logf` and others, whose last digit differs between C libraries. So its results
//! are pinned within [`FINDER_TOLERANCE`], and the features are cut from the pinned regions. The landmark networks fuse
//! multiplications where the processor can, and have no known answers.

use std::process::Command;

use glam::Vec2;
use image::{GrayImage, Luma};
use palmclock::biometrics::detect::{Finder, GEOMETRY_MEASURES, Geometry, Hand, Region};
use palmclock::biometrics::finger::{FingerTemplate, input};
use palmclock::biometrics::palm::features::{Sample, Warp};
use palmclock::biometrics::palm::search::{Enrolment, Gallery};
use palmclock::crypto::draws::Draws;
use palmclock::crypto::keys::Key;
use palmclock::imaging::Picture;
use palmclock::simd;
use palmclock::synthetic::finger::DrawnFinger;
use palmclock::synthetic::hand::DrawnHand;
use palmclock::timing::Timings;
use sha2::{Digest, Sha256};

use crate::support::Output;

const SECRET: [u8; 32] = [7; 32];
/// In pixels for a region, and in standard deviations for a measure.
const FINDER_TOLERANCE: f32 = 0.002;

/// What the outline finder reports of one picture.
struct Located {
    /// The palm and the four fingers, each as its centre and its edges across and along.
    regions: [[f32; 6]; 5],
    geometry: [f32; GEOMETRY_MEASURES],
}

/// [`whole_pictures`], in order.
#[rustfmt::skip]
const LOCATED: [Located; 2] = [
    Located {
        regions: [
            [292.61914, 305.06116, -103.96025, 25.829136, 25.829136, 103.96025],
            [345.22162, 161.00699, -25.38203, -4.087229, -21.198181, 131.64235],
            [292.1911, 148.4317, -25.693218, 0.90083176, 5.364319, 152.99849],
            [240.09158, 167.31006, -24.931688, 6.2740645, 33.788376, 134.25746],
            [193.28339, 198.07532, -22.755428, 11.964253, 52.985245, 100.775314],
        ],
        geometry: [
            7.095352, 3.3942666, 5.9367266, -0.6120762, 2.9546583, 1.7151023, -1.5527287, -1.7167387, 0.0032033473,
            -2.6944284, -4.232676, 2.5923467, 0.5771992, 2.0291564, -1.2558765, -1.9581182, -0.62127614, -1.2274745,
            -0.6282396, 0.69607574, 0.28897035, -0.3279837, -0.7044154, -0.33395964, 1.1517081, 0.8357847, -0.43269265,
            -0.30139846, 0.027557405, 0.020634677, -0.16433828, -0.066434905, 0.1560669, 0.05921017, 0.074780196,
        ],
    },
    Located {
        regions: [
            [303.87912, 315.911, -106.35475, 20.959381, 20.959383, 106.35474],
            [363.1496, 172.05746, -25.56924, -4.801051, -25.168182, 134.03981],
            [311.07245, 156.8605, -26.014803, -0.25728056, -1.5463562, 156.35109],
            [258.52448, 173.34433, -25.582382, 4.7305284, 25.680435, 138.8788],
            [210.41393, 201.68362, -23.961412, 10.133453, 45.27899, 107.06612],
        ],
        geometry: [
            7.547834, 3.31774, 5.8907156, -0.6674334, 2.9122918, 1.6955495, -1.3413024, -1.8139307, -0.24669142,
            -3.0125785, -4.2348094, 2.6210945, 0.7983124, 1.8134612, -1.2902114, -1.8677071, -0.39247617, -0.69840366,
            -0.80718356, 0.69032335, 0.46403238, -0.3776189, -0.5312502, -0.3078187, 1.019103, 0.81975055, -0.35075808,
            -0.3049353, 0.04588879, 0.032981288, -0.17464852, -0.07014867, 0.14454181, 0.05660061, 0.06545895,
        ],
    },
];

fn whole_pictures() -> [Picture; 2] {
    let pictures = [0, 1].map(|pose| DrawnHand::new(2).picture(pose));
    assert_digest("picture", pictures.iter().flat_map(|picture| picture.iter().copied()), "ff8fa9fdf688270f");
    pictures
}

fn find(picture: &Picture) -> Hand {
    Finder::new(None).find(picture, &mut Timings::default()).hand.unwrap()
}

#[track_caller]
fn assert_digest(what: &str, bytes: impl IntoIterator<Item = u8>, expected: &str) {
    let digest = Sha256::digest(Vec::from_iter(bytes));
    assert_eq!(hex::encode(&digest[..8]), expected, "the {what} changed");
}

/// The palm under every warp that a search tries and under a bent one, its texture, and the fingers' creases.
fn features(sample: &Sample) -> Vec<u8> {
    let bent = Warp(std::array::from_fn(|term| 0.3 * term as f32 - 1.7));
    let palm = Warp::tried().iter().chain([&bent]).flat_map(|warp| sample.palm.vector(warp).0).map(i8::cast_unsigned);
    let fingers = sample.fingers.iter().flatten().flat_map(|creases| creases.vector(0.0, 1.0));
    let reals = fingers.chain([sample.texture.contrast, sample.texture.likeness]);
    palm.chain(reals.flat_map(f32::to_le_bytes)).collect()
}

/// Enrolment tosses a coin for each value that is exactly zero. Here all of those land on 0, but for a chance of 2^-64.
fn enrol(samples: &[Sample]) -> Enrolment {
    let mut enrolment = Enrolment::of(samples).unwrap();
    for _ in 1..64 {
        let again = Enrolment::of(samples).unwrap();
        enrolment.template.palm.0.iter_mut().zip(&again.template.palm.0).for_each(|(bits, again)| *bits &= again);
    }
    enrolment
}

fn enrolled_bits(enrolment: &Enrolment) -> Vec<u8> {
    let palm = enrolment.template.palm.0.iter().flat_map(|group| group.to_le_bytes());
    palm.chain(enrolment.template.fingers.iter().flatten().flat_map(|bits| bits.to_le_bytes())).collect()
}

/// The stored bytes that are not random: the syndrome, and the geometry code.
fn protect(enrolment: &Enrolment) -> (Vec<u8>, Vec<u8>) {
    let bytes = Gallery::new(&SECRET).protect(enrolment).to_bytes();
    (bytes[..264].to_vec(), bytes[432..].to_vec())
}

#[test]
fn frozen_outline_finder() {
    for (picture, expected) in whole_pictures().iter().zip(LOCATED) {
        let hand = find(picture);
        let regions = [hand.palm].into_iter().chain(hand.fingers.map(Option::unwrap));
        let regions =
            regions.flat_map(|region| [region.centre, region.across, region.along]).flat_map(<[f32; 2]>::from);
        let found: Vec<f32> = regions.chain(hand.geometry.unwrap().0).collect();
        let expected = [expected.regions.as_flattened(), &expected.geometry].concat();
        let furthest = found.iter().zip(&expected).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap();
        assert!(furthest <= FINDER_TOLERANCE, "the finder moved by {furthest}: {found:?}");
    }
}

#[test]
fn frozen_whole_hand() {
    let sample = |(picture, located): (&Picture, Located)| {
        let [palm, fingers @ ..] = located.regions.map(|values| {
            let [centre, across, along] = [0, 2, 4].map(|first| Vec2::from_slice(&values[first..]));
            Region { centre, across, along }
        });
        let geometry = Some(Geometry(located.geometry));
        Sample::of_hand(picture, &Hand { palm, fingers: fingers.map(Some), geometry, ..find(picture) })
    };
    let samples: Vec<Sample> = whole_pictures().iter().zip(LOCATED).map(sample).collect();
    assert_digest("features", samples.iter().flat_map(features), "42a08e643de8475b");
    let enrolment = enrol(&samples);
    assert_digest("enrolled bits", enrolled_bits(&enrolment), "9d8a2a96526306b4");
    let (syndrome, geometry_code) = protect(&enrolment);
    assert_digest("syndrome", syndrome, "27ae52b0bd17e060");
    assert_digest("geometry code", geometry_code, "8917f4e668a7f6e4");
}

/// A crop has no margin, so this also pins what is read at and beyond a picture's edge.
#[test]
fn frozen_palm_crop() {
    let pictures = [0, 1, 2].map(|pose| DrawnHand::new(5).crop(pose));
    assert_digest("picture", pictures.iter().flat_map(|picture| picture.iter().copied()), "425170b3c2667e42");
    let samples = pictures.each_ref().map(Sample::of_crop);
    assert_digest("features", samples.iter().flat_map(features), "e3031a9906495104");
    let enrolment = enrol(&samples);
    assert_digest("enrolled bits", enrolled_bits(&enrolment), "be83250b2a91f529");
    let (syndrome, geometry_code) = protect(&enrolment);
    assert_digest("syndrome", syndrome, "5a2f9a2e7f0bc83b");
    assert!(geometry_code.is_empty());
}

#[test]
fn frozen_fingerprint() {
    let picture = DrawnFinger::new(3).picture(1);
    assert_digest("picture", picture.iter().copied(), "4fc7ee2c5a6d238d");
    // The part's ridges run into its edges, and fade into noise so that the minutiae differ in quality.
    let mut draws = Draws::named("worn finger", 0);
    let worn = GrayImage::from_fn(171, 203, |x, y| {
        let ridges = f32::from(picture[(x + 70, y + 90)][0]) * (0.4 - 0.0018 * y as f32);
        Luma([(ridges + draws.between(0.0, 150.0)) as u8])
    });
    let prints = [(&picture, 500), (&picture, 569), (&worn, 500)];
    let prints = prints.map(|(picture, dpi)| input::of_picture(picture, dpi).unwrap());
    let minutiae = prints.iter().flat_map(|print| print.minutiae());
    let values = minutiae.flat_map(|minutia| [minutia.at.x, minutia.at.y, minutia.angle, minutia.quality]);
    assert_digest("minutiae", values.flat_map(f32::to_le_bytes), "46bd51c610b1581a");
    let stored = FingerTemplate::new(Key::from_bytes(&SECRET), &prints).to_bytes();
    assert_digest("codes", stored.iter().copied(), "3d74c6dfc9c3d015");
}

/// A process chooses its instruction set once, so the tests above are run again in one process for each.
#[test]
fn the_answers_hold_on_every_instruction_set() {
    for (level, _) in simd::supported() {
        let mut tests = Command::new(std::env::current_exe().unwrap());
        Output::of(tests.arg("hands::vectors::frozen_").env(simd::CAP_VARIABLE, level)).exits(0).says("4 passed");
    }
}
