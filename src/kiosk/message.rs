//! What the kiosk says to the person in front of the camera.

use std::fmt::Display;

use crate::camera::Fault;
use crate::hand::Hint;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    /// The person has something to do.
    Ask,
    Good,
    Bad,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub tone: Tone,
    /// A few words, read from two metres away. The screen may drop its second line.
    pub headline: String,
    /// Complete without the headline.
    pub text: String,
}

impl Message {
    pub(super) fn new(tone: Tone, headline: impl ToString, text: impl ToString) -> Message {
        Message { tone, headline: headline.to_string(), text: text.to_string() }
    }

    pub(super) fn of_hint(hint: Hint) -> Message {
        match hint {
            Hint::NoHand => {
                Message::new(Tone::Plain, "Show your hand", "Hold your open hand up to the camera,\npalm forward.")
            }
            _ => Message::new(Tone::Ask, hint.words(), sentence(hint.words())),
        }
    }

    pub(super) fn of_fault(fault: &Fault) -> Message {
        let text = format!("{}\n{}", sentence(fault), fault.advice());
        Message::new(Tone::Bad, "No camera", text)
    }
}

/// Gives an error or a hint a capital and a full stop.
pub(super) fn sentence(words: impl Display) -> String {
    let words = words.to_string();
    let mut letters = words.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain((!words.ends_with(['.', '?', '!'])).then_some('.')).collect()
}
