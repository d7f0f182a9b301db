//! First run: the operator's PIN, the recovery key, the camera and the hand model.

use super::job::Job;
use super::page::{Form, Page, Step};
use super::{Mode, Office, menu};
use crate::app::desk::Desk;
use crate::app::model::{self, Source};

pub(super) const PIN_BY_COMMAND: &str = "This store already holds people, so its first operator PIN is not taken from \
    whoever stands at the screen. Quit with Ctrl+C, or use another terminal, and run:\n\n    palmclock pin";

pub(super) const ABOUT_THE_MODEL: &str = "Google's hand model (8 MB, Apache-2.0) finds a hand in front of any background. \
    Without it, hands need a plain one. It runs on this machine, and no picture is sent anywhere.";

pub(super) fn first_page(mode: Mode) -> Form {
    let text = "Choose the operator PIN. It guards the menu in which you enrol people and correct and export hours, \
                and it is needed to quit.";
    let form = menu::new_pin_form("Welcome to palmclock", text, move |office, pin| {
        office.set_up(pin)?;
        match mode {
            Mode::Live => Step::run("Looking for cameras", |office, _| Ok(Step::SetUp(later_pages(office)))),
            Mode::Demo | Mode::Script => Ok(Step::Unlock),
        }
    });
    form.patient()
}

/// In order. Leaving one with Esc skips only that one.
fn later_pages(office: &Office) -> Vec<Page> {
    let ready = "To enrol the first hand, press F10 on the next screen, type your PIN and choose \"Enrol a hand\".";
    let pages = [
        // If the key cannot be read, the check-in screen says why.
        menu::recovery_key(office).ok().map(Page::from),
        Some(menu::cameras().into()),
        wants_model(office).then(|| offer_model().into()),
        Some(Form::new("Ready", ready).into()),
    ];
    pages.into_iter().flatten().collect()
}

fn offer_model() -> Form {
    let mut form = Form::new("Hand model", ABOUT_THE_MODEL).patient();
    let wanted = form.choice("Download it?", [("Yes", true), ("No", false)]);
    form.then(move |office, form| {
        if form.chosen(&wanted) {
            return Ok(Step::DownloadModel);
        }
        office.desk.set_setting("download_model", "false")?;
        Ok(Step::Back)
    })
}

pub(super) fn wants_model(desk: &Desk) -> bool {
    desk.settings().download_model && !model::is_installed(desk.home()) && !Source::from_env().is_off()
}

pub(super) fn download_model() -> Job {
    Job::new("Downloading the hand model", |office, progress| {
        let report = |done, total: Option<u64>| progress.set(done, total.unwrap_or(model::DOWNLOAD_BYTES));
        model::download(office.home(), office.actor(), &Source::from_env(), report)?;
        Step::done("the hand model is installed")
    })
}
