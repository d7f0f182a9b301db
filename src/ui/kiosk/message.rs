//! What the kiosk says to the person in front of the camera.

use std::fmt::Display;

use crate::biometrics::detect::Hint;
use crate::devices::camera::Fault;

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

/// Gives an error or a hint a full stop, and a capital unless it starts with a path or an id.
pub(super) fn sentence(words: impl Display) -> String {
    let mut words = words.to_string();
    let first = words.split(' ').next().unwrap_or_default().trim_end_matches([':', ';', ',']);
    if !first.is_empty() && first.bytes().all(|letter| letter.is_ascii_lowercase()) {
        words[..1].make_ascii_uppercase();
    }
    if words.ends_with(['.', '?', '!']) { words } else { words + "." }
}
