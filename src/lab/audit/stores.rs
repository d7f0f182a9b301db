//! Real stores in temporary folders, and whether a record that was taken out of one is accepted when put back.

use anyhow::Result;
use tempfile::TempDir;

use super::report::{Figure, Report};
use super::subjects::Subjects;
use crate::app::desk::{Actor, Desk, PersonId};
use crate::app::home::Home;
use crate::app::recognizer::Recognizer;
use crate::app::vault::{self, Kind, RecordId, Vault};
use crate::biometrics::palm::features::Sample;
use crate::biometrics::palm::record::RECORD_FORMAT;
use crate::biometrics::palm::search::{Enrolment, Gallery};
use crate::lab::paper::Llrs;
use crate::lab::stats::Rate;
use crate::store::templates::{self, Label, Rows};
use crate::timing::Timings;

/// The outcome does not depend on the hand, and each revocation waits for the disk.
const MOST_HANDS: usize = 40;

pub struct Site {
    desk: Desk,
    _folder: TempDir,
}

/// A row as a thief would copy it.
struct Copied {
    id: RecordId,
    person: String,
    sealed: Vec<u8>,
}

impl Site {
    /// Person `n` has `copies` records of the `n`th enrolment.
    pub fn holding<'a>(enrolments: impl Iterator<Item = &'a Enrolment>, copies: usize) -> Result<Site> {
        let folder = TempDir::new()?;
        let desk = Desk::open(&Home::at(folder.path()), Actor::Command)?;
        let mut vault = Vault::open(&desk)?;
        let gallery = Gallery::new(vault.seeds().derive("audited geometry", &[]).expose());
        desk.store().write(|_| {
            for (number, enrolment) in enrolments.enumerate() {
                let person = desk.add_person(&number.to_string().parse()?, "Audited hand")?;
                for _ in 0..copies {
                    let record = gallery.protect(enrolment).to_bytes();
                    vault.add(&desk, &person, Kind::Hand, RECORD_FORMAT, &record)?;
                }
            }
            Ok(())
        })?;
        Ok(Site { desk, _folder: folder })
    }

    /// The stored bytes of each record, oldest first.
    pub fn sealed(&self) -> Result<Vec<Vec<u8>>> {
        Ok(self.copy_rows()?.into_iter().map(|row| row.sealed).collect())
    }

    fn copy_rows(&self) -> Result<Vec<Copied>> {
        let mut rows = Vec::new();
        let copy = |label: Label, sealed: &[u8]| {
            rows.push(Copied { id: label.id, person: label.person.to_owned(), sealed: sealed.to_vec() });
            Ok(())
        };
        self.desk.store().read(|db| templates::each(db, Rows::All, copy))?;
        Ok(rows)
    }

    /// Each as the newest sealing of its record, which is the most that a thief could make of it.
    fn put_back(&self, rows: &[Copied]) -> Result<()> {
        self.desk.store().write(|db| {
            rows.iter().try_for_each(|Copied { id, person, sealed }| {
                templates::insert(
                    db,
                    &self.desk.person(&person.parse()?)?,
                    Label { id: *id, person, kind: Kind::Hand, format: RECORD_FORMAT },
                    sealed,
                )
            })
        })
    }

    /// Whether a kiosk that starts now accepts each probe.
    fn accepts(&self, probes: &[Sample]) -> Result<Vec<bool>> {
        let mut recognizer = Recognizer::open(&self.desk)?;
        let mut identify = |probe| recognizer.identify(&self.desk, probe, &mut Timings::default());
        probes.iter().map(|probe| Ok(identify(probe)?.known.is_some())).collect()
    }
}

pub fn measure(subjects: &Subjects, report: &mut Report) -> Result<()> {
    let (mut enrolments, mut probes) = (Vec::new(), Vec::new());
    for subject in subjects.all.iter().take(MOST_HANDS) {
        // An enrolment picture, which no record could be readier to accept.
        if let Some(probe) = subjects.sample(&subject.hand.enroll[0])? {
            enrolments.push(&subject.enrolment);
            probes.push(probe);
        }
    }
    let revoke = |desk: &Desk| {
        let everyone: Vec<PersonId> = desk.people("")?.into_iter().map(|person| person.id).collect();
        everyone.iter().try_for_each(|person| vault::revoke(desk, person, None).map(drop))
    };
    let after = |change: &dyn Fn(&Desk) -> Result<()>| -> Result<Rate> {
        let site = Site::holding(enrolments.iter().copied(), 1)?;
        let (before, rows) = (site.accepts(&probes)?, site.copy_rows()?);
        change(&site.desk)?;
        site.put_back(&rows)?;
        Ok(site.accepts(&probes)?.into_iter().zip(before).filter_map(|(now, before)| before.then_some(now)).collect())
    };
    let (revoked, rotated) = (after(&revoke)?, after(&|desk| vault::rotate(desk).map(drop))?);
    let paper = subjects.paper.as_ref().map(|(code, all)| {
        let tried = all.iter().take(MOST_HANDS);
        Figure::of(Rate::from_iter(tried.map(|it| code.accepts(&it.record, &it.template.llrs(Llrs::Estimated)))))
    });
    report
        .row("revoked", "A revoked row, put back, is accepted", Figure::of(revoked))
        .paper(paper)
        .target("never", revoked.count == 0 && revoked.of > 0)
        .method(
            "Of the hands that were accepted before: the row is copied, the person revoked, the row put back and the \
             same picture shown. In the paper's scheme nothing marks a record as old once the mask has changed.",
        );
    report
        .row("pre_rotation", "A pre-rotation row is accepted", Figure::of(rotated))
        .target("never", rotated.count == 0 && rotated.of > 0)
        .method("The same, with a rotation of the key in place of the revocation.");
    Ok(())
}
