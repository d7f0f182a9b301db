//! Labelled folders, laid out as `<hand>/enroll/*` and `<hand>/probe/*`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// The picture files of one hand.
#[derive(Clone, Debug)]
pub struct LabelledHand {
    /// The name of its folder.
    pub label: String,
    pub enroll: Vec<PathBuf>,
    pub probe: Vec<PathBuf>,
}

impl LabelledHand {
    /// The label without its closing number: `phone` for `phone-007`.
    pub fn set(&self) -> &str {
        let name = self.label.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches(['-', '_', ' ']);
        if name.is_empty() { "hands" } else { name }
    }
}

/// Every hand under `folder`, in the order of their names.
pub fn read(folder: &Path) -> Result<Vec<LabelledHand>> {
    let mut hands = Vec::new();
    for hand in entries(folder)?.into_iter().filter(|path| path.join("enroll").is_dir()) {
        let probes = hand.join("probe");
        hands.push(LabelledHand {
            label: hand.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            enroll: entries(&hand.join("enroll"))?,
            probe: if probes.is_dir() { entries(&probes)? } else { Vec::new() },
        });
    }
    ensure!(!hands.is_empty(), "{} holds no folders laid out as <hand>/enroll and <hand>/probe", folder.display());
    Ok(hands)
}

/// A folder's entries in order, without the hidden files that file managers leave.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in folder.read_dir().with_context(|| format!("cannot read the folder {}", folder.display()))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if !name.starts_with('.') && name != "thumbs.db" && name != "desktop.ini" {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}
