//! One check-in or check-out.

use std::fmt;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use uuid::Uuid;

use super::PersonId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    In,
    Out,
}

/// How the person was known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Hand,
    Finger,
    Pin,
    Operator,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Punch {
    /// The order of recording in this store, and what an operator types to name the punch.
    pub number: i64,
    pub uid: Uuid,
    pub kiosk: Uuid,
    pub person: PersonId,
    pub at: Timestamp,
    /// Orders a person's punches: `at` in milliseconds, or later if the punch had to follow another.
    pub place: i64,
    pub direction: Direction,
    pub method: Method,
    /// An operator typed the time.
    pub typed: bool,
    pub scripted: bool,
    /// The clock read earlier than at the person's punch before.
    pub clock_jump: bool,
    pub reason: Option<String>,
    /// The `uid` of the punch that this one corrects.
    pub replaces: Option<Uuid>,
    /// Why the punch no longer counts.
    pub void_reason: Option<String>,
}

impl Punch {
    /// A plain punch, not yet recorded. Fractions of a second are dropped.
    pub fn new(kiosk: Uuid, person: PersonId, at: Timestamp, direction: Direction, method: Method) -> Punch {
        let at = at - SignedDuration::from_nanos(at.subsec_nanosecond().into());
        Punch {
            number: 0,
            uid: Uuid::new_v4(),
            kiosk,
            person,
            at,
            place: at.as_millisecond(),
            direction,
            method,
            typed: false,
            scripted: false,
            clock_jump: false,
            reason: None,
            replaces: None,
            void_reason: None,
        }
    }

    /// Whether this is an in that an out at `at` would close.
    pub fn runs_at(&self, at: Timestamp, longest_shift: SignedDuration) -> bool {
        self.direction == Direction::In && at.duration_since(self.at) <= longest_shift
    }
}

impl Direction {
    pub fn opposite(self) -> Direction {
        match self {
            Direction::In => Direction::Out,
            Direction::Out => Direction::In,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Direction::In => "in",
            Direction::Out => "out",
        }
    }
}

impl Method {
    pub fn as_str(self) -> &'static str {
        match self {
            Method::Hand => "hand",
            Method::Finger => "finger",
            Method::Pin => "pin",
            Method::Operator => "operator",
        }
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.as_str())
    }
}

impl fmt::Display for Method {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.as_str())
    }
}
