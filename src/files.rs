//! Files and folders that only their owner can read, and that appear whole or not at all.

use std::fs::{DirBuilder, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// Creates `folder`, and those above it that are missing, with mode 0700.
pub fn private_folder(folder: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).with_context(|| format!("cannot create the folder {}", folder.display()))
}

/// Puts what `write` writes at `path`, with mode 0600. A failure or a crash leaves what was there.
pub fn replace_file<T>(path: &Path, write: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    let attempt = || -> Result<T> {
        // A device or a pipe is written to, and a link is followed: neither is replaced.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return write(&mut File::options().write(true).open(path)?);
        }
        let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let mut draft = draft_beside(path)?;
        let result = write(draft.as_file_mut())?;
        draft.as_file().sync_all()?;
        draft.persist(path).map_err(|failure| failure.error)?;
        sync_folder(path)?;
        Ok(result)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// An empty private file in the folder of `path`, removed unless it is persisted.
pub fn draft_beside(path: &Path) -> Result<NamedTempFile> {
    private_folder(folder_of(path))?;
    Ok(tempfile::Builder::new().prefix(".draft").tempfile_in(folder_of(path))?)
}

/// Makes the new name of `path` survive a power cut.
pub fn sync_folder(path: &Path) -> Result<()> {
    if cfg!(unix) {
        File::open(folder_of(path))?.sync_all()?;
    }
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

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
