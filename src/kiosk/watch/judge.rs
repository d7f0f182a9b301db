//! The questions that can be put to the store about one frame.

use anyhow::Result;

use crate::desk::Desk;
use crate::features::Sample;
use crate::recognizer::{Known, Recognizer};
use crate::timing::Timings;
use crate::vault::RecordId;

pub struct Judge<'a> {
    pub desk: &'a Desk,
    pub recognizer: &'a mut Recognizer,
    pub sample: Sample,
    pub timings: Timings,
    /// Set by a search: how many records it decoded, of how many.
    pub tried: Option<(usize, usize)>,
}

impl Judge<'_> {
    pub fn identify(&mut self) -> Result<Option<Known>> {
        let identified = self.recognizer.identify(self.desk, &self.sample, &mut self.timings)?;
        self.tried = Some((identified.tried, identified.stored));
        Ok(identified.known)
    }

    pub fn verify(&mut self, record: RecordId) -> Result<bool> {
        self.recognizer.verify(self.desk, record, &self.sample, &mut self.timings)
    }
}
