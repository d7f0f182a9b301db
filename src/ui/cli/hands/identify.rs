//! The `identify` command.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use crate::app::desk::{Desk, PersonId};
use crate::app::recognizer::Recognizer;
use crate::biometrics::palm::stages;
use crate::biometrics::palm::{Purpose, Reader, Reading};
use crate::timing::{Timings, millis};
use crate::ui::cli::context::warn;
use crate::ui::cli::{Answer, Context};

#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true, value_name = "PICTURE")]
    pictures: Vec<PathBuf>,
    /// The pictures are palm squares already
    #[arg(long)]
    crop: bool,
    /// Save a picture of each stage in this folder; they show the hand unprotected
    #[arg(long, value_name = "DIR")]
    stages: Option<PathBuf>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Match,
    Unknown,
    Retry,
    Error,
}

#[derive(Serialize)]
struct Row {
    picture: String,
    outcome: Outcome,
    person: Option<PersonId>,
    name: Option<String>,
    hint: Option<String>,
    palm: Option<[f32; 2]>,
    score: Option<f32>,
    /// How many records were tried.
    tried: usize,
    ms: BTreeMap<&'static str, f64>,
}

pub fn run(args: Args, context: &Context) -> Result<Answer> {
    let (desk, mut recognizer, reader) = super::open(context, args.crop)?;
    let mut answer = Answer::Done;
    let numbered: Vec<_> = args.pictures.iter().enumerate().collect();
    for batch in numbered.chunks(4 * rayon::current_num_threads()) {
        let readings: Vec<_> = batch.par_iter().map(|&(number, path)| read(&reader, &args, number, path)).collect();
        for (&(_, path), (reading, timings)) in batch.iter().zip(readings) {
            let row = judge(&desk, &mut recognizer, path, reading, timings)?;
            answer = answer.max(match row.outcome {
                Outcome::Match => Answer::Done,
                Outcome::Unknown | Outcome::Retry => Answer::No,
                Outcome::Error => Answer::Failed,
            });
            context.print(&row, &row)?;
        }
    }
    // A match may have reissued a record.
    if let Err(error) = if desk.owes_purge() { desk.purge() } else { Ok(()) } {
        warn(format_args!("{error:#}"));
    }
    Ok(answer)
}

fn read(reader: &Reader, args: &Args, number: usize, path: &Path) -> (Result<Reading>, Timings) {
    let mut timings = Timings::default();
    let reading = reader.read_file(path, Purpose::Identify, &mut timings).and_then(|(picture, reading)| {
        if let Some(folder) = &args.stages {
            let name = format!("{}-{}", number + 1, path.file_stem().unwrap_or_default().to_string_lossy());
            stages::save(folder, &name, &picture, &reading)?;
        }
        Ok(reading)
    });
    (reading, timings)
}

fn judge(
    desk: &Desk,
    recognizer: &mut Recognizer,
    path: &Path,
    reading: Result<Reading>,
    mut timings: Timings,
) -> Result<Row> {
    let mut row = Row {
        picture: path.to_string_lossy().into_owned(),
        outcome: Outcome::Unknown,
        person: None,
        name: None,
        hint: None,
        palm: reading.as_ref().ok().and_then(|reading| Some(reading.palm?.round().to_array())),
        score: None,
        tried: 0,
        ms: BTreeMap::new(),
    };
    match reading.map(|reading| (reading.sample, reading.flaw)) {
        Err(error) => {
            warn(format_args!("{error:#}"));
            (row.outcome, row.hint) = (Outcome::Error, Some(format!("{error:#}")));
        }
        Ok((Err(hint), _)) => (row.outcome, row.hint) = (Outcome::Retry, Some(hint.words().to_owned())),
        Ok((Ok(sample), flaw)) => {
            let identified = recognizer.identify(desk, &sample, &mut timings)?;
            row.tried = identified.tried;
            if let Some(known) = identified.known {
                row.name = desk.find_person(&known.person)?.map(|person| person.name);
                (row.outcome, row.person, row.score) = (Outcome::Match, Some(known.person), Some(known.score));
            } else if let Some([one, other]) = identified.contested {
                let hint = format!("this hand is enrolled for both {one} and {other}; revoke it for one of them");
                warn(&hint);
                row.hint = Some(hint);
            } else if let Some(flaw) = flaw {
                (row.outcome, row.hint) = (Outcome::Retry, Some(flaw.words().to_owned()));
            }
        }
    }
    row.ms.extend(timings.stages().map(|(stage, spent)| (stage.name(), millis(spent))));
    row.ms.insert("total", millis(timings.total()));
    Ok(row)
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: ", self.picture)?;
        match (self.outcome, &self.person) {
            (Outcome::Match, Some(id)) => write!(f, "{} ({id})", self.name.as_deref().unwrap_or_default())?,
            (Outcome::Retry, _) => write!(f, "try again: {}", self.hint.as_deref().unwrap_or_default())?,
            (Outcome::Error, _) => return write!(f, "not read"),
            _ => write!(f, "unknown")?,
        }
        write!(f, ", {:.1} ms", self.ms["total"])
    }
}
