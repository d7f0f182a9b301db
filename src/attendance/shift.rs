//! Pairs punches into shifts. A punch's direction is settled when it is recorded, so a change to one shift never
//! flips the later ones.

use jiff::{SignedDuration, Timestamp};
use serde::{Serialize, Serializer};

use super::{Direction, Punch};

/// An in and its out, or a punch with no partner.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shift {
    pub first: Punch,
    pub second: Option<Punch>,
}

/// What a reader of a shift should know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    /// The person is still in.
    Open,
    MissingOut,
    MissingIn,
    ClockJump,
    Corrected,
    Scripted,
}

/// The shifts of one person's punches, given in their order.
pub fn pair(punches: impl IntoIterator<Item = Punch>, longest_shift: SignedDuration) -> Vec<Shift> {
    let mut punches = punches.into_iter().peekable();
    let mut shifts = Vec::new();
    while let Some(first) = punches.next() {
        let second = punches.next_if(|next| next.direction == Direction::Out && first.runs_at(next.at, longest_shift));
        shifts.push(Shift { first, second });
    }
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
    pub fn minutes_until(&self, end: Timestamp) -> i64 {
        (end.duration_since(self.first.at).as_secs().max(0) + 30) / 60
    }

    /// Whether someone may still have to punch or correct something.
    pub fn unsettled(&self) -> bool {
        self.second.is_none() || self.punches().any(|punch| punch.clock_jump)
    }
}

impl Flag {
    pub fn as_str(self) -> &'static str {
        match self {
            Flag::Open => "open",
            Flag::MissingOut => "missing_out",
            Flag::MissingIn => "missing_in",
            Flag::ClockJump => "clock_jump",
            Flag::Corrected => "corrected",
            Flag::Scripted => "scripted",
        }
    }
}

impl Serialize for Flag {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.as_str())
    }
}
