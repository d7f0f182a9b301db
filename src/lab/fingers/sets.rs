//! Folders of prints named `<finger>_<impression>`, as the Fingerprint Verification Competition gives them.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::biometrics::finger::{Print, STANDARD_DPI, input};
use crate::files::files_in;
use crate::lab::stats::Scores;

/// What is known of an FVC database.
#[derive(Clone, Copy)]
pub(super) struct Published {
    year: &'static str,
    database: &'static str,
    /// Within 3%, which is less than skin stretches.
    dpi: u32,
    /// Table I of the gIoM paper: on the larger set A, with another extractor.
    pub(super) eer: f64,
}

const PUBLISHED: [Published; 6] = [
    Published { year: "2002", database: "db1", dpi: 500, eer: 0.0366 },
    Published { year: "2002", database: "db2", dpi: 569, eer: 0.027 },
    Published { year: "2002", database: "db3", dpi: 500, eer: 0.0779 },
    Published { year: "2004", database: "db1", dpi: 500, eer: 0.105 },
    Published { year: "2004", database: "db2", dpi: 500, eer: 0.1134 },
    Published { year: "2004", database: "db3", dpi: 500, eer: 0.0857 },
];

/// The files of one reader, finger by finger.
pub(crate) struct Folder {
    name: String,
    /// The finger's label, the impression's number and the file.
    files: Vec<(String, u32, PathBuf)>,
}

/// `root` if it holds prints, and otherwise each folder in it that does.
pub(crate) fn folders(root: &Path) -> Result<Vec<Folder>> {
    let mut folders = vec![Folder::at(root)?];
    if folders[0].files.is_empty() {
        folders =
            files_in(root)?.iter().filter(|path| path.is_dir()).map(|path| Folder::at(path)).collect::<Result<_>>()?;
        folders.retain(|folder| !folder.files.is_empty());
    }
    ensure!(!folders.is_empty(), "{} holds no prints named <finger>_<impression>, such as 101_1.png", root.display());
    Ok(folders)
}

impl Folder {
    fn at(folder: &Path) -> Result<Folder> {
        let labelled = |path: PathBuf| {
            let (finger, impression) = path.file_stem()?.to_str()?.rsplit_once(['_', '-'])?;
            Some((finger.to_lowercase(), impression.parse().ok()?, path))
        };
        let mut files: Vec<_> =
            files_in(folder)?.into_iter().filter(|path| path.is_file()).filter_map(labelled).collect();
        files.sort();
        Ok(Folder { name: folder.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into(), files })
    }

    /// Without a `dpi`, an FVC database is known by its folder's name, and any other is taken as standard.
    pub(crate) fn read(&self, dpi: Option<u32>) -> Result<Set> {
        let name = self.name.to_lowercase();
        let published = PUBLISHED.into_iter().find(|known| name.contains(known.year) && name.contains(known.database));
        let dpi = dpi.or(published.map(|known| known.dpi)).unwrap_or(STANDARD_DPI);
        let by_finger: Vec<_> = self.files.chunk_by(|a, b| a.0 == b.0).collect();
        ensure!(
            by_finger.len() > 1 && by_finger.len() < self.files.len(),
            "{} needs at least two fingers, and two impressions of one",
            self.name
        );
        let fingers = by_finger.iter().enumerate().flat_map(|(finger, files)| vec![finger; files.len()]).collect();
        let prints = self.files.par_iter().map(|(_, _, path)| Ok(input::read(path, dpi)?.swap_remove(0)));
        Ok(Set { name: self.name.clone(), dpi, published, prints: prints.collect::<Result<_>>()?, fingers })
    }
}

pub(crate) struct Set {
    pub(crate) name: String,
    pub(crate) dpi: u32,
    pub(super) published: Option<Published>,
    pub(crate) prints: Vec<Print>,
    /// For each print, the number of its finger. A finger's prints lie together.
    pub(super) fingers: Vec<usize>,
}

/// One matcher's scores on one set. Both protocols use every genuine pair.
pub(crate) struct Trial {
    /// With every impostor pair.
    pub(crate) all: Scores,
    /// With only the first impression of each finger as an impostor.
    pub(super) fvc: Scores,
}

impl Set {
    pub(super) fn is_first(&self, print: usize) -> bool {
        print == 0 || self.fingers[print - 1] != self.fingers[print]
    }

    /// Scores each pair of `items`, of which there is one for each print.
    pub(super) fn trial<T: Sync>(&self, items: &[T], similarity: impl Fn(&T, &T) -> f32 + Sync) -> Trial {
        let pairs: Vec<_> = super::pairs(items.len()).collect();
        let scores: Vec<f32> = pairs.par_iter().map(|&(a, b)| similarity(&items[a], &items[b])).collect();
        let those = |keep: &dyn Fn(usize, usize) -> bool| {
            pairs.iter().zip(&scores).filter(|&(&(a, b), _)| keep(a, b)).map(|(_, &score)| score).collect::<Vec<_>>()
        };
        let genuine = those(&|a, b| self.fingers[a] == self.fingers[b]);
        Trial {
            all: Scores::new(genuine.clone(), those(&|a, b| self.fingers[a] != self.fingers[b])),
            fvc: Scores::new(genuine, those(&|a, b| self.is_first(a) && self.is_first(b))),
        }
    }
}
