//! Hands that the program draws, for the demo, the tests and `audit`.
//!
//! A seed gives a [`DrawnHand`]; a [`Pose`] says how it is held and photographed. Both are deterministic.

mod anatomy;
mod field;
mod jitter;
mod pose;
mod render;
mod scenery;
mod skin;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;

use crate::biometrics::detect::Side;
use crate::biometrics::labelled::LabelledHand;
use crate::imaging::Picture;
use anatomy::Anatomy;
pub use pose::{Background, Pose};
use skin::Skin;

/// One hand of an imagined person.
#[derive(Clone)]
pub struct DrawnHand {
    seed: u64,
    anatomy: Anatomy,
    skin: Skin,
}

impl DrawnHand {
    /// Seeds `2n` and `2n + 1` are the right and left hand of one person: alike in shape and tone, not in creases.
    pub fn new(seed: u64) -> DrawnHand {
        let anatomy = Anatomy::of(seed / 2);
        let skin = Skin::of(seed, &anatomy);
        DrawnHand { seed, anatomy, skin }
    }

    pub fn side(&self) -> Side {
        if self.seed.is_multiple_of(2) { Side::Right } else { Side::Left }
    }

    pub fn draw(&self, pose: &Pose) -> Picture {
        render::photograph(Some(self), pose)
    }

    /// The `n`th of the many ways in which this hand is held up well.
    pub fn pose(&self, n: u64) -> Pose {
        Pose::varied(self.seed, n)
    }

    /// This hand in its `n`th pose.
    pub fn picture(&self, n: u64) -> Picture {
        self.draw(&self.pose(n))
    }

    /// The palm square alone, as a palm scanner would give it.
    pub fn crop(&self, n: u64) -> Picture {
        self.draw(&self.pose(n).cropped())
    }

    /// The fingers opening over `frames` frames, ending near the `n`th pose.
    pub fn spreading(&self, n: u64, frames: usize) -> impl Iterator<Item = Picture> {
        self.pose(n).spreading(frames).map(|pose| self.draw(&pose))
    }
}

/// The scene of `pose` with nobody in it.
pub fn empty_scene(pose: &Pose) -> Picture {
    render::photograph(None, pose)
}

/// What [`write_folder`] draws.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Batch {
    pub(crate) first_seed: u64,
    pub(crate) hands: u64,
    /// Pictures of each hand to enrol from.
    pub(crate) enroll: u64,
    /// Further pictures of each hand.
    pub(crate) probe: u64,
    /// Palm squares instead of whole hands.
    pub(crate) crop: bool,
}

/// Writes a labelled folder, `drawn-<seed>/{enroll,probe}/<pose>.jpg`, and calls `done` after each hand.
pub(crate) fn write_folder(folder: &Path, batch: Batch, done: impl Fn() + Sync) -> Result<Vec<LabelledHand>> {
    let write_hand = |seed: u64| {
        let (hand, label) = (DrawnHand::new(seed), format!("drawn-{seed:04}"));
        let write = |role: &str, n: u64| -> Result<PathBuf> {
            let path = folder.join(&label).join(role).join(format!("{n:02}.jpg"));
            save(&if batch.crop { hand.crop(n) } else { hand.picture(n) }, &path)?;
            Ok(path)
        };
        let enroll = (0..batch.enroll).map(|n| write("enroll", n)).collect::<Result<_>>()?;
        let probe = (0..batch.probe).map(|n| write("probe", batch.enroll + n)).collect::<Result<_>>()?;
        done();
        Ok(LabelledHand { label, enroll, probe })
    };
    (0..batch.hands).into_par_iter().map(|n| write_hand(batch.first_seed.wrapping_add(n))).collect()
}

/// Writes a picture in the format that its extension names, creating its folder. BMP is the quickest.
pub fn save(picture: &Picture, path: &Path) -> Result<()> {
    let written = std::fs::create_dir_all(path.parent().unwrap_or(path)).map_err(Into::into);
    written.and_then(|()| picture.save(path)).with_context(|| format!("cannot write {}", path.display()))
}
