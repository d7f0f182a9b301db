//! Labelled folders, laid out as `<hand>/enroll/*` and `<hand>/probe/*`.

use std::path::Path;

use anyhow::{Result, ensure};

pub use crate::biometrics::labelled::LabelledHand;
use crate::files::files_in;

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
