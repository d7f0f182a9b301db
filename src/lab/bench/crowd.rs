//! Stores of any size: some hands with pictures, among made-up records with the statistics of others.

use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::biometrics::detect::{Finder, Geometry};
use crate::biometrics::palm::features::{FEATURE_VALUES, FeatureVector, Sample, Warp};
use crate::biometrics::palm::record::PalmTemplate;
use crate::biometrics::palm::search::{Enrolment, Gallery};
use crate::biometrics::palm::{Purpose, Reader};
use crate::crypto::draws::Draws;
use crate::crypto::ldpc::Word;
use crate::lab::dataset::{self, LabelledHand};
use crate::synthetic::hand::{DrawnHand, Pose};
use crate::timing::Timings;

// The numbers here were set by hand.

/// Donors blended into one made-up record.
const BLEND: usize = 16;
/// Warps under which a donor's palm is used. They are far enough apart to count as different palms, so that made-up
/// records span all the dimensions of a template.
const DONOR_WARPS: usize = 32;
const DRAWN_HANDS: u64 = 80;

/// A labelled folder, and how to read it.
pub struct Source<'a> {
    pub folder: &'a Path,
    pub reader: Reader,
    /// The most probes taken from one hand.
    pub probes: usize,
}

pub struct Probe {
    /// The place of its hand among [`Crowd::subjects`], and in every gallery.
    pub(super) subject: usize,
    pub(super) sample: Sample,
}

/// Hands that are searched for, and hands that only lend their statistics.
pub struct Crowd {
    pub(crate) subjects: Vec<Enrolment>,
    pub probes: Vec<Probe>,
    donor_vectors: Vec<FeatureVector>,
    donor_shapes: Vec<Geometry>,
}

/// The enrolment and probe samples of one hand, and whether it is searched for.
type Samples = (bool, Vec<Sample>, Vec<Sample>);

impl Crowd {
    /// Held-out hands are searched for; the hands that the constants were fitted on are the donors.
    pub fn of_folders(sources: &[Source]) -> Result<Crowd> {
        let mut hands = Vec::new();
        for Source { folder, reader, probes } in sources {
            let read = |paths: &mut dyn Iterator<Item = &std::path::PathBuf>, purpose| {
                paths.filter_map(|path| reader.sample_file(path, purpose).transpose()).collect::<Result<Vec<Sample>>>()
            };
            let samples = |hand: &LabelledHand| {
                let (enrol, probes) = if hand.is_held_out() { (usize::MAX, *probes) } else { (1, 0) };
                let spaced = hand.probe.iter().step_by((hand.probe.len() / probes.max(1)).max(1));
                let enrolled = read(&mut hand.enroll.iter().take(enrol), Purpose::Enrol)?;
                Ok((hand.is_held_out(), enrolled, read(&mut spaced.take(probes), Purpose::Identify)?))
            };
            hands.extend(dataset::read(folder)?.par_iter().map(samples).collect::<Result<Vec<Samples>>>()?);
        }
        Crowd::of(hands)
    }

    /// Drawn hands, whose probes are blurred and given noise until they score about as real ones do.
    pub fn drawn() -> Result<Crowd> {
        let reader = Reader::Hands(Finder::new(None));
        let samples = |seed: u64| {
            let hand = DrawnHand::new(seed);
            let read =
                |pose: Pose| reader.read(&hand.draw(&pose), Purpose::Identify, &mut Timings::default()).sample.ok();
            let worn = |n| Pose { blur: 1.4, noise: 9.0, ..hand.pose(n) };
            let subject = seed % 4 < 2;
            let (enrol, probes) = if subject { (0..3, 3..6) } else { (0..1, 0..0) };
            (
                subject,
                enrol.map(|n| hand.pose(n)).filter_map(read).collect(),
                probes.map(worn).filter_map(read).collect(),
            )
        };
        Crowd::of((0..DRAWN_HANDS).into_par_iter().map(samples).collect())
    }

    fn of(hands: Vec<Samples>) -> Result<Crowd> {
        let (subjects, donors): (Vec<Samples>, _) = hands.into_iter().partition(|(subject, ..)| *subject);
        let donors: Vec<Sample> = donors.into_iter().flat_map(|(_, samples, _)| samples).collect();
        let warps = Warp::tried().iter().step_by(Warp::tried().len() / DONOR_WARPS);
        let mut crowd = Crowd {
            subjects: Vec::new(),
            probes: Vec::new(),
            donor_vectors: donors.iter().flat_map(|donor| warps.clone().map(|warp| donor.palm.vector(warp))).collect(),
            donor_shapes: donors.iter().filter_map(|donor| donor.geometry.clone()).collect(),
        };
        let enrolled =
            subjects.into_par_iter().filter_map(|(_, samples, probes)| Some((Enrolment::of(&samples).ok()?, probes)));
        for (subject, (enrolment, probes)) in enrolled.collect::<Vec<_>>().into_iter().enumerate() {
            crowd.subjects.push(enrolment);
            crowd.probes.extend(probes.into_iter().map(|sample| Probe { subject, sample }));
        }
        ensure!(
            donors.len() >= BLEND && !crowd.probes.is_empty(),
            "a benchmark needs about {} hands with probes",
            2 * BLEND
        );
        Ok(crowd)
    }

    /// The subjects, or the first `size` of them, and then made-up records up to `size`.
    pub fn gallery(&self, size: usize) -> Gallery {
        let mut gallery = Gallery::new(&[1; 32]);
        for first in (0..size).step_by(4096) {
            let record = |place: usize| match self.subjects.get(place) {
                Some(subject) => gallery.protect(subject),
                None => gallery.protect(&self.made_up(place)),
            };
            let records: Vec<_> = (first..size.min(first + 4096)).into_par_iter().map(record).collect();
            records.into_iter().for_each(|record| gallery.push(record));
        }
        gallery
    }

    /// A blend of donors whose weights sum to one and whose squares do too, which keeps their mean and covariance.
    pub(super) fn made_up(&self, number: usize) -> Enrolment {
        let mut draws = Draws::named("made-up hand", number as u64);
        let swing = ((BLEND - 1) as f32).sqrt();
        let weights: [f32; BLEND] =
            std::array::from_fn(|i| (1.0 + if i % 2 == 0 { swing } else { -swing }) / BLEND as f32);
        let mut values = [0.0; FEATURE_VALUES];
        for weight in weights {
            let donor = &self.donor_vectors[draws.below(self.donor_vectors.len())];
            values.iter_mut().zip(&donor.0).for_each(|(sum, &value)| *sum += weight * f32::from(value));
        }
        let geometry = (!self.donor_shapes.is_empty()).then(|| {
            let donors = weights.map(|weight| (weight, &self.donor_shapes[draws.below(self.donor_shapes.len())]));
            Geometry(std::array::from_fn(|measure| {
                donors.iter().map(|(weight, donor)| weight * donor.0[measure]).sum()
            }))
        });
        Enrolment {
            template: PalmTemplate { palm: Word::from_fn(|index| values[index] < 0.0), fingers: [None; 4] },
            geometry,
        }
    }
}
