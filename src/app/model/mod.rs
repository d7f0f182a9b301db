//! Installs the landmark model in a site's home, and loads it from there.

mod bundle;
mod download;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::app::desk::{Actor, Desk};
use crate::app::home::Home;
use crate::biometrics::detect::Finder;
use crate::biometrics::detect::landmarks::Networks;
use crate::biometrics::palm::Reader;
use bundle::Bundle;
pub use download::{DOWNLOAD_BYTES, Source};

/// Both networks are kept in one file, so that one rename replaces them together.
pub fn file(home: &Home) -> PathBuf {
    home.models().join(bundle::FILE_NAME)
}

pub fn is_installed(home: &Home) -> bool {
    file(home).exists()
}

/// The site's networks, if they are installed.
pub fn load(home: &Home) -> Result<Option<Networks>> {
    let networks = is_installed(home).then(|| read(&file(home))).transpose();
    networks.context("the landmark model is unusable; run `palmclock model install` again")
}

/// A reader of palm squares, or of whole hands with the landmark model if this site has it.
pub fn reader(home: &Home, crops: bool) -> Result<Reader> {
    Ok(if crops { Reader::Crops } else { Reader::Hands(Finder::new(load(home)?)) })
}

/// The networks in a bundle, or in a folder that holds the bundle or the two `.tflite` files.
pub fn read(path: &Path) -> Result<Networks> {
    Bundle::open(path)?.networks().with_context(|| path.display().to_string())
}

/// Installs what [`read`] takes.
pub fn install(home: &Home, actor: Actor, path: &Path) -> Result<Networks> {
    keep(home, actor, &Bundle::open(path)?).with_context(|| format!("cannot install {}", path.display()))
}

/// Downloads and installs the bundle. `progress` is told the bytes so far and, if known, in all.
pub fn download(
    home: &Home,
    actor: Actor,
    source: &Source,
    progress: impl FnMut(u64, Option<u64>),
) -> Result<Networks> {
    let file = source.fetch(progress)?;
    keep(home, actor, &Bundle::unpack(std::io::Cursor::new(file)).context("cannot use the download")?)
}

/// Replaces the installed model, once the new one has been seen to run, and logs that if there is a store.
fn keep(home: &Home, actor: Actor, bundle: &Bundle) -> Result<Networks> {
    let networks = bundle.networks()?;
    networks.verify()?;
    let write = || {
        std::fs::create_dir_all(home.models())?;
        let mut new = NamedTempFile::new_in(home.models())?;
        new.write_all(&bundle.pack()?)?;
        new.as_file().sync_all()?;
        anyhow::Ok(new.persist(file(home))?)
    };
    write().with_context(|| format!("cannot write {}", file(home).display()))?;
    Desk::open(home, actor).iter().for_each(|desk| desk.note("install model", None, ""));
    Ok(networks)
}
