//! The front desk: every office operation, for the screen and the command line alike.
//!
//! Whatever depends on the time of day is given `now`, since scripts simulate it. The audit log, consents and retention
//! go by the machine's clock alone.

mod files;
mod people;
mod pins;
mod privacy;
mod punches;
mod reports;

use anyhow::Result;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

pub use crate::attendance::export::{Exported, Format};
pub use crate::attendance::{
    Direction, Flag, Method, Period, Person, PersonId, Punch, PunchRow, Shift, ShiftRow, Total,
};
pub use crate::store::audit::LogEntry;
pub use crate::store::people::Consent;
pub use files::{Change, Imported};
pub use pins::{Attempt, Gate, check_new_pin};
pub use privacy::Overdue;
pub use punches::{Correction, Entry, Punched};
pub use reports::{Grouping, Present};

use crate::app::home::Home;
use crate::app::settings::{self, Setting, Settings};
use crate::attendance::calendar;
use crate::store::{Store, audit};

/// Who is at the desk, for the audit log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    Command,
    Screen,
    /// Its punches are marked as scripted, and retention does not run.
    Script,
}

/// One site's settings, store and audit log.
pub struct Desk {
    home: Home,
    actor: Actor,
    settings: Settings,
    store: Store,
}

impl Desk {
    /// Creates nothing: the first write does.
    pub fn open(home: &Home, actor: Actor) -> Result<Desk> {
        let settings = Settings::load(&home.config_file())?;
        Ok(Desk { home: home.clone(), actor, settings, store: Store::open(&home.database())? })
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn actor(&self) -> Actor {
        self.actor
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn zone(&self) -> &TimeZone {
        &self.settings.time_zone
    }

    /// The site's day at an instant.
    pub fn day_of(&self, at: Timestamp) -> Date {
        self.zone().to_datetime(at).date()
    }

    /// A typed time in the site's zone. A time with no day is today's.
    pub fn parse_time(&self, text: &str, now: Timestamp) -> Result<Timestamp> {
        self.parse_time_on(text, self.day_of(now), now)
    }

    /// A typed time in the site's zone. A time with no day is on `day`.
    pub fn parse_time_on(&self, text: &str, day: Date, now: Timestamp) -> Result<Timestamp> {
        calendar::parse_time(text, day, self.day_of(now), self.zone())
    }

    pub fn parse_day(&self, text: &str, now: Timestamp) -> Result<Date> {
        calendar::parse_day(text, self.day_of(now))
    }

    pub fn list_settings(&self) -> Result<Vec<Setting>> {
        settings::list(&self.home.config_file())
    }

    /// Changes one setting, such as `camera.name`, here and in `config.toml`.
    pub fn set_setting(&mut self, name: &str, value: &str) -> Result<()> {
        self.settings = settings::set(&self.home.config_file(), name, value)?;
        self.log("change setting", None, &format!("{name} = {value:?}"))
    }

    /// Takes up changes made to `config.toml` since. On an error the settings stay as they were.
    pub fn reload_settings(&mut self) -> Result<()> {
        self.settings = Settings::load(&self.home.config_file())?;
        Ok(())
    }

    /// Adds to the audit log; inside a write, as part of it. Name a person only in `person`, where erasure finds them.
    pub fn log(&self, action: &str, person: Option<&PersonId>, detail: &str) -> Result<()> {
        let actor = match self.actor {
            Actor::Command => "command",
            Actor::Screen => "screen",
            Actor::Script => "script",
        };
        self.store.write(|db| audit::append(db, actor, action, person, detail))
    }

    /// The last `limit` entries, newest first: all, or those about one person.
    pub fn audit_log(&self, person: Option<&PersonId>, limit: u32) -> Result<Vec<LogEntry>> {
        let person = self.known(person)?;
        self.store.read(|db| audit::latest(db, person.as_ref(), limit))
    }

    /// The id as the roster spells it, for an optional filter.
    fn known(&self, person: Option<&PersonId>) -> Result<Option<PersonId>> {
        person.map(|id| Ok(self.person(id)?.id)).transpose()
    }
}
