//! Pairs punches into shifts. A punch's direction is settled when it is recorded, so a change to one shift never
//! flips the later ones.

use jiff::civil::Date;
use jiff::tz::TimeZone;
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

/// A shift as it is reported.
#[derive(Clone, Debug)]
pub struct ShiftRow {
    pub shift: Shift,
    pub name: String,
    /// The local day on which it starts.
    pub day: Date,
    pub flags: Vec<Flag>,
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

/// Minutes as hours, such as `7:05`.
pub fn hours(minutes: i64) -> String {
    format!("{}:{:02}", minutes / 60, minutes % 60)
}

impl Shift {
    pub fn punches(&self) -> impl Iterator<Item = &Punch> {
        [&self.first].into_iter().chain(&self.second)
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

impl ShiftRow {
    /// `open` says that the person is still in on this shift.
    pub fn new(shift: Shift, name: String, open: bool, zone: &TimeZone) -> ShiftRow {
        let flags = [
            (Flag::Open, open),
            (Flag::MissingOut, !open && shift.punch_out().is_none()),
            (Flag::MissingIn, shift.punch_in().is_none()),
            (Flag::ClockJump, shift.punches().any(|punch| punch.clock_jump)),
            (Flag::Corrected, shift.punches().any(|punch| punch.replaces.is_some())),
            (Flag::Scripted, shift.punches().any(|punch| punch.scripted)),
        ];
        let flags = flags.into_iter().filter_map(|(flag, holds)| holds.then_some(flag)).collect();
        ShiftRow { day: zone.to_datetime(shift.first.at).date(), shift, name, flags }
    }

    /// The flags' names, with spaces between.
    pub fn flag_names(&self) -> String {
        self.flags.iter().map(|flag| flag.as_str()).collect::<Vec<_>>().join(" ")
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
