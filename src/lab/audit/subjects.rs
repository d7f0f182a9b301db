//! The hands of an audit, each enrolled under both schemes from two separate sets of pictures.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::Plan;
use crate::biometrics::detect::Geometry;
use crate::biometrics::palm::features::Sample;
use crate::biometrics::palm::record::Sketch;
use crate::biometrics::palm::search::Enrolment;
use crate::biometrics::palm::{Purpose, Reader};
use crate::crypto::draws::Draws;
use crate::lab::dataset::LabelledHand;
use crate::lab::paper::{self, Code, Parity, Regions, Scheme};
use crate::timing::Timings;

/// Statistics need other hands to be taken from.
const FEWEST_HANDS: usize = 4;
/// Of one enrolment; the kiosk takes about as many.
const MOST_PICTURES: usize = 5;

pub(super) struct Subject<'a> {
    pub(super) hand: &'a LabelledHand,
    pub(super) enrolment: Enrolment,
    pub(super) sketch: Sketch,
    /// From the probes, as if the person enrolled again or elsewhere.
    pub(super) second: Option<Enrolment>,
    /// Of each probe on which it could be measured.
    pub(super) probe_geometry: Vec<Geometry>,
}

/// One hand under the paper's scheme.
pub(super) struct PaperSubject {
    pub(super) template: paper::ThermometerTemplate,
    pub(super) record: paper::Record,
    pub(super) probe: paper::ThermometerTemplate,
}

pub(super) struct Subjects<'a> {
    pub(super) plan: &'a Plan,
    pub(super) all: Vec<Subject<'a>>,
    /// `None` if too few hands show the four fingers that it needs.
    pub(super) paper: Option<(Code, Vec<PaperSubject>)>,
}

impl<'a> Subjects<'a> {
    /// Hands that enrolment refuses are left out, as they would be from a store.
    pub(super) fn read(plan: &'a Plan) -> Result<Subjects<'a>> {
        let read = |hand: &'a LabelledHand| {
            let ((samples, regions), (probes, probe_regions)) = (see(plan, &hand.enroll)?, see(plan, &hand.probe)?);
            let subject = Enrolment::of(&samples).ok().map(|enrolment| Subject {
                hand,
                sketch: Sketch::new(&enrolment.template),
                enrolment,
                second: Enrolment::of(&probes).ok(),
                probe_geometry: probes.into_iter().filter_map(|probe| probe.geometry).collect(),
            });
            Ok((subject, (regions, probe_regions.into_iter().next())))
        };
        let (all, regions): (Vec<_>, Vec<_>) = plan.hands.par_iter().map(read).collect::<Result<_>>()?;
        let all: Vec<Subject> = all.into_iter().flatten().collect();
        let (usable, hands) = (all.len(), plan.hands.len());
        ensure!(
            usable >= FEWEST_HANDS,
            "an audit needs {FEWEST_HANDS} hands that can be enrolled, and {usable} of {hands} can; \
             for pictures that are palm squares already, add --crop"
        );
        Ok(Subjects { plan, all, paper: enrol_as_the_paper_does(regions) })
    }

    /// The features of a probe, if it shows a usable hand.
    pub(super) fn sample(&self, probe: &Path) -> Result<Option<Sample>> {
        self.plan.reader.sample_file(probe, Purpose::Identify)
    }

    /// The hands that were enrolled twice, each with its second enrolment.
    pub(super) fn enrolled_twice(&self) -> Vec<(&Subject<'a>, &Enrolment)> {
        self.all.iter().filter_map(|subject| Some((subject, subject.second.as_ref()?))).collect()
    }
}

fn see(plan: &Plan, pictures: &[PathBuf]) -> Result<(Vec<Sample>, Vec<Regions>)> {
    let (mut samples, mut regions) = (Vec::new(), Vec::new());
    for path in pictures.iter().take(MOST_PICTURES) {
        let (picture, reading) = plan.reader.read_file(path, Purpose::Identify, &mut Timings::default())?;
        regions.extend(match plan.reader {
            Reader::Crops => Some(Regions::of_crop(&picture)),
            Reader::Hands(_) => reading.hand.and_then(|hand| Regions::of_hand(&picture, &hand)),
        });
        samples.extend(reading.sample);
    }
    Ok((samples, regions))
}

/// It is fitted on the enrolment pictures, and the first of them becomes the record.
fn enrol_as_the_paper_does(hands: Vec<(Vec<Regions>, Option<Regions>)>) -> Option<(Code, Vec<PaperSubject>)> {
    let (enrolled, probes): (Vec<_>, Vec<_>) = hands.into_iter().unzip();
    let scheme = Scheme::fit(&enrolled).ok()?;
    let (code, mut draws) = (Code::new(Parity::Bits880, scheme.features()), Draws::named("paper audit", 0));
    let subject = |(enrolled, probe): (&Vec<Regions>, Option<Regions>)| {
        let (template, probe) = (scheme.template(enrolled.first()?), scheme.template(&probe?));
        Some(PaperSubject { record: code.protect(&template, &mut draws), template, probe })
    };
    let subjects: Vec<_> = enrolled.iter().zip(probes).filter_map(subject).collect();
    (subjects.len() >= FEWEST_HANDS).then_some((code, subjects))
}
