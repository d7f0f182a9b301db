//! Pairs punches into shifts. A punch's direction is settled when it is recorded, so a change to one shift never
//! flips the later ones.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use strum::IntoStaticStr;

use super::{Direction, Punch};

/// An in and its out, or a punch with no partner.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shift {
    pub first: Punch,
    pub second: Option<Punch>,
}

/// What a reader of a shift should know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Flag {
    /// The person is still in.
    Open,
    MissingOut,
    MissingIn,
    ClockJump,
    OneFactor,
    Recovered,
    Corrected,
    Scripted,
}

/// Pairs one person's counting punches as they come, in their order.
#[derive(Default)]
pub struct Pairing(Option<Punch>);

impl Pairing {
    /// The shift that `punch` ends, or shows to have ended.
    pub fn next(&mut self, punch: Punch) -> Option<Shift> {
        let closes = |first: &mut Punch| {
            let reach = SignedDuration::from_hours(first.reach_hours.max(punch.reach_hours).into());
            punch.direction == Direction::Out && first.runs_at(punch.at, reach)
        };
        match self.0.take_if(closes) {
            Some(first) => Some(Shift { first, second: Some(punch) }),
            None => Pairing(self.0.replace(punch)).finish(),
        }
    }

    /// The last punch, if it has no partner.
    pub fn finish(self) -> Option<Shift> {
        self.0.map(|first| Shift { first, second: None })
    }
}

/// The shifts of one person's counting punches, given in their order.
pub fn pair(punches: impl IntoIterator<Item = Punch>) -> Vec<Shift> {
    let mut pairing = Pairing::default();
    let mut shifts: Vec<_> = punches.into_iter().filter_map(|punch| pairing.next(punch)).collect();
    shifts.extend(pairing.finish());
    shifts
}

impl Shift {
    pub fn punches(&self) -> impl Iterator<Item = &Punch> {
        [&self.first].into_iter().chain(&self.second)
    }

    /// Where the shift falls in reports: at its first punch, unless the clock had gone back by then.
    pub fn start(&self) -> Timestamp {
        Timestamp::from_millisecond(self.first.place).unwrap_or(self.first.at)
    }

    pub fn punch_in(&self) -> Option<&Punch> {
        self.punches().find(|punch| punch.direction == Direction::In)
    }

    pub fn punch_out(&self) -> Option<&Punch> {
        self.punches().find(|punch| punch.direction == Direction::Out)
    }

    /// None while unpaired.
    pub fn minutes(&self) -> Option<i64> {
        self.second.as_ref().map(|second| self.minutes_until(second.at))
    }

    /// To the nearest minute, and never negative.
    pub(super) fn minutes_until(&self, end: Timestamp) -> i64 {
        (end.duration_since(self.first.at).as_secs().max(0) + 30) / 60
    }

    /// Whether someone may still have to punch or correct something.
    pub fn unsettled(&self) -> bool {
        self.second.is_none() || self.punches().any(|punch| punch.clock_jump || punch.doubt.is_some())
    }
}
