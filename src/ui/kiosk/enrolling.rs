//! The page that guides someone through enrolling a hand.

use uuid::Uuid;

use super::message::sentence;
use super::page::{KeyHelp, Page, Step};
use super::watch::FRAMES_TO_ENROL;
use super::{Key, Message, Stage, Task, Tone, View};
use crate::app::desk::Person;
use crate::biometrics::detect::Hint;
use crate::devices::camera::Fault;

pub struct Enrolling {
    pub stage: Stage,
    pub second_hand: bool,
    person: Person,
    attempt: Uuid,
}

impl Enrolling {
    pub(super) fn page(person: Person, second_hand: bool) -> Page {
        Page::Enrolling(Enrolling { person, second_hand, stage: Stage::Taking(0), attempt: Uuid::new_v4() })
    }

    pub(super) fn task(&self) -> Task {
        Task::Enrol { person: self.person.id.clone(), attempt: self.attempt }
    }

    pub(super) fn press(&self, key: Key) -> Step {
        match (key, &self.stage) {
            (Key::Enter | Key::Esc, Stage::Passed) => Step::Done(format!("{} is enrolled", self.person.name)),
            (Key::Enter, Stage::Refused(_)) => Step::Replace(Enrolling::page(self.person.clone(), self.second_hand)),
            (Key::Char('a'), Stage::Passed) if !self.second_hand => {
                Step::Replace(Enrolling::page(self.person.clone(), true))
            }
            (Key::Esc, Stage::Away { held: true } | Stage::Testing { held: true }) => {
                Step::Done(format!("{} keeps the earlier record of this hand", self.person.name))
            }
            (Key::Esc, Stage::Away { .. } | Stage::Testing { .. }) => {
                Step::Done(format!("{} is enrolled, without the test", self.person.name))
            }
            (Key::Esc, _) => Step::Back,
            _ => Step::Stay,
        }
    }

    pub(super) fn keys(&self) -> Vec<KeyHelp> {
        match self.stage {
            Stage::Passed if self.second_hand => vec![("Enter", "Finish")],
            Stage::Passed => vec![("Enter", "Finish"), ("a", "Add the other hand")],
            Stage::Refused(_) => vec![("Enter", "Try again"), ("Esc", "Back")],
            Stage::Away { held } | Stage::Testing { held } => {
                vec![("Esc", if held { "Keep the earlier record" } else { "Skip the test" })]
            }
            Stage::Taking(_) => vec![("Esc", "Cancel")],
        }
    }

    pub(super) fn message(&self, view: &View, fault: Option<&Fault>) -> Message {
        // A scene that is known to be empty was never looked at, so it has no hint of its own.
        let or_no_hand = |hint: Option<Hint>| hint.or(view.sighting.hand.is_none().then_some(Hint::NoHand));
        let hint = or_no_hand(view.sighting.enrolment_hint());
        let said = match (&self.stage, fault) {
            (Stage::Passed, _) => Message::new(Tone::Good, "Enrolled", "Enrolled, and recognised in the test."),
            (Stage::Refused(why), _) => Message::new(Tone::Bad, "Not enrolled", sentence(why)),
            (_, Some(fault)) => Message::of_fault(fault),
            (Stage::Away { .. }, _) => Message::new(Tone::Ask, "Take hand away", "Now take your hand away."),
            (Stage::Testing { .. }, _) => match or_no_hand(view.sighting.hint) {
                Some(Hint::NoHand) => Message::new(Tone::Ask, "Show it again", "Show the same hand again, as a test."),
                Some(hint) => Message::of_hint(hint),
                None => Message::new(Tone::Ask, "Hold still", "Testing."),
            },
            (&Stage::Taking(taken), _) => {
                let moving = || Message::new(Tone::Ask, "Move it a little", "Move your hand a little, slowly.");
                let said = match hint {
                    Some(Hint::NoHand) if self.second_hand => {
                        Message::new(Tone::Plain, "Other hand", "Now hold up your other hand.")
                    }
                    _ => hint.map_or_else(moving, Message::of_hint),
                };
                let bar = "■ ".repeat(taken) + &"· ".repeat(FRAMES_TO_ENROL - taken);
                Message { text: format!("{}\n{bar} {taken} of {FRAMES_TO_ENROL} pictures", said.text), ..said }
            }
        };
        Message { text: format!("{}\n{}", self.person.name, said.text), ..said }
    }
}
