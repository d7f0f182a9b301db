//! The pages that need no operator: help, and punching with a PIN or a finger.

use anyhow::{Result, bail, ensure};

use super::Office;
use super::page::{Form, Step};
use crate::app::desk::{Attempt, Method, PersonId};
use crate::app::fingers::{self, Verdict};

pub fn help(office: &Office) -> Form {
    let movement = if office.settings().liveness { " Close your fingers and spread them again." } else { "" };
    let text = format!(
        "Hold your open hand up to the camera, palm forward, so that it fills the corner marks.{movement} You need \
         not press a key: the kiosk knows whether you are coming or going.\n\n\
         F2  or p   Use your id and PIN instead, at any time\n\
         F3  or w   Turn round the punch on the screen, if it went the wrong way\n\
         F4  or f   Use a fingerprint, if this desk has a reader\n\
         F10 or o   Operator menu\n\
         Ctrl+C     Quit, with the operator's PIN\n\n\
         No picture of you is kept. Ask the office to enrol your hand, to set your PIN or to correct your hours."
    );
    Form::new("Help", text)
}

pub fn pin() -> Form {
    let mut form = Form::new("Use your PIN", "");
    let (id, pin) = (form.field("Your id", ""), form.secret("Your PIN"));
    form.then(move |office, form| {
        let id: PersonId = form.value(id).parse()?;
        require(office.check_pin(&id, form.value(pin), office.now)?, "wrong id or PIN")?;
        Ok(Step::Punch(id, Method::Pin))
    })
}

pub fn finger() -> Form {
    let mut form = Form::new("Use your finger", "");
    let id = form.field("Your id", "");
    form.then(move |_, form| {
        let id: PersonId = form.value(id).parse()?;
        Step::run("Put your finger on the reader", move |office, _| {
            let prints = fingers::capture(office, None)?;
            let attempt = match fingers::verify(office, &id, &prints, office.now)? {
                Verdict::Match { .. } => Attempt::Accepted,
                Verdict::NoMatch { .. } | Verdict::NotEnrolled => Attempt::Wrong,
                Verdict::Wait(seconds) => Attempt::Wait(seconds),
                Verdict::Poor => bail!("the print was too faint; press flat, and try again"),
            };
            require(attempt, "wrong id or finger")?;
            Ok(Step::Punch(id, Method::Finger))
        })
    })
}

/// What follows a recognised hand: the punch, or first the PIN where the site asks for both.
pub fn recognised(office: &Office, id: PersonId) -> Result<Step> {
    if !office.settings().require_pin {
        return Ok(Step::Punch(id, Method::Hand));
    }
    let person = office.person(&id)?;
    ensure!(person.has_pin, "this desk needs a PIN as well as a hand; ask the office to set yours");
    let mut form = Form::new(&person.name, "Now type your PIN.");
    let pin = form.secret("Your PIN");
    Step::open(form.then(move |office, form| {
        require(office.check_pin(&id, form.value(pin), office.now)?, "wrong PIN")?;
        Ok(Step::Punch(id.clone(), Method::Hand))
    }))
}

pub fn require(attempt: Attempt, if_wrong: &'static str) -> Result<()> {
    match attempt {
        Attempt::Accepted => Ok(()),
        Attempt::Wrong => bail!(if_wrong),
        Attempt::Wait(seconds) => bail!("too many wrong tries; wait {seconds} seconds"),
    }
}
