//! What the kiosk sees to by itself, and the standing notes about what is wrong.

use std::time::Duration;

use anyhow::Result;

use super::job::{Busy, Job};
use super::message::sentence;
use super::page::Step;
use super::{Kiosk, Mode, Tone, setup};
use crate::app::model;
use crate::app::vault::backup;
use crate::devices::camera::Fault;

/// How soon a change made from the command line shows on the screen.
const LOOK_EVERY: Duration = Duration::from_secs(5);
const CHORES_EVERY: Duration = Duration::from_secs(60 * 60);

#[derive(Default)]
pub(super) struct Upkeep {
    /// From the watcher.
    pub watching: Vec<String>,
    next_look: Duration,
    people_in: usize,
    reading: Option<String>,
    lacks_pin: bool,
    first_run: bool,
    lacks_model: bool,
    next_chores: Duration,
    chores: Option<Busy>,
    chores_failed: Option<String>,
    download: Option<Busy>,
}

impl Upkeep {
    pub fn look_again(&mut self) {
        self.next_look = Duration::ZERO;
    }

    /// Keeps the result if it is that of the chores, and otherwise hands it back.
    pub fn unless_chore(&mut self, busy: &Busy, step: Result<Step>) -> Option<Result<Step>> {
        self.download.take_if(|download| download.is(busy));
        self.look_again();
        if self.chores.take_if(|chores| chores.is(busy)).is_none() {
            return Some(step);
        }
        self.chores_failed = step.err().map(|error| format!("{error:#}"));
        None
    }
}

impl Kiosk {
    pub(super) fn keep_up(&mut self) {
        if self.uptime >= self.upkeep.next_look {
            self.upkeep.next_look = self.uptime + LOOK_EVERY;
            self.upkeep.reading = self.look().err().map(|error| format!("{error:#}"));
        }
        if self.mode != Mode::Live || self.page().is_some() || self.upkeep.first_run {
            return;
        }
        if self.uptime >= self.upkeep.next_chores && self.upkeep.chores.is_none() {
            let chores = Job::new("Retention and the daily backup", |office, _| {
                // Retention goes first, so that today's backup does not hold what is due to be destroyed.
                let retention = office.run_retention();
                backup::daily(office, office.now)?;
                retention.map(|_| Step::Stay)
            });
            (self.upkeep.chores, self.upkeep.next_chores) = (Some(chores.busy.clone()), self.uptime + CHORES_EVERY);
            self.jobs.push(chores);
        }
    }

    pub(super) fn download_model(&mut self) {
        let download = setup::download_model();
        self.upkeep.download = Some(download.busy.clone());
        self.jobs.push(download);
    }

    pub(super) fn offers_demo(&self) -> bool {
        let fitting = self.page().is_none() || self.upkeep.first_run;
        self.mode == Mode::Live && self.fault == Some(Fault::NoCamera) && fitting
    }

    fn look(&mut self) -> Result<()> {
        let settings = self.office.desk.reload_settings();
        self.upkeep.lacks_model = self.office.settings().download_model && !model::is_installed(self.office.home());
        self.upkeep.lacks_pin = !self.office.has_operator_pin()?;
        self.upkeep.first_run = setup::is_due(&self.office)?;
        self.upkeep.people_in = self.office.who_is_in(self.office.now)?.len();
        settings
    }

    pub fn people_in(&self) -> usize {
        self.upkeep.people_in
    }

    /// The lines above the keys, most urgent first.
    pub fn notes(&self) -> Vec<(Tone, String)> {
        let mut notes = Vec::from_iter(self.flash.clone());
        let upkeep = &self.upkeep;
        if self.page().is_some() {
            notes.extend(self.offers_demo().then(|| (Tone::Ask, "No camera found. F5 shows a demo instead.".into())));
            return notes;
        }
        let troubles = upkeep.watching.iter().chain(&upkeep.reading).chain(&upkeep.chores_failed);
        notes.extend(troubles.map(|trouble| (Tone::Bad, sentence(trouble))));
        notes.extend(self.advice().map(|advice| (Tone::Plain, advice)));
        notes
    }

    fn advice(&self) -> Option<String> {
        Some(match (self.mode, &self.upkeep) {
            (Mode::Demo, _) => "Demo: the hands are drawn, and nothing is kept. Every PIN is 1234.".into(),
            (Mode::Live, Upkeep { lacks_pin: true, .. }) => "There is no operator PIN yet. Press F10.".into(),
            (Mode::Live, Upkeep { download: Some(download), .. }) => {
                format!("{}: {}%", download.title, download.progress.percent())
            }
            (Mode::Live, Upkeep { lacks_model: true, .. }) => {
                "The hand model is not installed, so hands need a plain background.".into()
            }
            _ => return None,
        })
    }
}
