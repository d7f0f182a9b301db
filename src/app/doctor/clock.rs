//! The machine's clock, which every punch takes its time from.

use std::process::{Command, Stdio};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::{Outcome, fail, ok, warn};
use crate::app::desk::Desk;
use crate::attendance::calendar;

/// The start of 2026, before this program was written. A machine with a flat clock battery starts earlier.
const EARLIEST: Timestamp = Timestamp::constant(1_767_225_600, 0);
/// More than network time ever steps a running clock by.
const SLACK: SignedDuration = SignedDuration::from_mins(5);
const SET_IT: &str = "Set the clock, and keep it right with `timedatectl set-ntp true` or the like.";

pub fn clock(desk: &Desk) -> Result<Outcome> {
    let now = Timestamp::now();
    let zone = desk.zone().iana_name().unwrap_or("this machine's zone");
    let local = |at| format!("{} in {zone}", calendar::local(at, desk.zone()));
    // A damaged log is the database check's finding.
    let last = desk.audit_log(None, 1).unwrap_or_default().first().map_or(EARLIEST, |entry| entry.at);
    if now < EARLIEST {
        fail(format_args!("it says {}, which is long past", local(now)), SET_IT)
    } else if now + SLACK < last {
        fail(format_args!("it says {}, but this desk was already in use at {}", local(now), local(last)), SET_IT)
    } else if is_adrift() {
        warn(format_args!("{}, not set from the network", local(now)), SET_IT)
    } else {
        ok(local(now))
    }
}

/// Only systemd is asked. Where it is absent, nothing is known.
fn is_adrift() -> bool {
    let asked =
        Command::new("timedatectl").args(["show", "-p", "NTPSynchronized", "--value"]).stdin(Stdio::null()).output();
    asked.is_ok_and(|answer| answer.stdout.trim_ascii() == b"no")
}
