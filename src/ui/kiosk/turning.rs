//! The page on which someone proves that the punch to be turned round is theirs.

use anyhow::{Result, ensure};

use super::page::{Form, KeyHelp, Step};
use super::{Key, Message, Office, Tone, staff};
use crate::app::desk::{PersonId, Punch};

pub struct Turning {
    /// It asks for the PIN, of someone who has one.
    pub form: Form,
    punch: Punch,
    request: String,
    by_hand: bool,
    by_finger: bool,
}

impl Turning {
    pub(super) fn new(office: &Office, punch: Punch) -> Result<Turning> {
        let person = office.person(&punch.person)?;
        let without_pin = !office.settings().require_pin;
        let by_hand = without_pin && person.hands > 0;
        let by_finger = without_pin && person.fingers > 0 && office.has_reader();
        let ways =
            [(by_hand, "show your hand"), (person.has_pin, "type your PIN"), (by_finger, "press F4 for your finger")];
        let ways: Vec<_> = ways.into_iter().filter_map(|(offered, way)| offered.then_some(way)).collect();
        ensure!(!ways.is_empty(), "without a PIN you cannot turn it round here; ask the office to correct it");
        let request =
            format!("{}\nTo make it a check-{},\n{}.", person.name, punch.direction.opposite(), ways.join(" or "));
        let mut form = Form::new("Wrong way", "");
        if person.has_pin {
            let punch = punch.clone();
            form = staff::ask_pin(form, person.id, move |_| Step::Turn(punch.clone()));
        }
        Ok(Turning { form, punch, request, by_hand, by_finger })
    }

    pub(super) fn person(&self) -> &PersonId {
        &self.punch.person
    }

    /// What follows when that person's own hand is in view, if it is proof enough.
    pub(super) fn on_hand(&self) -> Option<Step> {
        self.by_hand.then(|| Step::Turn(self.punch.clone()))
    }

    pub(super) fn press(&mut self, key: Key, office: &mut Office) -> Result<Step> {
        match key {
            Key::F(4) | Key::Char('f') if self.by_finger => {
                staff::read_finger(self.person().clone(), "wrong finger", Step::Turn(self.punch.clone()))
            }
            // Whoever presses "wrong way" twice has not begun their PIN.
            Key::Char('w') => Ok(Step::Stay),
            _ => self.form.press(key, office),
        }
    }

    pub(super) fn keys(&self) -> Vec<KeyHelp> {
        let enter = (!self.form.fields.is_empty()).then_some(("Enter", "OK"));
        enter
            .into_iter()
            .chain(self.by_finger.then_some(("F4", "Finger")))
            .chain([("Esc", "Leave it as it is")])
            .collect()
    }

    /// `instruction` is what the check-in screen would say. Only its first line applies here.
    pub(super) fn message(&self, instruction: Message) -> Message {
        let mut text = self.request.clone();
        if self.by_hand && instruction.tone != Tone::Plain {
            text.extend(["\n\n", instruction.text.lines().next().unwrap_or_default()]);
        }
        Message::new(Tone::Ask, "Is it you?", text)
    }
}
