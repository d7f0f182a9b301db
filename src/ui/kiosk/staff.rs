//! The pages that need no operator: help, and punching with a PIN or a finger.

use anyhow::{Context, Result, bail, ensure};

use super::Office;
use super::page::{Form, Step};
use crate::app::desk::{Attempt, Method, PersonId};
use crate::app::fingers::{self, Verdict};

pub(super) fn help(office: &Office) -> Form {
    let movement = if office.settings().liveness { " Close your fingers and spread them again." } else { "" };
    let text = format!(
        "Hold your open hand up to the camera, palm forward, so that it fills the corner marks.{movement} You need \
         not press a key: the kiosk knows whether you are coming or going.\n\n\
         F2  or p   Use your id and PIN instead, at any time\n\
         F3  or w   Turn your punch round, if it went the wrong way\n\
         F4  or f   Use a fingerprint, if this desk has a reader\n\
         F10 or o   Operator menu\n\
         Ctrl+C     Quit, with the operator's PIN\n\n\
         No picture of you is kept. Ask the office to enrol your hand, to set your PIN or to correct your hours."
    );
    Form::new("Help", text)
}

pub(super) fn pin() -> Form {
    let mut form = Form::new("Use your PIN", "");
    let (id, pin) = (form.field("Your id", ""), form.secret("Your PIN"));
    form.then(move |office, form| {
        let id: PersonId = form.value(id).parse()?;
        require(office.check_pin(&id, form.value(pin), office.now)?, "wrong id or PIN")?;
        Ok(Step::Punch(id, Method::Pin))
    })
}

pub(super) fn finger() -> Form {
    let mut form = Form::new("Use your finger", "");
    let id = form.field("Your id", "");
    form.then(move |_, form| {
        let id: PersonId = form.value(id).parse()?;
        read_finger(id.clone(), "wrong id or finger", Step::Punch(id, Method::Finger))
    })
}

/// Takes `step` if the finger on the reader is this person's.
pub(super) fn read_finger(id: PersonId, if_wrong: &'static str, step: Step) -> Result<Step> {
    Step::run("Put your finger on the reader", move |office, _| {
        let prints = fingers::capture(office, None)?;
        let attempt = match fingers::verify(office, &id, &prints, office.now)? {
            Verdict::Match { .. } => Attempt::Accepted,
            Verdict::NoMatch { .. } | Verdict::NotEnrolled => Attempt::Wrong,
            Verdict::Wait(seconds) => Attempt::Wait(seconds),
            Verdict::Poor => bail!("the print was too faint; press flat, and try again"),
        };
        require(attempt, if_wrong).map(|()| step)
    })
}

/// What follows a recognised hand where the site asks for the PIN as well.
pub(super) fn pin_after_hand(office: &Office, id: PersonId) -> Result<Form> {
    let person = office.person(&id)?;
    ensure!(person.has_pin, "this desk needs a PIN as well as a hand, and you have none yet");
    let form = Form::new(&person.name, "Now type your PIN.");
    Ok(ask_pin(form, person.id, move || Step::Punch(id.clone(), Method::Hand)))
}

/// Ends a form with this person's PIN, which leads to `step`.
pub(super) fn ask_pin(mut form: Form, id: PersonId, step: impl Fn() -> Step + Send + 'static) -> Form {
    let pin = form.secret("Your PIN");
    form.then(move |office, form| {
        // The id is filled in, so Enter alone would otherwise use up a colleague's tries.
        let pin = form.given(pin).context("type your PIN first")?;
        require(office.check_pin(&id, pin, office.now)?, "wrong PIN").map(|()| step())
    })
}

pub(super) fn require(attempt: Attempt, if_wrong: &'static str) -> Result<()> {
    match attempt {
        Attempt::Accepted => Ok(()),
        Attempt::Wrong => bail!(if_wrong),
        Attempt::Wait(seconds) => bail!("too many wrong tries; wait {seconds} seconds"),
    }
}
