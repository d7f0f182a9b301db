//! The pages that need no operator: help, and punching with a PIN or a finger.

use anyhow::{Context, Error, Result, anyhow, bail, ensure};

use super::Office;
use super::page::{Form, Step};
use crate::app::desk::{Attempt, Method, PersonId, Verified};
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
        let verified = check_pin(office, &id, form.value(pin), "wrong id or PIN")?;
        Ok(Step::Punch(id, Method::Pin, Some(verified)))
    })
}

pub(super) fn finger() -> Form {
    let mut form = Form::new("Use your finger", "");
    let id = form.field("Your id", "");
    form.then(move |office, form| {
        let id: PersonId = form.value(id).parse()?;
        // Someone with no PIN punches with the finger alone, and an operator has to approve that.
        let asks_pin = office.settings().require_pin && office.find_person(&id)?.is_some_and(|person| person.has_pin);
        let step = match asks_pin {
            true => Step::Replace(pin_after(office, &id, Method::Finger)?.into()),
            false => Step::Punch(id.clone(), Method::Finger, None),
        };
        read_finger(id, "wrong id or finger", step)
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

/// What follows a recognised hand or finger where the site asks for the PIN as well.
pub(super) fn pin_after(office: &Office, id: &PersonId, method: Method) -> Result<Form> {
    let person = office.person(id)?;
    ensure!(person.has_pin, "this desk needs a PIN as well as a hand, and you have none yet");
    let form = Form::new(&person.name, "Now type your PIN.");
    Ok(ask_pin(form, person.id, move |verified| Step::Punch(verified.person().clone(), method, Some(verified))))
}

/// Ends a form with this person's PIN, which leads to `step`.
pub(super) fn ask_pin(mut form: Form, id: PersonId, step: impl Fn(Verified) -> Step + Send + 'static) -> Form {
    let pin = form.secret("Your PIN");
    form.then(move |office, form| {
        // The id is filled in, so Enter alone would otherwise use up a colleague's tries.
        let pin = form.given(pin).context("type your PIN first")?;
        check_pin(office, &id, pin, "wrong PIN").map(&step)
    })
}

fn check_pin(office: &Office, id: &PersonId, pin: &str, if_wrong: &'static str) -> Result<Verified> {
    office.check_pin(id, pin, office.now)?.map_err(|attempt| refusal(attempt, if_wrong))
}

pub(super) fn require(attempt: Attempt, if_wrong: &'static str) -> Result<()> {
    if attempt == Attempt::Accepted { Ok(()) } else { Err(refusal(attempt, if_wrong)) }
}

fn refusal(attempt: Attempt, if_wrong: &'static str) -> Error {
    match attempt {
        Attempt::Wait(seconds) => anyhow!("too many wrong tries; wait {seconds} seconds"),
        _ => anyhow!(if_wrong),
    }
}
