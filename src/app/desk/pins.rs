//! PINs, and the limit on wrong tries that they share with fingerprints.

use anyhow::{Result, anyhow, ensure};
use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use jiff::{SignedDuration, Timestamp};

use super::tries::{self, Tries};
use super::{Desk, Person, PersonId};
use crate::store::{Draft, Event, Tombstone, people, site};

/// Wrong tries in a row at which the waiting starts.
const FAILURES_BEFORE_WAIT: u32 = 3;
/// It doubles with each further wrong try.
const FIRST_WAIT_SECONDS: i64 = 30;
/// At this pace, trying half of all four-digit PINs takes 52 days.
const LONGEST_WAIT_SECONDS: i64 = 15 * 60;

/// The means that are counted apart.
const PIN: &str = "pin";
const FINGER: &str = "finger";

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

/// Proof that a person has just given their PIN.
#[derive(Clone, Debug)]
pub struct Verified(PersonId);

impl Verified {
    pub fn person(&self) -> &PersonId {
        &self.0
    }
}

impl Desk {
    /// Runs `check` unless the gate is waiting out wrong tries. An unknown or deactivated person is simply wrong.
    pub fn attempt(&self, gate: Gate, now: Timestamp, check: impl FnOnce() -> Result<bool>) -> Result<Attempt> {
        let (means, person) = match gate {
            Gate::Operator => (PIN, None),
            Gate::Pin(id) | Gate::Finger(id) => match self.find_person(id)?.filter(|person| person.active) {
                None => return Ok(Attempt::Wrong),
                person => (if matches!(gate, Gate::Pin(_)) { PIN } else { FINGER }, person),
            },
        };
        // The try is counted before it is judged, so cutting the power at the right moment wins no free try.
        let wait = self.update_tries(means, person.as_ref(), |tries| {
            let before = tries.unwrap_or(Tries { failures: 0, last: now });
            // After the clock goes back, the wait starts again and does not last until the clock has caught up.
            let before = Tries { last: before.last.min(now), ..before };
            let wait = wait_after(before.failures) - now.duration_since(before.last);
            *tries = Some(if wait.is_positive() { before } else { Tries { failures: before.failures + 1, last: now } });
            wait
        });
        if wait.is_positive() {
            return Ok(Attempt::Wait(wait.as_secs_f64().ceil() as i64));
        }
        if !check()? {
            return Ok(Attempt::Wrong);
        }
        self.update_tries(means, person.as_ref(), Option::take);
        Ok(Attempt::Accepted)
    }

    pub fn has_operator_pin(&self) -> Result<bool> {
        Ok(self.store.read(site::operator_pin)?.is_some())
    }

    /// Whether whoever stands at the screen may choose the operator PIN: only while there is nothing to guard.
    pub fn awaits_set_up(&self) -> Result<bool> {
        Ok(!self.has_operator_pin()? && !self.has_people()?)
    }

    /// Sets the first operator PIN, for someone at the screen.
    pub fn set_up(&self, pin: &str) -> Result<()> {
        self.store.write(|_| {
            ensure!(self.awaits_set_up()?, "this store has been set up in the meantime; press Esc");
            self.set_operator_pin(pin)
        })
    }

    /// Also ends any wait.
    pub fn set_operator_pin(&self, pin: &str) -> Result<()> {
        let drafts =
            [Draft::of_site(Event::OperatorPin).with_secret(hashed(pin)?), Draft::log("set operator PIN", None, "")];
        self.store.write(|db| db.record_all(drafts))?;
        self.update_tries(PIN, None, Option::take);
        Ok(())
    }

    /// Sets the person's PIN, or with none removes it. Also ends any wait.
    pub fn set_pin(&self, id: &PersonId, pin: Option<&str>) -> Result<()> {
        let secret = pin.map(hashed).transpose()?.map(String::into_bytes);
        let person = self.change_person(id, |db, person| {
            db.record(Draft { secret, ..Draft::about(person, Event::Pin) })?;
            db.log(if pin.is_some() { "set PIN" } else { "remove PIN" }, Some(person.into()), "")
        })?;
        self.update_tries(PIN, Some(&person), Option::take);
        Ok(())
    }

    /// Logs each try that is judged.
    pub fn check_operator_pin(&self, pin: &str, now: Timestamp) -> Result<Attempt> {
        let attempt = self.attempt(Gate::Operator, now, || matches(self.store.read(site::operator_pin)?, pin))?;
        match attempt {
            Attempt::Accepted => self.note("unlock", None, ""),
            Attempt::Wrong => self.note("wrong operator PIN", None, ""),
            Attempt::Wait(_) => {}
        }
        Ok(attempt)
    }

    /// The error is the attempt that was not accepted.
    pub fn check_pin(&self, id: &PersonId, pin: &str, now: Timestamp) -> Result<Result<Verified, Attempt>> {
        let hash = || self.store.read(|db| people::pin(db, &self.person(id)?.id));
        Ok(match self.attempt(Gate::Pin(id), now, || matches(hash()?, pin))? {
            Attempt::Accepted => Ok(Verified(id.clone())),
            refused => Err(refused),
        })
    }

    pub(super) fn forget_tries(&self, person: &Person) {
        for means in [PIN, FINGER] {
            self.update_tries(means, Some(person), Option::take);
        }
    }

    fn update_tries<T>(&self, means: &str, person: Option<&Person>, change: impl FnOnce(&mut Option<Tries>) -> T) -> T {
        let whose = person.map_or_else(|| "operator".to_owned(), |person| Tombstone::person(person.uid).into());
        tries::update(&self.home.data().join("tries"), &format!("{means} {whose}"), change)
    }
}

fn matches(hash: Option<Vec<u8>>, pin: &str) -> Result<bool> {
    let Some(hash) = hash else { return Ok(false) };
    let hash = PasswordHash::new(&String::from_utf8_lossy(&hash))
        .map_err(|_| anyhow!("the stored PIN is damaged; set it again"))?;
    Ok(Argon2::default().verify_password(pin.as_bytes(), &hash).is_ok())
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
