//! Fits the finder's constants. The landmark networks label the pictures, so nobody has to.

mod population;
mod register;
mod ridge;

use std::path::PathBuf;

use anyhow::Result;
use glam::{Vec2, Vec4};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::Region;
use super::downscaled::Downscaled;
use super::fitted::Fitted;
use super::geometry::Measures;
use super::landmarks::Networks;
use super::outline::Search;
use super::palm::{Aligner, LANDMARK_PULL, OUTLINE_PULL, Regression, Surroundings};
use super::pose::Pose;
use super::trace::{Tracing, straight};
use crate::imaging::{self, Picture};
use ridge::Ridge;

// The numbers here were set by hand, unless a measurement is given. So are the ranges that the examples are drawn from,
// below.

/// How far squares are perturbed, as standard deviations in palm sides, to teach the coarse and the fine regression.
const PERTURBATIONS: [f32; 2] = [0.1, 0.04];
const PERTURBATIONS_A_PICTURE: usize = 6;
/// Ridge penalties, per row. On held-out hands the moves are as good from 0.01 to 0.04.
const MOVE_PENALTY: f64 = 0.015;
const VERDICT_PENALTY: f64 = 0.02;
/// A hand with more pictures than this counts no more for them.
const MOST_PICTURES: f32 = 16.0;
/// Squares dropped at random on each picture, as examples of what is not a hand.
const NEGATIVES_A_PICTURE: usize = 6;

/// The picture files to fit on.
#[derive(Default)]
pub(crate) struct Material {
    /// Open palms, by hand. Only these teach the geometry.
    pub(crate) hands: Vec<Vec<PathBuf>>,
    /// More open palms, of anyone: on clutter, far away, or drawn.
    pub(crate) palms: Vec<PathBuf>,
    /// Backs of hands, and fists.
    pub(crate) not_palms: Vec<PathBuf>,
}

struct Example<'a> {
    path: &'a PathBuf,
    /// Its place in [`Material::hands`].
    hand: Option<usize>,
    is_palm: bool,
    weight: f32,
    /// The largest open hand in the picture, if there is one.
    pose: Option<Pose>,
    /// The palms of all hands in the picture.
    palms: Vec<Region>,
}

/// The same material gives the same constants.
pub(crate) fn fit(networks: &Networks, material: &Material) -> Result<Fitted> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut examples = label(networks, material)?;
    register_each_hand(&mut examples)?;
    let [coarse, fine] = fit_moves(&examples, &mut random)?;
    let mut aligner = Aligner { coarse, fine, verdicts: Regression(Vec::new()) };
    aligner.verdicts = fit_verdicts(&examples, &aligner, &mut random)?;
    let mut measures: Vec<_> = material.hands.iter().map(|_| Vec::new()).collect();
    for example in &examples {
        if let (Some(hand), Some(pose)) = (example.hand, example.pose) {
            let picture = imaging::load(example.path)?;
            let palm = aligner.settle(&Surroundings::of(&picture, &pose.palm), &pose.palm, LANDMARK_PULL).palm;
            let tracing = Tracing::of(&picture, &Pose { palm, ..pose });
            measures[hand].push(Measures::of(&tracing, &tracing.hand()));
        }
    }
    Ok(Fitted { aligner, population: population::fit(&measures)? })
}

fn label<'a>(networks: &Networks, material: &'a Material) -> Result<Vec<Example<'a>>> {
    let of_hands = material
        .hands
        .iter()
        .enumerate()
        .flat_map(|(hand, paths)| paths.iter().map(move |path| (path, Some(hand), true)));
    let others = [(&material.palms, true), (&material.not_palms, false)]
        .into_iter()
        .flat_map(|(paths, is_palm)| paths.iter().map(move |path| (path, None, is_palm)));
    let example = |(path, hand, is_palm): (&'a PathBuf, Option<usize>, bool)| {
        let poses: Vec<_> = networks.detect(&imaging::load(path)?).iter().map(Pose::of).collect();
        let pose = poses.iter().copied().find(|pose| (0..4).all(|finger| straight(pose, finger).is_some()));
        let weight = hand.map_or(1.0, |hand| (MOST_PICTURES / material.hands[hand].len() as f32).min(1.0));
        Ok(Example { path, hand, is_palm, weight, pose, palms: poses.iter().map(|pose| pose.palm).collect() })
    };
    of_hands.chain(others).map(example).collect()
}

fn register_each_hand(examples: &mut [Example]) -> Result<()> {
    for hand in examples.chunk_by_mut(|a, b| a.hand.is_some() && a.hand == b.hand).filter(|hand| hand.len() > 1) {
        let open = hand.iter().filter_map(|example| Some((example.path, example.pose?.palm)));
        let squares = open.map(|(path, palm)| Ok((imaging::load(path)?, palm))).collect::<Result<Vec<_>>>()?;
        for (pose, palm) in hand.iter_mut().flat_map(|example| &mut example.pose).zip(register::agreeing(&squares)) {
            pose.palm = palm;
        }
    }
    Ok(())
}

