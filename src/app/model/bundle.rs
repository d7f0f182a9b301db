//! The two network files, from a folder or from the zip archive that Google calls a task bundle.

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::biometrics::detect::landmarks::Networks;

pub const FILE_NAME: &str = "hand_landmarker.task";
/// The limit on a bundle and on each network: eight times Google's bundle, and above the Python package.
const MOST_BYTES: u64 = 64 << 20;

/// What each network may be called, best first: in the bundle, then in the `mediapipe` Python package.
const DETECTOR_NAMES: [&str; 3] = ["hand_detector.tflite", "palm_detection_full.tflite", "palm_detection_lite.tflite"];
const LANDMARK_NAMES: [&str; 3] =
    ["hand_landmarks_detector.tflite", "hand_landmark_full.tflite", "hand_landmark_lite.tflite"];

pub struct Bundle {
    detector: Vec<u8>,
    landmarks: Vec<u8>,
}

impl Bundle {
    pub fn open(path: &Path) -> Result<Bundle> {
        let bundle = if path.is_dir() { Bundle::in_folder(path) } else { Bundle::in_file(path) };
        bundle.with_context(|| format!("cannot read {}", path.display()))
    }

    fn in_file(path: &Path) -> Result<Bundle> {
        let lone = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tflite"));
        ensure!(!lone, "it is one network of two; give the folder that holds both");
        Bundle::unpack(BufReader::new(open_file(path)?.0))
    }

    fn in_folder(folder: &Path) -> Result<Bundle> {
        let paths: Vec<PathBuf> = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
        if let (Err(_), Ok(bundle)) = (choose(&paths, &DETECTOR_NAMES), choose(&paths, &[FILE_NAME])) {
            return Bundle::in_file(bundle);
        }
        let read = |names: &[&str]| {
            let path = choose(&paths, names)?;
            open_file(path).and_then(|(file, size)| read_all(file, size)).with_context(|| path.display().to_string())
        };
        Ok(Bundle { detector: read(&DETECTOR_NAMES)?, landmarks: read(&LANDMARK_NAMES)? })
    }

    pub fn unpack(file: impl Read + Seek) -> Result<Bundle> {
        let mut archive = ZipArchive::new(file).context("it is not a model bundle, or it is cut short")?;
        let members: Vec<String> = archive.file_names().map(|name| Ok(name?.into_owned())).collect::<Result<_>>()?;
        let mut read = |names: &[&str]| {
            let name = choose(&members, names)?;
            let member = archive.by_name(name).with_context(|| name.clone())?;
            let size = member.size();
            read_all(member, size).with_context(|| format!("{name} is damaged"))
        };
        Ok(Bundle { detector: read(&DETECTOR_NAMES)?, landmarks: read(&LANDMARK_NAMES)? })
    }

    /// Uncompressed, so that it loads quickly. The archive's checksums show later damage.
    pub fn pack(&self) -> Result<Vec<u8>> {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in [(DETECTOR_NAMES[0], &self.detector), (LANDMARK_NAMES[0], &self.landmarks)] {
            archive.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))?;
            archive.write_all(content)?;
        }
        Ok(archive.finish()?.into_inner())
    }

    pub fn networks(&self) -> Result<Networks> {
        Networks::read(&self.detector, &self.landmarks)
    }
}

/// The path whose file has the earliest of `names`, in any letter case.
fn choose<'a, P: AsRef<Path>>(paths: &'a [P], names: &[&str]) -> Result<&'a P> {
    let named =
        |name| paths.iter().find(|path| path.as_ref().file_name().is_some_and(|n| n.eq_ignore_ascii_case(name)));
    names.iter().find_map(named).with_context(|| format!("it holds none of {}", names.join(", ")))
}

fn open_file(path: &Path) -> Result<(File, u64)> {
    let facts = path.metadata()?;
    ensure!(facts.is_file(), "it is not a file");
    ensure_small(facts.len())?;
    Ok((File::open(path)?, facts.len()))
}

/// `size` is only what the file claims.
fn read_all(file: impl Read, size: u64) -> Result<Vec<u8>> {
    ensure_small(size)?;
    let mut content = Vec::with_capacity(size as usize);
    ensure_small(file.take(MOST_BYTES + 1).read_to_end(&mut content)? as u64)?;
    Ok(content)
}

pub fn ensure_small(bytes: u64) -> Result<()> {
    ensure!(bytes <= MOST_BYTES, "it is larger than the limit of {} MiB", MOST_BYTES >> 20);
    Ok(())
}
