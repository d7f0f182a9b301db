//! Listing a folder that people have filled.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// A folder's entries in order, without the hidden files that file managers leave.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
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
