//! Picture files in place of a camera.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::{Fault, Feed, Frame};
use crate::imaging::{self, Picture};
use crate::synthetic::hand::{self, Pose};

/// Gives a frame on every call without waiting, since a script's time is simulated.
#[derive(Default)]
pub struct Files {
    /// Read one at a time, so that a long list needs no more memory than a short one.
    coming: VecDeque<PathBuf>,
    /// `None` stands for the empty scene, until that is first needed.
    in_view: Option<Arc<Picture>>,
}

impl Files {
    /// Lines up one frame for each file. The last then stays in view.
    pub fn show(&mut self, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        }
        self.coming.extend(paths.iter().cloned());
        Ok(())
    }

    /// Leaves nobody in view.
    pub fn clear(&mut self) {
        *self = Files::default();
    }
}

impl Feed for Files {
    fn next(&mut self, _timeout: Duration) -> Result<Option<Frame>, Fault> {
        if let Some(path) = self.coming.pop_front() {
            self.in_view = None;
            let loaded = imaging::load_reduced(&path).map_err(|error| Fault::Unreadable(format!("{error:#}")))?;
            self.in_view = Some(Arc::new(loaded.picture));
        }
        let picture = self.in_view.get_or_insert_with(|| Arc::new(hand::empty_scene(&Pose::default())));
        Ok(Some(Frame { picture: picture.clone(), taken: Instant::now() }))
    }
}
