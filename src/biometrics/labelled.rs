//! One hand of a labelled folder, laid out as `<hand>/enroll/*` and `<hand>/probe/*`.

use std::path::PathBuf;

/// The picture files of one hand.
#[derive(Clone, Debug)]
pub struct LabelledHand {
    /// The name of its folder.
    pub label: String,
    pub enroll: Vec<PathBuf>,
    pub probe: Vec<PathBuf>,
}

impl LabelledHand {
    /// Whether the shipped constants were fitted without this hand: they use those whose label ends in an even digit.
    pub fn is_held_out(&self) -> bool {
        !self.label.ends_with(['0', '2', '4', '6', '8'])
    }

    /// The label without its closing number: `phone` for `phone-007`.
    pub fn set(&self) -> &str {
        let name = self.label.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches(['-', '_', ' ']);
        if name.is_empty() { "hands" } else { name }
    }
}
