//! Gathers frames of one hand, enrols it, and tests the new record on a fresh showing.

use std::time::Duration;

use anyhow::Result;
use uuid::Uuid;

use super::judge::Judge;
use crate::app::desk::{Desk, PersonId};
use crate::app::vault::{self, RecordId};
use crate::biometrics::detect::Region;
use crate::biometrics::palm::features::Sample;
use crate::store::templates;

pub const FRAMES_TO_ENROL: usize = 5;
/// Frames closer than this share their noise, blur and pose.
const FRAME_SPACING: Duration = Duration::from_millis(350);
/// How far, in palm widths, a corner of the palm must be from where it was in each frame taken. A finder's own jitter
/// is about a hundredth.
const LEAST_CHANGE: f32 = 0.03;
/// Usable frames that may fail the test: three seconds' worth.
const TEST_FRAMES: u32 = 45;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stage {
    /// This many frames are in.
    Taking(usize),
    /// Waiting for the hand to leave.
    Away,
    Testing,
    Passed,
    Refused(String),
}

pub(super) struct Enrolment {
    pub attempt: Uuid,
    pub stage: Stage,
    person: PersonId,
    palms: Vec<Region>,
    samples: Vec<Sample>,
    next_frame: Duration,
    record: Option<RecordId>,
    failed_tests: u32,
}

impl Enrolment {
    pub fn new(person: PersonId, attempt: Uuid, at: Duration) -> Enrolment {
        // The wait before the first frame lets the hand that pressed the key get out of the way.
        let (stage, next_frame) = (Stage::Taking(0), at + FRAME_SPACING);
        Enrolment { attempt, stage, person, palms: vec![], samples: vec![], next_frame, record: None, failed_tests: 0 }
    }

    /// Whether it still wants frames with a hand in them.
    pub fn is_open(&self) -> bool {
        matches!(self.stage, Stage::Taking(_) | Stage::Testing)
    }

    pub fn hand_left(&mut self) {
        if self.stage == Stage::Away {
            self.stage = Stage::Testing;
        }
    }

    pub fn judge(&mut self, judge: &mut Judge, palm: Region, at: Duration) -> Result<()> {
        match (&self.stage, self.record) {
            (Stage::Taking(_), _) if at >= self.next_frame => self.take(judge, palm, at)?,
            (Stage::Testing, Some(record)) if judge.verify(record)? => self.stage = Stage::Passed,
            (Stage::Testing, Some(_)) if self.failed_tests < TEST_FRAMES => self.failed_tests += 1,
            (Stage::Testing, Some(record)) => {
                self.discard(judge.desk, record)?;
                self.stage = Stage::Refused("the hand was not recognised in the test, so it was not kept".into());
            }
            _ => {}
        }
        Ok(())
    }

    fn take(&mut self, judge: &mut Judge, palm: Region, at: Duration) -> Result<()> {
        if !self.palms.iter().all(|earlier| differ(earlier, &palm)) {
            return Ok(());
        }
        self.palms.push(palm);
        self.samples.push(judge.sample.clone());
        (self.stage, self.next_frame) = (Stage::Taking(self.samples.len()), at + FRAME_SPACING);
        if self.samples.len() == FRAMES_TO_ENROL {
            // Someone erased in the meantime would otherwise be added again.
            let person = judge.desk.active_person(&self.person)?.id;
            match judge.recognizer.enrol(judge.desk, &person.into(), &std::mem::take(&mut self.samples))? {
                Ok(added) => (self.stage, self.record) = (Stage::Away, Some(added.record)),
                Err(refusal) => self.stage = Stage::Refused(refusal.to_string()),
            }
        }
        Ok(())
    }

    fn discard(&self, desk: &Desk, record: RecordId) -> Result<()> {
        desk.store().write(|db| {
            templates::destroy_record(db, record)?;
            desk.log("discard hand", Some(&self.person), "it failed the test after enrolment")
        })?;
        vault::purge(desk.home(), desk.store())
    }
}

fn differ(one: &Region, other: &Region) -> bool {
    let moved = |corner| one.at(corner, corner).distance(other.at(corner, corner));
    moved(-0.5).max(moved(0.5)) >= LEAST_CHANGE * one.across.length()
}
