//! The hand paper's scheme on the same pictures: fitted on the enrolment pictures, each of which becomes a record.

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use strum::IntoEnumIterator;

use super::{Enrolled, Evaluation, Plan, Probe, Source};
use crate::biometrics::detect::Geometry;
use crate::biometrics::palm::{Purpose, Reader};
use crate::crypto::draws::Draws;
use crate::lab::paper::{Code, Llrs, Parity, Part, Record, Regions, Scheme, ThermometerTemplate};

/// Impostors' records that a probe is decoded against: the closest in bits, since the rest decode later if at all.
/// It can only flatter the paper, whose own search decodes every record.
pub(super) const DECODED_IMPOSTORS: usize = 8;
pub(super) const CODES: [(Parity, &str); 2] = [(Parity::Bits880, "paper 980/880"), (Parity::Bits890, "paper 980/890")];

/// One picture, before the scheme is fitted.
struct Cut {
    regions: Regions,
    geometry: Option<Geometry>,
    lightness: Option<f32>,
}

struct Entry {
    hand: usize,
    template: ThermometerTemplate,
    geometry: Option<Geometry>,
}

/// One evaluation for each of [`CODES`]. Calls `step` after each hand and each probe is read.
pub(crate) fn evaluate(plan: &Plan, step: impl Fn() + Sync) -> Result<Vec<Evaluation>> {
    let cut_all = |paths: &[_]| paths.iter().flat_map(|path: &std::path::PathBuf| cut(&plan.enrolling, path)).collect();
    let cuts: Vec<Vec<Cut>> = plan.hands.par_iter().map(|hand| cut_all(&hand.enroll)).inspect(|_| step()).collect();
    let regions = cuts.iter().map(|cuts| cuts.iter().map(|cut| cut.regions.clone()).collect());
    let scheme = Scheme::fit(&regions.collect::<Vec<_>>())?;
    let entry =
        |hand, cut: &Cut| Entry { hand, template: scheme.template(&cut.regions), geometry: cut.geometry.clone() };
    let entries = cuts.iter().enumerate().flat_map(|(hand, cuts)| cuts.iter().map(move |cut| entry(hand, cut)));
    let entries: Vec<Entry> = entries.collect();
    let hands = cuts.iter().map(|cuts| Enrolled {
        refusal: cuts.is_empty().then(|| "no picture shows the palm and four fingers".into()),
        lightness: cuts.first().and_then(|cut| cut.lightness),
    });
    let probes = plan.probes().into_par_iter().inspect(|_| step());
    let probes: Vec<_> =
        probes.map(|(hand, path)| (hand, path, cut(&plan.probing, path).map(|cut| entry(hand, &cut)))).collect();

    let evaluations = CODES.map(|(parity, name)| {
        let (code, mut draws) = (Code::new(parity, scheme.features()), Draws::named("paper evaluation", 0));
        let records: Vec<Record> = entries.iter().map(|entry| code.protect(&entry.template, &mut draws)).collect();
        let store = Store { code, entries: &entries, records };
        let probes = probes.par_iter().enumerate().map(|(number, (hand, path, probe))| match probe {
            Ok(probe) => store.probe(plan, number, probe, path),
            Err(fault) => Probe::new(*hand, path, Some(fault.clone())),
        });
        let parts = Part::iter().map(Into::into).collect();
        Evaluation { scheme: name, parts, hands: hands.clone().collect(), probes: probes.collect() }
    });
    Ok(evaluations.into())
}

/// The paper has no test of quality, so a picture is used whenever its regions can be cut.
fn cut(source: &Source, path: &Path) -> Result<Cut, String> {
    let seen = source.see(path, Purpose::Identify)?;
    let hand = seen.reading.hand.as_ref();
    let regions = match source.reader {
        Reader::Crops => Regions::of_crop(&seen.picture),
        Reader::Hands(_) => Regions::of_hand(&seen.picture, hand.ok_or("no hand")?).ok_or("a finger was not found")?,
    };
    Ok(Cut { regions, geometry: hand.and_then(|hand| hand.geometry.clone()), lightness: seen.lightness() })
}

struct Store<'a> {
    code: Code,
    entries: &'a [Entry],
    records: Vec<Record>,
}

impl Store<'_> {
    fn probe(&self, plan: &Plan, number: usize, probe: &Entry, path: &Path) -> Probe {
        let is_mate = |record: &usize| self.entries[*record].hand == probe.hand;
        let errors: Vec<f32> = self.entries.iter().map(|entry| entry.template.error_rate(&probe.template)).collect();
        let apart: Vec<f32> = self.entries.iter().map(|entry| distance(entry, probe)).collect();
        let (mate, mut others): (Vec<usize>, Vec<usize>) = (0..self.entries.len()).partition(is_mate);
        let nearest = mate.iter().map(|&record| apart[record]).reduce(f32::min).filter(|apart| apart.is_finite());
        let geometry_rank = nearest.map(|nearest| {
            let ahead: Vec<&usize> = others.iter().filter(|&&record| apart[record] <= nearest).collect();
            1 + ahead.chunk_by(|&&a, &&b| self.entries[a].hand == self.entries[b].hand).count()
        });

        others.sort_by(|&a, &b| errors[a].total_cmp(&errors[b]));
        let llrs = probe.template.llrs(Llrs::Estimated);
        let tried = mate.into_iter().chain(others.into_iter().take(DECODED_IMPOSTORS));
        let mut opened: Vec<usize> = tried.filter(|&record| self.code.accepts(&self.records[record], &llrs)).collect();
        // The paper stops at the first record that opens, in the order of geometry. A crop has none.
        opened.sort_by(|&a, &b| apart[a].total_cmp(&apart[b]).then(errors[a].total_cmp(&errors[b])));
        Probe {
            found: opened.first().map(|&record| self.entries[record].hand),
            false_match: opened.iter().find(|record| !is_mate(record)).map(|&record| self.entries[record].hand),
            genuine: self.score(probe, probe.hand),
            impostors: plan.impostors(number, probe.hand).filter_map(|hand| self.score(probe, hand)).collect(),
            geometry_rank,
            ..Probe::new(probe.hand, path, None)
        }
    }

    /// For each part, the share of equal bits in the best of a hand's templates.
    fn score(&self, probe: &Entry, hand: usize) -> Option<Vec<Option<f32>>> {
        let start = |hand| self.entries.partition_point(|entry| entry.hand < hand);
        let entries = &self.entries[start(hand)..start(hand + 1)];
        let best =
            |part| entries.iter().filter_map(|entry| entry.template.distance(&probe.template, part)).reduce(f32::min);
        (!entries.is_empty()).then(|| Part::iter().map(|part| Some(1.0 - best(part)?)).collect())
    }
}

fn distance(a: &Entry, b: &Entry) -> f32 {
    let squares = |(a, b): (&Geometry, &Geometry)| a.0.iter().zip(b.0).map(|(a, b)| (a - b).powi(2)).sum();
    a.geometry.as_ref().zip(b.geometry.as_ref()).map_or(f32::INFINITY, squares)
}
