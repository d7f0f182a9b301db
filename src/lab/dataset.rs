//! Labelled folders, laid out as `<hand>/enroll/*` and `<hand>/probe/*`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::folder::files_in;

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

/// Every hand under `folder`, in the order of their names.
pub fn read(folder: &Path) -> Result<Vec<LabelledHand>> {
    let mut hands = Vec::new();
    for hand in files_in(folder)?.into_iter().filter(|path| path.join("enroll").is_dir()) {
        let probes = hand.join("probe");
        hands.push(LabelledHand {
            label: hand.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            enroll: files_in(&hand.join("enroll"))?,
            probe: if probes.is_dir() { files_in(&probes)? } else { Vec::new() },
        });
    }
    ensure!(!hands.is_empty(), "{} holds no folders laid out as <hand>/enroll and <hand>/probe", folder.display());
    Ok(hands)
}
