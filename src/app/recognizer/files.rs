//! Enrolment from picture files: one hand, or a folder of many.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::{Added, Applicant, Recognizer, Refusal};
use crate::app::desk::Desk;
use crate::attendance::counted;
use crate::biometrics::detect::Hint;
use crate::biometrics::palm::features::Sample;
use crate::biometrics::palm::search::MOST_PICTURES;
use crate::biometrics::palm::{Purpose, Reader};
use crate::files::files_in;
use crate::timing::Timings;

/// Hands whose pictures are read at once, to keep every core busy and memory small.
const HANDS_AT_ONCE: usize = 16;

/// The pictures of one hand, and whose it is.
#[derive(Clone, Debug)]
pub struct HandFiles {
    pub who: Applicant,
    pub pictures: Vec<PathBuf>,
}

/// How the enrolment of one hand came out.
pub struct HandReport {
    pub outcome: Result<Added, Refusal>,
    pub used: usize,
    /// The pictures that were left out, and why.
    pub unusable: Vec<(PathBuf, Hint)>,
}

/// How each hand of a folder came out. An error on one does not stop the others.
pub struct FolderReport {
    pub hands: Vec<(HandFiles, Result<HandReport>)>,
    /// Whether the records that were replaced have been cleared from the file and the backups.
    pub purged: Result<()>,
}

type Samples = (Vec<Sample>, Vec<(PathBuf, Hint)>);

impl HandFiles {
    fn read(&self, reader: &Reader) -> Result<Samples> {
        ensure!(self.pictures.len() <= MOST_PICTURES, "one hand is enrolled from at most {MOST_PICTURES} pictures");
        let read = |path: &PathBuf| Ok(reader.read_file(path, Purpose::Enrol, &mut Timings::default())?.1.sample);
        let readings: Vec<_> = self.pictures.par_iter().map(read).collect::<Result<_>>()?;
        let unusable =
            self.pictures.iter().zip(&readings).filter_map(|(path, read)| Some((path.clone(), *read.as_ref().err()?)));
        let unusable = unusable.collect();
        Ok((readings.into_iter().flatten().collect(), unusable))
    }
}

impl Recognizer {
    /// A picture with no usable hand is left out; a file that cannot be read is an error.
    pub fn enrol_files(&mut self, desk: &Desk, reader: &Reader, hand: &HandFiles) -> Result<HandReport> {
        desk.require_known_or_named(&hand.who.id, hand.who.name.as_deref())?;
        let (samples, unusable) = hand.read(reader)?;
        Ok(HandReport { outcome: self.enrol(desk, &hand.who, &samples)?, used: samples.len(), unusable })
    }

    /// Enrols each of `hands` in turn, calling `done` after each.
    pub fn enrol_all(
        &mut self,
        desk: &Desk,
        reader: &Reader,
        hands: &[HandFiles],
        mut done: impl FnMut(),
    ) -> FolderReport {
        let mut reports = Vec::new();
        for hands in hands.chunks(HANDS_AT_ONCE) {
            let read: Vec<_> = hands.par_iter().map(|hand| hand.read(reader)).collect();
            for (hand, read) in hands.iter().zip(read) {
                let report = read.and_then(|(samples, unusable)| {
                    Ok(HandReport { outcome: self.add(desk, &hand.who, &samples)?, used: samples.len(), unusable })
                });
                reports.push((hand.clone(), report));
                done();
            }
        }
        // Once for all the records that were replaced, since it rewrites every template.
        FolderReport { hands: reports, purged: desk.purge() }
    }
}

/// The hands in a folder that holds, for each person, a picture `ID.jpg`, or a folder `ID` with the pictures of one
/// hand or with a folder for each hand. Of a labelled set, only each `enroll` folder is taken.
pub fn hands_in(folder: &Path) -> Result<Vec<HandFiles>> {
    let mut hands = Vec::new();
    for entry in files_in(folder)? {
        let name = if entry.is_dir() { entry.file_name() } else { entry.file_stem() };
        let id = name.unwrap_or_default().to_string_lossy().parse();
        let who = Applicant {
            id: id.with_context(|| format!("{} is not named after an id", entry.display()))?,
            name: None,
            may_go_unnamed: true,
        };
        let sets = picture_sets(entry)?.into_iter().filter(|pictures| !pictures.is_empty());
        hands.extend(sets.map(|pictures| HandFiles { who: who.clone(), pictures }));
    }
    ensure!(
        !hands.is_empty(),
        "{} holds no pictures; give each person a folder named after their id",
        folder.display()
    );
    Ok(hands)
}

/// The pictures of each hand under one person's file or folder.
fn picture_sets(person: PathBuf) -> Result<Vec<Vec<PathBuf>>> {
    if !person.is_dir() {
        return Ok(vec![vec![person]]);
    }
    if person.join("enroll").is_dir() {
        return picture_sets(person.join("enroll"));
    }
    let (folders, loose): (Vec<_>, _) = files_in(&person)?.into_iter().partition(|path| path.is_dir());
    folders.iter().map(|folder| files_in(folder)).chain([Ok(loose)]).collect()
}

impl fmt::Display for HandReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.outcome {
            Ok(added) => {
                let again = if added.replaced { ", in place of its earlier record" } else { "" };
                write!(f, "enrolled a hand from {}{again}", counted(self.used as u64, "picture", "pictures"))?
            }
            Err(refusal) => write!(f, "not enrolled: {refusal}")?,
        }
        self.unusable.iter().try_for_each(|(path, hint)| write!(f, "\n  left out {}: {}", path.display(), hint.words()))
    }
}

impl FolderReport {
    pub fn enrolled(&self) -> usize {
        self.hands.iter().filter(|(_, report)| report.as_ref().is_ok_and(|report| report.outcome.is_ok())).count()
    }
}

/// The count, and a line for each hand that was not enrolled.
impl fmt::Display for FolderReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Enrolled {} of {}", self.enrolled(), counted(self.hands.len() as u64, "hand", "hands"))?;
        self.hands.iter().try_for_each(|(hand, report)| match report {
            Ok(report) if report.outcome.is_ok() => Ok(()),
            Ok(report) => write!(f, "\n{}: {report}", hand.who.id),
            Err(error) => write!(f, "\n{}: not enrolled: {error:#}", hand.who.id),
        })?;
        let added = self.hands.iter().filter_map(|(_, report)| report.as_ref().ok()?.outcome.as_ref().ok());
        let new: Vec<_> = added.filter(|added| added.is_new).map(|added| added.person.as_str()).collect();
        if !new.is_empty() {
            write!(f, "\nNot on the roster before, and added with their id for a name: {}", new.join(", "))?;
        }
        self.purged.as_ref().err().map_or(Ok(()), |error| write!(f, "\n{error:#}"))
    }
}
