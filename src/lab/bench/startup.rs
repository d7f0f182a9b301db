//! Times opening a real store, and a whole `identify` process.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::{Crowd, Figure, percentile};
use crate::app::desk::{Actor, Desk};
use crate::app::home::Home;
use crate::app::model;
use crate::app::recognizer::{HandFiles, Recognizer};
use crate::app::vault::{Kind, Vault};
use crate::biometrics::palm::record::RECORD_FORMAT;
use crate::biometrics::palm::search::Gallery;
use crate::synthetic::hand::{self, DrawnHand};

const PROCESS_STORE: usize = 1000;
const PROCESS_RUNS: usize = 15;

/// Builds stores in temporary folders. `program` is this program; `model` is a landmark model to try it with too.
pub fn startup(crowd: &Crowd, hands: usize, program: &Path, model: Option<&Path>) -> Result<Vec<Figure>> {
    let folder = tempfile::tempdir()?;
    let desk = filled(crowd, hands, &folder.path().join("large"))?;
    let (before, start) = (resident_bytes(), Instant::now());
    let recognizer = Recognizer::open(&desk)?;
    let mut figures = vec![Figure::of_time(format!("Start-up with {hands} hands"), start.elapsed())];
    if let Some((after, before)) = resident_bytes().zip(before) {
        figures.push(Figure::new("Memory for each of them", (after - before) / hands as f64, "bytes"));
    }
    drop(recognizer);

    let home = folder.path().join("small");
    let desk = filled(crowd, PROCESS_STORE - 1, &home)?;
    let pictures = [folder.path().join("enrol.jpg"), folder.path().join("probe.jpg")];
    let hand = DrawnHand::new(1_000_000);
    pictures.iter().zip(0..).try_for_each(|(path, pose)| hand::save(&hand.picture(pose), path))?;
    let files =
        HandFiles { who: desk.add_person(&"visitor".parse()?, "Made Up")?.id.into(), pictures: pictures[..1].to_vec() };
    Recognizer::open(&desk)?.enrol_files(&desk, &model::reader(desk.home(), false)?, &files)?.outcome?;
    figures.push(process(program, &home, &pictures[1], "without")?);
    if let Some(model) = model {
        crate::app::model::install(desk.home(), desk.actor(), model)?;
        figures.push(process(program, &home, &pictures[1], "with")?);
    }
    Ok(figures)
}

/// A store of made-up records, two to a person.
fn filled(crowd: &Crowd, hands: usize, home: &Path) -> Result<Desk> {
    let desk = Desk::open(&Home::at(home), Actor::Command)?;
    let (mut vault, gallery) = (Vault::open(&desk)?, Gallery::new(&[1; 32]));
    let record = |number: usize| gallery.protect(&crowd.made_up(number)).to_bytes();
    desk.store().write(|_| {
        for first in (0..hands).step_by(1024) {
            let records: Vec<Vec<u8>> = (first..hands.min(first + 1024)).into_par_iter().map(record).collect();
            for (number, content) in (first..).zip(records) {
                let person = desk.add_person(&format!("{:06}", number / 2).parse()?, "Made Up")?;
                vault.add(&desk, &person, Kind::Hand, RECORD_FORMAT, &content)?;
            }
        }
        Ok(())
    })?;
    Ok(desk)
}

fn process(program: &Path, home: &Path, picture: &Path, model: &str) -> Result<Figure> {
    let run = |_| {
        let start = Instant::now();
        let status = Command::new(program)
            .arg("--home")
            .arg(home)
            .arg("identify")
            .arg(picture)
            .stdout(Stdio::null())
            .status()?;
        ensure!(status.success(), "`identify` did not recognise a drawn hand");
        Ok(start.elapsed())
    };
    let times: Vec<_> = (0..PROCESS_RUNS).map(run).collect::<Result<_>>()?;
    Ok(Figure::of_time(format!("`identify`, whole process, 1,000 hands, {model} the model"), percentile(times, 0.5)))
}

/// Known on Linux only.
fn resident_bytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0)
}