fn fit_moves(examples: &[Example], random: &mut ChaCha8Rng) -> Result<[Regression; 2]> {
    let mut ridges = [Ridge::new(), Ridge::new()];
    for example in examples {
        let Some(pose) = example.pose else { continue };
        for (picture, palm) in with_a_poor_copy(imaging::load(example.path)?, pose.palm, random) {
            let surroundings = Surroundings::of(&picture, &perturbed(&palm, PERTURBATIONS[0], random));
            for (ridge, deviation) in ridges.iter_mut().zip(PERTURBATIONS) {
                for _ in 0..PERTURBATIONS_A_PICTURE {
                    let start = perturbed(&palm, deviation, random);
                    ridge.add(&surroundings.describe(&start), start.move_to(&palm), example.weight);
                }
            }
        }
    }
    let [coarse, fine] = ridges;
    Ok([coarse.solve(MOVE_PENALTY)?, fine.solve(MOVE_PENALTY)?])
}

/// Every example is settled first, as the squares that the verdicts will be asked about are.
fn fit_verdicts(examples: &[Example], aligner: &Aligner, random: &mut ChaCha8Rng) -> Result<Regression> {
    let (mut handness, mut palmness) = (Ridge::new(), Ridge::new());
    let count =
        |is_palm| examples.iter().filter(|example| example.pose.is_some() && example.is_palm == is_palm).count();
    let back_weight = count(true) as f32 / count(false).max(1) as f32 / 4.0;
    let settled = |picture: &Picture, start: &Region| {
        let surroundings = Surroundings::of(picture, start);
        let palm = aligner.settle(&surroundings, start, OUTLINE_PULL).palm;
        (palm, surroundings.describe(&palm))
    };
    for example in examples {
        let picture = imaging::load(example.path)?;
        let mut negatives: Vec<_> = (0..NEGATIVES_A_PICTURE).map(|_| negative(&picture, random)).collect();
        negatives.extend(Search::of(&Downscaled::of(&picture)).blobs().iter().flat_map(|palms| palms.choose(random)));
        for palm in &example.palms {
            let mirrored = Region { across: -palm.across, ..*palm }.moved(Vec4::W * 0.4);
            negatives.extend([mirrored, perturbed(palm, 0.5, random), perturbed(palm, 0.5, random)]);
        }
        for (rest, features) in negatives.iter().map(|start| settled(&picture, start)) {
            if example.palms.iter().all(|palm| palm.move_to(&rest).length() > 0.35 || palm.side() != rest.side()) {
                handness.add(&features, Vec4::NEG_ONE, example.weight / 2.0);
            }
        }
        let Some(pose) = example.pose else { continue };
        for _ in 0..if example.is_palm { 1 } else { 4 } {
            for (picture, palm) in with_a_poor_copy(picture.clone(), pose.palm, random) {
                let (_, features) = settled(&picture, &perturbed(&palm, PERTURBATIONS[1], random));
                handness.add(&features, Vec4::ONE, example.weight);
                let (target, weight) = if example.is_palm { (1.0, example.weight) } else { (-1.0, back_weight / 2.0) };
                palmness.add(&features, Vec4::splat(target), weight);
            }
        }
    }
    let (handness, palmness) = (handness.solve(VERDICT_PENALTY)?, palmness.solve(VERDICT_PENALTY)?);
    Ok(Regression(handness.0.iter().zip(&palmness.0).map(|(hand, palm)| Vec4::new(hand.x, palm.x, 0.0, 0.0)).collect()))
}

/// The picture, and one as a poorer camera would take it: smaller, too dark or too bright, and noisy.
fn with_a_poor_copy(picture: Picture, palm: Region, random: &mut ChaCha8Rng) -> [(Picture, Region); 2] {
    let factor = palm.size() / random.random_range(45.0..130.0);
    let mut poor = Downscaled::around(&picture, palm.centre, 2.0 * palm.size(), factor as u32);
    let (gain, noise) = (random.random_range(-1.2..0.9f32).exp(), random.random_range(0.1..6.0));
    // A steep curve turns a hand on white into one against a window.
    let steepness = if gain < 1.0 { random.random_range(1.0..4.0) } else { 1.0 };
    let curve: [f32; 256] =
        std::array::from_fn(|level| (level as f32 / 255.0).powf(steepness) * 255.0 * gain.powf(1.0 / steepness));
    for value in poor.picture.iter_mut() {
        *value = (curve[usize::from(*value)] + random.random_range(-noise..noise)) as u8;
    }
    let poor_palm = palm.map(|point| poor.in_downscaled(point));
    [(picture, palm), (poor.picture, poor_palm)]
}

fn perturbed(palm: &Region, deviation: f32, random: &mut ChaCha8Rng) -> Region {
    // Three uniform draws add up to nearly a Gaussian of this standard deviation.
    let gaussian = |_| (0..3).map(|_| random.random_range(-deviation..deviation)).sum();
    palm.moved(Vec4::from(std::array::from_fn(gaussian)))
}

fn negative(picture: &Picture, random: &mut ChaCha8Rng) -> Region {
    let size = Vec2::new(picture.width() as f32, picture.height() as f32);
    let centre = size * Vec2::new(random.random_range(0.1..0.9), random.random_range(0.1..0.9));
    let across = Vec2::from_angle(random.random_range(0.0..std::f32::consts::TAU))
        * size.min_element()
        * random.random_range(0.08..0.4);
    Region { centre, across, along: across.perp() }
}
