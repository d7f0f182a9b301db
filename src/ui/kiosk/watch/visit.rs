//! One hand's stay in front of the camera, which makes at most one punch.

use std::time::Duration;

use anyhow::Result;

use super::Finding;
use super::judge::Judge;
use crate::app::desk::PersonId;
use crate::app::recognizer::Known;
use crate::biometrics::palm::search::SEARCHES_PER_VISIT;

/// The first searches take every frame, so that a known hand is greeted at once.
const EAGER_SEARCHES: usize = SEARCHES_PER_VISIT / 3;
/// The rest are spread over about five seconds, in which the person can find a better pose.
const SEARCH_SPACING: Duration = Duration::from_millis(250);
/// How long a hand that has punched may fail to match its record before it is taken for the next person's.
const DOUBT: Duration = Duration::from_millis(400);

#[derive(Default)]
pub struct Visit {
    searches: usize,
    next_search: Duration,
    /// Who the hand was identified as, while the movement is still awaited.
    known: Option<Known>,
    /// Two people were identified before either had punched.
    mixed: bool,
    /// Who has punched, with no empty frame since.
    served: Option<Known>,
    doubted_since: Option<Duration>,
}

impl Visit {
    /// Judges a usable frame, and gives the person if they are now to punch. `moved` says that this very frame shows a palm
    /// that has made a natural movement.
    pub fn judge(&mut self, judge: &mut Judge, moved: bool, at: Duration) -> Result<Option<PersonId>> {
        if self.mixed || self.is_still_served(judge, at)? {
            return Ok(None);
        }
        let confirmed = match &self.known {
            Some(known) if judge.verify(known.record)? => Some(known.clone()),
            _ => self.search(judge, at)?,
        };
        let Some(found) = confirmed else { return Ok(None) };
        let is_found = |other: &Known| other.person == found.person;
        if self.served.as_ref().is_some_and(is_found) {
            *self = Visit { served: Some(found), ..Visit::default() };
        } else if !self.known.as_ref().is_none_or(is_found) {
            self.mixed = true;
        } else if moved {
            let person = found.person.clone();
            *self = Visit { served: Some(found), ..Visit::default() };
            return Ok(Some(person));
        } else {
            self.known = Some(found);
        }
        Ok(None)
    }

    fn is_still_served(&mut self, judge: &mut Judge, at: Duration) -> Result<bool> {
        let Some(served) = &self.served else { return Ok(false) };
        if self.known.is_none() && judge.verify(served.record)? {
            *self = Visit { served: self.served.take(), ..Visit::default() };
            return Ok(true);
        }
        Ok(at - *self.doubted_since.get_or_insert(at) < DOUBT)
    }

    /// The threshold for a match allows for [`SEARCHES_PER_VISIT`] searches and no more.
    fn search(&mut self, judge: &mut Judge, at: Duration) -> Result<Option<Known>> {
        if self.is_spent() || at < self.next_search {
            return Ok(None);
        }
        self.searches += 1;
        if self.searches >= EAGER_SEARCHES {
            self.next_search = at + SEARCH_SPACING;
        }
        judge.identify()
    }

    fn is_spent(&self) -> bool {
        self.searches >= SEARCHES_PER_VISIT
    }

    pub fn finding(&self) -> Finding {
        match self {
            Visit { mixed: true, .. } => Finding::Mixed,
            Visit { known: Some(_), .. } if !self.is_spent() => Finding::Still,
            _ if self.searches >= EAGER_SEARCHES => Finding::Unknown,
            Visit { served: Some(_), .. } => Finding::Served,
            Visit { searches: 0, .. } => Finding::Nothing,
            _ => Finding::Searching,
        }
    }

    /// Whether more frames of the same scene could change anything.
    pub fn is_open(&self) -> bool {
        let served = self.served.is_some() && self.doubted_since.is_none();
        !(served || self.mixed || self.is_spent() && self.known.is_none())
    }

    /// Frames were missed, so the hand in view has to be identified anew. Who has punched is remembered, since a
    /// camera that comes back may still be showing them.
    pub fn interrupt(&mut self) {
        self.known = None;
    }
}
