//! First run: the operator's PIN, the recovery key, the camera and the hand model.

use anyhow::{Result, ensure};

use super::job::Job;
use super::page::{Form, Step};
use super::{Mode, Office, menu};
use crate::desk::Desk;
use crate::model::{self, Source};

pub const PIN_BY_COMMAND: &str = "This store already holds people, so its first operator PIN is not taken from \
    whoever stands at the screen. Quit with Ctrl+C, or use another terminal, and run:\n\n    palmclock pin";

pub const ABOUT_THE_MODEL: &str = "Google's hand model (8 MB, Apache-2.0) finds a hand in front of any background. \
    Without it, hands need a plain one. It runs on this machine, and no picture is sent anywhere.";

/// With people in the store, there is something to guard before there is a PIN, and the screen may not set one.
pub fn is_due(desk: &Desk) -> Result<bool> {
    Ok(!desk.has_operator_pin()? && !desk.has_people()?)
}

pub fn first_page(mode: Mode) -> Form {
    let text = "Choose the operator PIN. It guards the menu in which you enrol people and correct and export hours, \
                and it is needed to quit.";
    let form = menu::new_pin_form("Welcome to palmclock", text, move |office, pin| {
        office.store().write(|_| {
            ensure!(is_due(office)?, "this store has been set up in the meantime; press Esc");
            office.set_operator_pin(pin)
        })?;
        match mode {
            Mode::Live => {
                menu::recovery_key(office, choose_camera).map_or_else(|_| choose_camera(office), Step::replace)
            }
            Mode::Demo | Mode::Script => Ok(Step::Unlock),
        }
    });
    form.patient()
}

fn choose_camera(_: &Office) -> Result<Step> {
    Step::run("Looking for cameras", |_, _| Step::replace(menu::cameras(offer_model)))
}

fn offer_model(office: &Office) -> Result<Step> {
    if !wants_model(office) {
        return Step::replace(all_set());
    }
    let form = Form::new("Hand model", ABOUT_THE_MODEL).choice("Download it?", ["Yes", "No"]).patient();
    Step::replace(form.then(|office, form| {
        if form.value(0) == "No" {
            office.desk.set_setting("download_model", "false")?;
        }
        Step::replace(all_set())
    }))
}

fn all_set() -> Form {
    Form::new(
        "Ready",
        "To enrol the first hand, press F10 on the next screen, type your PIN and choose \"Enrol a hand\".",
    )
}

pub fn wants_model(desk: &Desk) -> bool {
    desk.settings().download_model && !model::is_installed(desk.home()) && !Source::from_env().is_off()
}

pub fn download_model() -> Job {
    Job::new("Downloading the hand model", |office, progress| {
        let report = |done, total: Option<u64>| progress.set(done, total.unwrap_or(model::DOWNLOAD_BYTES));
        model::download(office.home(), &Source::from_env(), report)?;
        office.log("install model", None, "")?;
        Step::done("the hand model is installed")
    })
}
