//! The outline finder: thresholds the picture in several ways until a contour has the shape of a hand.

mod blob;
mod contour;
mod cue;
mod shape;

use std::cell::OnceCell;
use std::iter;

use image::GrayImage;
use imageproc::contrast::otsu_level;

use super::Region;
use super::downscaled::Downscaled;
use super::pose::Pose;
use crate::imaging::colour_at;
use blob::Blob;
use cue::Cue;

// The numbers here were set by hand, with all the labelled pictures in view. A clean hand has a misfit of about 10.

/// A reading with less misfit is worth a look before any other threshold is tried.
const CLEAN_MISFIT: f32 = 25.0;
/// The contour of the smallest hand looked for, in pixels of the downscaled picture.
const SHORTEST_CONTOUR: usize = 150;
/// Levels tried across each cue's range when Otsu's level shows no clean hand.
const SWEEP_LEVELS: usize = 16;
/// How many of the sweep's readings are offered.
const MOST_OFFERED: usize = 8;

const BLOB_CUES: [Cue; 3] = [Cue::Light, Cue::Dark, Cue::LitRuddy];

/// One way to part a picture into skin and background.
#[derive(Clone, Copy)]
pub(super) struct Threshold {
    cue: Cue,
    level: u8,
}

/// A hand read from a contour, in the pixels of the whole picture.
pub(super) struct Outlined {
    pub(super) pose: Pose,
    pub(super) threshold: Threshold,
    misfit: f32,
}

impl Outlined {
    /// From 0, where the shape alone says that this is a hand, to 1 for the least hand-like that is read at all.
    pub(super) fn doubt(&self) -> f32 {
        ((self.misfit - CLEAN_MISFIT) / (shape::MOST_MISFIT - CLEAN_MISFIT)).max(0.0)
    }
}

/// The search of one picture. Its work is done as readings are asked for.
pub(super) struct Search<'a> {
    downscaled: &'a Downscaled,
    planes: [OnceCell<GrayImage>; Cue::ALL.len()],
}

impl Search<'_> {
    pub(super) fn of(downscaled: &Downscaled) -> Search<'_> {
        Search { downscaled, planes: Default::default() }
    }

    /// The clean hands at Otsu's level of each cue, which is all that a plain background needs.
    pub(super) fn quick(&self) -> impl Iterator<Item = Outlined> {
        let otsu = |cue| Threshold { cue, level: otsu_level(self.plane(cue)) };
        Cue::ALL.into_iter().flat_map(move |cue| self.at(otsu(cue))).filter(|hand| hand.misfit < CLEAN_MISFIT)
    }

    /// The most hand-like readings at any level of any cue, best first.
    pub(super) fn sweep(&self) -> impl Iterator<Item = Outlined> {
        let all = iter::once_with(|| {
            let mut all: Vec<_> =
                Cue::ALL.into_iter().flat_map(|cue| self.levels(cue)).flat_map(|at| self.at(at)).collect();
            all.sort_by(|a, b| a.misfit.total_cmp(&b.misfit));
            all
        });
        all.flatten().take(MOST_OFFERED)
    }

    /// The readings at one threshold, largest first.
    pub(super) fn at(&self, threshold: Threshold) -> Vec<Outlined> {
        let contours = contour::trace(self.plane(threshold.cue), threshold.level, SHORTEST_CONTOUR);
        let outlined = |shape::Reading { pose, misfit }| Outlined {
            pose: pose.map(|point| self.downscaled.in_whole(point)),
            threshold,
            misfit,
        };
        let mut hands: Vec<_> = contours.iter().filter_map(shape::read).map(outlined).collect();
        hands.sort_by(|a, b| b.pose.palm.size().total_cmp(&a.pose.palm.size()));
        hands
    }

    /// Groups of rough squares, one group for each patch of skin that may be a palm with no fingers to be told apart.
    pub(super) fn blobs(&self) -> Vec<Vec<Region>> {
        let mut blobs: Vec<Blob> = Vec::new();
        for blob in BLOB_CUES.into_iter().filter_map(|cue| Blob::of(self.plane(cue), otsu_level(self.plane(cue)))) {
            let colour = colour_at(&self.downscaled.picture, blob.centre);
            if colour.x >= colour.max_element() && !blobs.iter().any(|other| other.overlaps(&blob)) {
                blobs.push(blob);
            }
        }
        let in_whole = |palm: Region| palm.map(|point| self.downscaled.in_whole(point));
        blobs.iter().map(|blob| blob.palms().map(in_whole).collect()).collect()
    }

    fn levels(&self, cue: Cue) -> impl Iterator<Item = Threshold> {
        let (low, high) =
            self.plane(cue).iter().fold((255, 0), |(low, high), &value| (value.min(low), value.max(high)));
        let step = usize::from(high.saturating_sub(low)) / SWEEP_LEVELS;
        (low..high).step_by(step.max(2)).skip(1).map(move |level| Threshold { cue, level })
    }

    fn plane(&self, cue: Cue) -> &GrayImage {
        self.planes[cue as usize].get_or_init(|| cue.of(&self.downscaled.picture))
    }
}
