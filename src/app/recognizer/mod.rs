//! Enrolment and identification against a site's store, for the screen and the command line alike.

mod enrolled;
mod files;

use anyhow::Result;

use crate::app::desk::{Desk, PersonId};
use crate::app::vault::{self, Cursor, Kind, RecordId, Refused, Vault};
use crate::biometrics::palm::features::Sample;
use crate::biometrics::palm::record::{HandRecord, RECORD_FORMAT, Sketch};
use crate::biometrics::palm::search::{Enrolment, Match, Unfit};
use crate::store::templates;
use crate::timing::Timings;
use enrolled::Enrolled;
pub use files::{FolderReport, HandFiles, HandReport, hands_in};

/// A third hand would be someone else's.
const HANDS_A_PERSON: u32 = 2;

/// An enrolled hand that a sample belongs to.
#[derive(Clone, Debug)]
pub struct Known {
    pub person: PersonId,
    pub record: RecordId,
    pub score: f32,
}

/// How an identification came out.
#[derive(Clone, Debug)]
pub struct Identified {
    pub known: Option<Known>,
    /// How many records were tried, of how many `stored`.
    pub tried: usize,
    pub stored: usize,
}

/// A hand that was enrolled.
#[derive(Clone, Debug)]
pub struct Added {
    pub person: PersonId,
    pub record: RecordId,
    /// The person had this hand enrolled already, and the earlier record is destroyed.
    pub replaced: bool,
}

/// Why a hand was not enrolled. Nothing was changed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Unfit(#[from] Unfit),
    #[error("this hand is already enrolled for someone else ({0})")]
    SomeoneElses(PersonId),
    #[error("{0} has two other hands enrolled; revoke those first")]
    ThirdHand(PersonId),
}

/// A store's hands, kept in memory and brought up to date before every decision.
pub struct Recognizer {
    /// `None` until the store has a key.
    vault: Option<Vault>,
    cursor: Cursor,
    enrolled: Enrolled,
}

impl Recognizer {
    /// Loads every hand. It creates nothing, and fails if the store's key is missing or wrong.
    pub fn open(desk: &Desk) -> Result<Recognizer> {
        let mut recognizer = Recognizer { vault: None, cursor: Cursor::default(), enrolled: Enrolled::new(None) };
        recognizer.catch_up(desk)?;
        Ok(recognizer)
    }

    /// The records that could not be opened, and are left out of every search.
    pub fn refused(&self) -> &[Refused] {
        &self.enrolled.refused
    }

    /// Searches everyone.
    pub fn identify(&mut self, desk: &Desk, sample: &Sample, timings: &mut Timings) -> Result<Identified> {
        self.catch_up(desk)?;
        let search = self.enrolled.gallery.identify(sample, timings);
        let known = search.found.map(|found| self.accept(desk, &found)).transpose()?;
        Ok(Identified { known, tried: search.tried, stored: self.enrolled.gallery.records().len() })
    }

    /// Whether a sample is of the hand behind one record. A revoked record matches nothing.
    pub fn verify(&mut self, desk: &Desk, record: RecordId, sample: &Sample, timings: &mut Timings) -> Result<bool> {
        self.catch_up(desk)?;
        Ok(self.enrolled.place(record).and_then(|place| self.enrolled.gallery.verify(place, sample, timings)).is_some())
    }

    /// Enrols one hand and records the person's consent, which the caller has asked for.
    pub fn enrol(&mut self, desk: &Desk, who: &Applicant, samples: &[Sample]) -> Result<Result<Added, Refusal>> {
        let outcome = self.add(desk, who, samples)?;
        if outcome.as_ref().is_ok_and(|added| added.replaced) {
            vault::purge(desk.home(), desk.store())?;
        }
        Ok(outcome)
    }

