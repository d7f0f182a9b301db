//! File chores for key files and copies of the store.

use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Replaces a file in the keys folder. The store's write lock is held, so any other draft there is left by a crash.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    crate::files::replace_file(path, |file| Ok(file.write_all(content)?))?;
    path.parent().map_or(Ok(()), remove_drafts)
}

/// Removes what [`crate::files::draft_beside`] made and a crash left, which may hold what has since been destroyed.
pub fn remove_drafts(folder: &Path) -> Result<()> {
    named(folder, |name| name.starts_with(".draft"))?.iter().try_for_each(|draft| remove(draft))
}

/// The files in `folder` whose names pass `test`, in order. A missing folder has none.
pub fn named(folder: &Path, test: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let entries = unless_absent(folder.read_dir()).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths = entries.into_iter().flatten().map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(&test));
    paths.sort();
    Ok(paths)
}

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    unless_absent(fs::read(path)).with_context(|| format!("cannot read {}", path.display()))
}

pub fn remove(path: &Path) -> Result<()> {
    unless_absent(fs::remove_file(path)).map(drop).with_context(|| format!("cannot remove {}", path.display()))
}

/// Removes what SQLite keeps beside a database.
pub fn remove_journals(database: &Path) -> Result<()> {
    ["-wal", "-shm", "-journal"].iter().try_for_each(|suffix| remove(&suffixed(database, suffix)))
}

pub fn remove_database(database: &Path) -> Result<()> {
    remove_journals(database)?;
    remove(database)
}

pub fn suffixed(path: &Path, suffix: &str) -> PathBuf {
    OsString::from_iter([path.as_os_str(), suffix.as_ref()]).into()
}

fn unless_absent<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    outcome.map(Some).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(None) } else { Err(error) })
}
