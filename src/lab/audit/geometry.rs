//! The gIoM code of a hand's shape: how well it ranks hands, and what it tells someone who has the key.

use anyhow::Result;
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;
use serde_json::json;

use super::linking::Links;
use super::report::{Figure, Report};
use super::subjects::Subjects;
use crate::biometrics::detect::{GEOMETRY_MEASURES, Geometry};
use crate::biometrics::palm::record::{GEOMETRY_DIRECTIONS, GeometryCode, GeometryHasher};
use crate::biometrics::palm::search::Gallery;
use crate::lab::stats::Spread;

// The numbers here were set by hand.

/// Any two keys would do; fixed ones make runs comparable.
const SEEDS: [[u8; 32]; 2] = [[1; 32], [2; 32]];
const WORST_RANK_RATIO: f64 = 1.5;
/// Steps of gradient ascent, after which the estimate no longer moves.
const ASCENT_STEPS: usize = 200;
const ASCENT_RATE: f32 = 0.05;
const RANK: &str = "Mean rank by geometry";

pub(super) fn measure(subjects: &Subjects, report: &mut Report) -> Result<()> {
    let measured = subjects.all.iter().filter_map(|subject| Some((subject, subject.enrolment.geometry.as_ref()?)));
    let measured: Vec<_> = measured.collect();
    if measured.iter().all(|(subject, _)| subject.probe_geometry.is_empty()) {
        report.row("geometry_rank", RANK, Figure::default()).method("It needs probes of whole hands, not palm crops.");
        return Ok(());
    }

    let [here, there] = SEEDS.map(|seed| Inverter::new(&seed));
    let estimates: Vec<_> = measured.par_iter().map(|(_, geometry)| here.round_trip(geometry)).collect();
    let likeness = measured.iter().zip(&estimates).map(|((_, geometry), estimate)| direction(geometry).dot(estimate));
    let likeness = Spread::of(&likeness.collect::<Vec<_>>()).mean;
    report
        .row("inversion", "With the key: shape recovered, cosine", Figure::new(format_args!("{likeness:.3}"), likeness))
        .paper(Some(Figure::new("1 (in the clear)", 1.0)))
        .method(
            "The measures that make the code likeliest, by gradient ascent, against the true ones. Both are centred \
             on the population, so another hand gives about 0.",
        );

    let pairs = measured.par_iter().zip(&estimates).filter_map(|((subject, _), estimate)| {
        Some((estimate, there.round_trip(subject.second.as_ref()?.geometry.as_ref()?)))
    });
    let pairs: Vec<_> = pairs.collect();
    let links = Links::of(pairs.len(), |a, b| pairs[a].0.dot(&pairs[b].1));
    report
        .row("linking_geometry", "With both keys: linking shapes, D_sys", links.figure())
        .method("Codes from different pictures under two keys are each inverted, and the results compared.");
    report.plot(links.plot("Geometry codes, with both keys", "cosine of the recovered measures"));

    let mut gallery = Gallery::new(&SEEDS[0]);
    measured.iter().for_each(|(subject, _)| gallery.push(gallery.protect(&subject.enrolment)));
    let probes =
        measured.iter().enumerate().flat_map(|(mate, it)| it.0.probe_geometry.iter().map(move |it| (mate, it)));
    let (coded, plain): (Vec<f32>, Vec<f32>) = probes
        .map(|(mate, probe)| {
            let coded = gallery.closeness(probe).into_iter().map(f32::from).collect();
            let plain = measured.iter().map(|(_, geometry)| -(vector(geometry) - vector(probe)).norm()).collect();
            (rank(coded, mate), rank(plain, mate))
        })
        .unzip();
    let (coded, plain) = (Spread::of(&coded).mean, Spread::of(&plain).mean);
    let numbers = json!({ "mean_rank": coded, "ratio": coded / plain, "hands": measured.len() });
    report
        .row("geometry_rank", RANK, Figure::new(format_args!("{coded:.2} = {:.2} times", coded / plain), numbers))
        .paper(Some(Figure::new(format_args!("{plain:.2} (Euclidean)"), json!({ "mean_rank": plain }))))
        .target("<= 1.5 times", coded / plain <= WORST_RANK_RATIO)
        .method("The place of a probe's own hand among all, by gIoM code and by distance between the plain measures.");
    Ok(())
}

/// From 1. A tie counts half.
fn rank(closeness: Vec<f32>, mate: usize) -> f32 {
    let count = |test: fn(&f32, &f32) -> bool| closeness.iter().filter(|other| test(other, &closeness[mate])).count();
    (count(f32::gt) + count(f32::ge) + 1) as f32 / 2.0
}

fn vector(geometry: &Geometry) -> DVector<f32> {
    DVector::from_column_slice(&geometry.0)
}

fn direction(geometry: &Geometry) -> DVector<f32> {
    vector(geometry).normalize()
}

/// Someone who knows a site's projection.
struct Inverter {
    hasher: GeometryHasher,
    /// A column for each measure, and a last one for the constant that the hasher adds.
    directions: DMatrix<f32>,
}

impl Inverter {
    fn new(seed: &[u8; 32]) -> Inverter {
        let hasher = GeometryHasher::new(seed, GEOMETRY_MEASURES);
        // One measure so large that the constant vanishes beside it; for the last column, none.
        let alone = |column| std::array::from_fn::<_, GEOMETRY_MEASURES, _>(|at| if at == column { 1e6 } else { 0.0 });
        let columns: Vec<DVector<f32>> = (0..=GEOMETRY_MEASURES).map(|at| hasher.project(&alone(at)).into()).collect();
        Inverter { directions: DMatrix::from_columns(&columns), hasher }
    }

    fn round_trip(&self, geometry: &Geometry) -> DVector<f32> {
        self.invert(&self.hasher.hash(&geometry.0))
    }

    /// The direction of the measures, by logistic regression on which direction won in each group.
    fn invert(&self, code: &GeometryCode) -> DVector<f32> {
        let mut estimate = DVector::zeros(self.directions.ncols());
        for _ in 0..ASCENT_STEPS {
            let mut surprise = &self.directions * &estimate;
            for (group, winner) in surprise.as_mut_slice().chunks_mut(GEOMETRY_DIRECTIONS).zip(code.indices()) {
                let top = group.iter().copied().fold(f32::MIN, f32::max);
                group.iter_mut().for_each(|value| *value = (*value - top).exp());
                let total: f32 = group.iter().sum();
                group.iter_mut().for_each(|value| *value /= -total);
                group[usize::from(winner)] += 1.0;
            }
            estimate += self.directions.tr_mul(&surprise) * ASCENT_RATE;
        }
        estimate.rows(0, GEOMETRY_MEASURES).normalize()
    }
}
