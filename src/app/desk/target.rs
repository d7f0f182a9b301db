//! Files that the operator names for output. A slip in the name must cost no other file.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::app::home::Home;

/// Where to write.
#[derive(Clone, Debug)]
pub struct Target {
    pub path: PathBuf,
    /// The operator has said that whatever is there may be replaced.
    pub force: bool,
}

impl<P: Into<PathBuf>> From<P> for Target {
    fn from(path: P) -> Target {
        Target { path: path.into(), force: false }
    }
}

impl Target {
    /// Fails if there is a file with something in it, unless it `is_earlier` output of the same kind, called `what`.
    pub(in crate::app) fn check(&self, what: &str, is_earlier: impl FnOnce(&Path) -> bool) -> Result<()> {
        let is_taken = self.path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0);
        ensure!(
            !is_taken || self.force || is_earlier(&self.path),
            "{} exists and is not {what}; give another name, or --force to replace it",
            self.path.display()
        );
        Ok(())
    }

    /// Fails if it is in a folder that does not exist, or among the site's own files, which nothing may replace.
    pub(in crate::app) fn check_place(&self, home: &Home) -> Result<()> {
        let whole = std::path::absolute(&self.path)?;
        let folder = whole.parent().unwrap_or(&whole);
        // Making the folder could quietly put the file on this disk, where a drive is not mounted.
        let folder = folder.canonicalize().with_context(|| format!("there is no folder {}", folder.display()))?;
        let target = whole.canonicalize().unwrap_or(folder);
        let own = [home.data(), home.keys(), home.models(), home.config_file()];
        let mut own = own.iter().filter_map(|own| own.canonicalize().ok());
        ensure!(!own.any(|own| target.starts_with(own)), "{} is among palmclock's own files", self.path.display());
        Ok(())
    }
}

/// Whether the file holds the data of the person with this id, as an earlier export wrote it.
pub(super) fn is_data_of(path: &Path, id: &str) -> bool {
    let data = File::open(path)
        .ok()
        .and_then(|file| serde_json::from_reader::<_, serde_json::Value>(std::io::BufReader::new(file)).ok());
    data.is_some_and(|data| data["format"] == 1 && data["person"]["id"] == id)
}