    /// Enrols, and leaves it to the caller to purge a record that was replaced.
    fn add(&mut self, desk: &Desk, who: &Applicant, samples: &[Sample]) -> Result<Result<Added, Refusal>> {
        let enrolment = match Enrolment::of(samples) {
            Ok(enrolment) => enrolment,
            Err(unfit) => return Ok(Err(unfit.into())),
        };
        if self.vault.is_none() {
            self.vault = Some(Vault::open(desk)?);
        }
        // One transaction, so that two desks cannot give one hand to two people.
        desk.store().write(|_| {
            self.catch_up(desk)?;
            match self.earlier_record(desk, &who.id, samples)? {
                Ok(earlier) => self.store(desk, who, &enrolment, earlier).map(Ok),
                Err(refusal) => Ok(Err(refusal)),
            }
        })
    }

    fn catch_up(&mut self, desk: &Desk) -> Result<()> {
        if self.vault.is_none() {
            self.vault = Vault::open_existing(desk)?;
        }
        if let Some(vault) = &mut self.vault {
            vault.follow(desk, Kind::Hand, &mut self.cursor, |change| self.enrolled.apply(change))?;
        }
        Ok(())
    }

    fn accept(&mut self, desk: &Desk, found: &Match) -> Result<Known> {
        // A reissue that fails must not cost a check-in. It stays due, and the kiosk purges hourly what is owed.
        let _ = self.reissue_if_due(desk, found);
        let (record, person) = self.enrolled.owner(found.record);
        Ok(Known { person: person.parse()?, record, score: found.score.fused() })
    }

    /// Gives the record a new mask and hash, from the bits that the decode recovered.
    fn reissue_if_due(&mut self, desk: &Desk, found: &Match) -> Result<()> {
        let (record, _) = self.enrolled.owner(found.record);
        if let Some(vault) = &mut self.vault
            && desk.store().read(|db| templates::reissue_due(db, record))?
        {
            let geometry = self.enrolled.gallery.records()[found.record].geometry.clone();
            let renewed = HandRecord { sketch: Sketch::new(&found.template), geometry };
            vault.replace(desk, record, RECORD_FORMAT, &renewed.to_bytes())?;
            vault::purge(desk.home(), desk.store())?;
        }
        Ok(())
    }

    /// The record that this person already has of this hand, which must go: two syndromes of one hand give away more
    /// than one.
    fn earlier_record(
        &self,
        desk: &Desk,
        id: &PersonId,
        samples: &[Sample],
    ) -> Result<Result<Option<RecordId>, Refusal>> {
        let person = desk.find_person(id)?;
        let mut earlier = None;
        for sample in samples {
            let Some(found) = self.enrolled.gallery.identify(sample, &mut Timings::default()).found else { continue };
            match self.enrolled.owner(found.record) {
                (record, owner) if person.as_ref().is_some_and(|person| person.id.as_str() == owner) => {
                    earlier = Some(record)
                }
                (_, owner) => return Ok(Err(Refusal::SomeoneElses(owner.parse()?))),
            }
        }
        Ok(match person {
            Some(person) if earlier.is_none() && person.hands >= HANDS_A_PERSON => Err(Refusal::ThirdHand(person.id)),
            _ => Ok(earlier),
        })
    }

    fn store(
        &mut self,
        desk: &Desk,
        who: &Applicant,
        enrolment: &Enrolment,
        earlier: Option<RecordId>,
    ) -> Result<Added> {
        let person = desk.admit(&who.id, who.name.as_deref())?;
        if let Some(earlier) = earlier {
            desk.store().write(|db| templates::destroy_record(db, earlier))?;
        }
        let content = self.enrolled.gallery.protect(enrolment).to_bytes();
        let vault = self.vault.as_mut().expect("enrolment opens the vault first");
        let record = vault.add(desk, person.as_str(), Kind::Hand, RECORD_FORMAT, &content)?;
        desk.log("enrol hand", Some(&person), if earlier.is_some() { "in place of an earlier record" } else { "" })?;
        Ok(Added { person, record, replaced: earlier.is_some() })
    }
}

/// Whom a hand is enrolled for.
#[derive(Clone, Debug)]
pub struct Applicant {
    pub id: PersonId,
    /// Someone new is added under this name, or else under their id.
    pub name: Option<String>,
}

impl From<PersonId> for Applicant {
    fn from(id: PersonId) -> Applicant {
        Applicant { id, name: None }
    }
}
