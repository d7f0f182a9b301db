//! The rows of reports, and how their figures are worded.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Serialize;
use serde_json::{Value, json};

use super::calendar::rfc3339;
use super::{Doubt, Flag, PersonId, Punch, Shift};

/// A shift as it is reported.
#[derive(Clone, Debug)]
pub struct ShiftRow {
    pub shift: Shift,
    pub name: String,
    /// The local day on which it starts.
    pub day: Date,
    pub flags: Vec<Flag>,
}

/// A punch as it is listed.
#[derive(Clone, Debug)]
pub struct PunchRow {
    pub punch: Punch,
    pub name: String,
}

/// One person's hours over a day, a week or a period.
#[derive(Clone, Debug, Serialize)]
pub struct Total {
    pub person: PersonId,
    pub name: String,
    /// The day, or the week's Monday.
    pub day: Option<Date>,
    pub minutes: i64,
    pub shifts: u32,
    /// How many of the shifts are unpaired, and so add no minutes.
    pub unpaired: u32,
}

impl ShiftRow {
    /// `open` says that the person is still in on this shift.
    pub fn new(shift: Shift, name: String, open: bool, zone: &TimeZone) -> ShiftRow {
        let flags = [
            (Flag::Open, open),
            (Flag::MissingOut, !open && shift.punch_out().is_none()),
            (Flag::MissingIn, shift.punch_in().is_none()),
            (Flag::ClockJump, shift.punches().any(|punch| punch.clock_jump)),
            (Flag::OneFactor, shift.punches().any(|punch| punch.doubt == Some(Doubt::OneFactor))),
            (Flag::Recovered, shift.punches().any(|punch| punch.doubt == Some(Doubt::Recovered))),
            (Flag::Corrected, shift.punches().any(|punch| punch.replaces.is_some())),
            (Flag::Scripted, shift.punches().any(|punch| punch.scripted)),
        ];
        let flags = flags.into_iter().filter_map(|(flag, holds)| holds.then_some(flag)).collect();
        ShiftRow { day: zone.to_datetime(shift.start()).date(), shift, name, flags }
    }

    /// The flags' names, with spaces between.
    pub fn flag_names(&self) -> String {
        self.flags.iter().map(Into::into).collect::<Vec<&str>>().join(" ")
    }

    /// As `report --json` and a person's data give it.
    pub fn json(&self, zone: &TimeZone) -> Value {
        let (start, end) = (self.shift.punch_in(), self.shift.punch_out());
        json!({
            "person": self.shift.first.person,
            "name": self.name,
            "day": self.day,
            "in": start.map(|punch| rfc3339(punch.at, zone)),
            "out": end.map(|punch| rfc3339(punch.at, zone)),
            "minutes": self.shift.minutes(),
            "flags": self.flags,
            "in_punch": start.map(|punch| punch.number),
            "out_punch": end.map(|punch| punch.number),
            "in_method": start.map(|punch| punch.method),
            "out_method": end.map(|punch| punch.method),
        })
    }
}

impl PunchRow {
    /// As `punches --json` and a person's data give it.
    pub fn json(&self, zone: &TimeZone) -> Value {
        let punch = &self.punch;
        json!({
            "punch": (punch.number > 0).then_some(punch.number),
            "id": punch.uid,
            "kiosk": punch.door,
            "person": punch.person,
            "name": self.name,
            "at": rfc3339(punch.at, zone),
            "direction": punch.direction,
            "method": punch.method,
            "scripted": punch.scripted,
            "clock_jump": punch.clock_jump,
            "doubt": punch.doubt,
            "reason": punch.reason,
            "replaces": punch.replaces,
            "voided": punch.void_reason,
        })
    }
}

/// Minutes as hours, such as `7:05`.
pub fn hours(minutes: i64) -> String {
    format!("{}:{:02}", minutes / 60, minutes % 60)
}

/// Such as `1 shift` or `2 shifts`.
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
