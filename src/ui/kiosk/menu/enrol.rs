//! The ways into enrolment, each of which starts with consent.

use anyhow::{Result, bail};

use super::{path, people};
use crate::app::desk::Person;
use crate::app::fingers::{self, Enrolment};
use crate::app::model;
use crate::app::recognizer::{Recognizer, hands_in};
use crate::biometrics::finger::Print;
use crate::ui::kiosk::Office;
use crate::ui::kiosk::enrolling::Enrolling;
use crate::ui::kiosk::page::{Form, List, Step};

const FINGER_PROMPTS: &[&str] =
    &["1 of 3: put a finger on the reader", "2 of 3: lift it and put it back", "3 of 3: and once more"];

pub(super) fn whose_hand() -> List {
    people::picker("Whose hand?", true, hand)
}

pub(super) fn hand(office: &Office, person: &Person) -> Result<Form> {
    consent(office, person, |person| Ok(Step::Replace(Enrolling::page(person, false))))
}

/// Shows the notice. Consent is recorded with the template, so none is left behind by an enrolment that fails.
fn consent(office: &Office, person: &Person, enrol: fn(Person) -> Result<Step>) -> Result<Form> {
    let person = office.active_person(&person.id)?;
    let form = Form::new(format!("For {} to read", person.name), office.settings().consent_notice());
    Ok(form.confirm("Do you agree?", move |_, _| enrol(person.clone())))
}

pub(super) fn finger(office: &Office, person: &Person) -> Result<Form> {
    consent(office, person, |person| take_print(person, Vec::new(), FINGER_PROMPTS))
}

/// Each impression is a job of its own, so that Esc stops the enrolment.
fn take_print(person: Person, mut prints: Vec<Print>, prompts: &'static [&'static str]) -> Result<Step> {
    let Some((prompt, later)) = prompts.split_first() else {
        return Step::run("Enrolling", move |office, _| match fingers::enrol(office, &person.id, None, &prints)? {
            Enrolment::Enrolled { .. } => Step::done(format!("a finger of {} is enrolled", person.name)),
            Enrolment::Refused(why) => bail!("not enrolled: {why}"),
        });
    };
    Step::run(prompt, move |office, _| {
        prints.extend(fingers::capture(office, None)?);
        take_print(person, prints, later)
    })
}

pub(super) fn from_folder() -> Form {
    let text = "The folder holds a folder for each person, named after their id, with pictures of one hand. Someone \
                who is not on the roster is added.\n\nEach of them must have agreed to the consent notice.";
    let mut form = Form::new("Enrol from a folder", text);
    let folder = form.field("Folder", "");
    let crops = form.choice("They show", [("hands", false), ("palm crops", true)]);
    form.confirm("All have agreed?", move |_, form| {
        let (folder, crops) = (path(form, folder)?, form.chosen(&crops));
        Step::run("Enrolling", move |office, progress| {
            let (hands, reader) = (hands_in(&folder)?, model::reader(office.home(), crops)?);
            let mut done = 0;
            let report = Recognizer::open(office)?.enrol_all(office, &reader, &hands, || {
                done += 1;
                progress.set(done, hands.len() as u64);
            });
            Step::replace(Form::new("Enrol from a folder", report))
        })
    })
}
