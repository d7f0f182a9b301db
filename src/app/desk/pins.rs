//! PINs, and the limit on wrong tries that they share with fingerprints.

use anyhow::{Result, anyhow, ensure};
use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use jiff::{SignedDuration, Timestamp};

use super::{Desk, PersonId};
use crate::store::pins::{self, Tries};

/// Wrong tries in a row at which the waiting starts.
const FAILURES_BEFORE_WAIT: u32 = 3;
/// It doubles with each further wrong try.
const FIRST_WAIT_SECONDS: i64 = 30;
/// At this pace, trying half of all four-digit PINs takes 52 days.
const LONGEST_WAIT_SECONDS: i64 = 15 * 60;

/// Something that can be tried, with its own count of wrong tries.
#[derive(Clone, Copy, Debug)]
pub enum Gate<'a> {
    Operator,
    Pin(&'a PersonId),
    Finger(&'a PersonId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Attempt {
    Accepted,
    Wrong,
    /// Not looked at: there were too many wrong tries, and the next is allowed after this many seconds.
    Wait(i64),
}

/// Says why `pin` cannot be a PIN.
pub fn check_new_pin(pin: &str) -> Result<()> {
    ensure!((4..=12).contains(&pin.len()) && pin.bytes().all(|c| c.is_ascii_digit()), "a PIN is 4 to 12 digits");
    Ok(())
}

impl<'a> Gate<'a> {
    fn key(self) -> (&'static str, Option<&'a PersonId>) {
        match self {
            Gate::Operator => ("pin", None),
            Gate::Pin(id) => ("pin", Some(id)),
            Gate::Finger(id) => ("finger", Some(id)),
        }
    }
}

impl Desk {
    /// Runs `check` unless the gate is waiting out wrong tries. An unknown or deactivated person is simply wrong.
    pub fn attempt(&self, gate: Gate, now: Timestamp, check: impl FnOnce() -> Result<bool>) -> Result<Attempt> {
        let (name, typed) = gate.key();
        let person = typed.map(|id| self.find_person(id)).transpose()?.flatten().filter(|person| person.active);
        if typed.is_some() && person.is_none() {
            return Ok(Attempt::Wrong);
        }
        let person = person.as_ref().map(|person| &person.id);
        // The try is counted before it is judged, so cutting the power at the right moment wins no free try.
        let wait = self.store.write(|db| {
            let before = pins::tries(db, name, person)?.unwrap_or(Tries { failures: 0, last: now });
            // After the clock goes back, the wait starts again and does not last until the clock has caught up.
            let before = Tries { last: before.last.min(now), ..before };
            let wait = wait_after(before.failures) - now.duration_since(before.last);
            let tries = if wait.is_positive() { before } else { Tries { failures: before.failures + 1, last: now } };
            pins::set_tries(db, name, person, Some(tries))?;
            Ok(wait)
        })?;
        if wait.is_positive() {
            return Ok(Attempt::Wait(wait.as_secs_f64().ceil() as i64));
        }
        if !check()? {
            return Ok(Attempt::Wrong);
        }
        self.store.write(|db| pins::set_tries(db, name, person, None))?;
        Ok(Attempt::Accepted)
    }

    pub fn has_operator_pin(&self) -> Result<bool> {
        Ok(self.store.read(|db| pins::hash(db, None))?.is_some())
    }

    /// Also ends any wait.
    pub fn set_operator_pin(&self, pin: &str) -> Result<()> {
        self.store_pin(None, Some(pin), "set operator PIN")
    }

    /// Sets the person's PIN, or with none removes it. Also ends any wait.
    pub fn set_pin(&self, id: &PersonId, pin: Option<&str>) -> Result<()> {
        self.store_pin(Some(&self.person(id)?.id), pin, if pin.is_some() { "set PIN" } else { "remove PIN" })
    }

    /// Logs each try that is judged.
    pub fn check_operator_pin(&self, pin: &str, now: Timestamp) -> Result<Attempt> {
        let attempt = self.attempt(Gate::Operator, now, || self.pin_matches(None, pin))?;
        match attempt {
            Attempt::Accepted => self.log("unlock", None, "")?,
            Attempt::Wrong => self.log("wrong operator PIN", None, "")?,
            Attempt::Wait(_) => {}
        }
        Ok(attempt)
    }

    pub fn check_pin(&self, id: &PersonId, pin: &str, now: Timestamp) -> Result<Attempt> {
        self.attempt(Gate::Pin(id), now, || self.pin_matches(Some(&self.person(id)?.id), pin))
    }

    fn store_pin(&self, person: Option<&PersonId>, pin: Option<&str>, action: &str) -> Result<()> {
        let hash = pin.map(hashed).transpose()?;
        let (gate, _) = person.map_or(Gate::Operator, Gate::Pin).key();
        self.store.write(|db| {
            pins::set_hash(db, person, hash.as_deref())?;
            pins::set_tries(db, gate, person, None)?;
            self.log(action, person, "")
        })
    }

    fn pin_matches(&self, person: Option<&PersonId>, pin: &str) -> Result<bool> {
        let Some(hash) = self.store.read(|db| pins::hash(db, person))? else { return Ok(false) };
        let hash = PasswordHash::new(&hash).map_err(|_| anyhow!("the stored PIN is damaged; set it again"))?;
        Ok(Argon2::default().verify_password(pin.as_bytes(), &hash).is_ok())
    }
}

fn hashed(pin: &str) -> Result<String> {
    check_new_pin(pin)?;
    let hash = Argon2::default().hash_password(pin.as_bytes());
    Ok(hash.map_err(|error| anyhow!("cannot hash the PIN: {error}"))?.to_string())
}

fn wait_after(failures: u32) -> SignedDuration {
    let doublings = failures.checked_sub(FAILURES_BEFORE_WAIT);
    SignedDuration::from_secs(doublings.map_or(0, |n| (FIRST_WAIT_SECONDS << n.min(16)).min(LONGEST_WAIT_SECONDS)))
}
