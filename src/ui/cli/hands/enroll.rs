//! The `enroll` command.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use crate::app::desk::PersonId;
use crate::app::recognizer::{Applicant, FolderReport, HandFiles, HandReport, hands_in};
use crate::ui::cli::context::{progress, require_consent};
use crate::ui::cli::vault::key::remind_of_recovery_key;
use crate::ui::cli::{Answer, Context};

#[derive(clap::Args)]
pub struct Args {
    /// The person's id
    #[arg(required_unless_present = "folder")]
    id: Option<PersonId>,
    /// One or more pictures of the same hand; three to five are best
    #[arg(required_unless_present = "folder", value_name = "PICTURE")]
    pictures: Vec<PathBuf>,
    /// The name of someone new, who is then added
    #[arg(long)]
    name: Option<String>,
    /// Enrol everyone in a folder that holds ID.jpg, ID/*.jpg, or ID/left/*.jpg and ID/right/*.jpg
    #[arg(long, value_name = "DIR", conflicts_with_all = ["id", "pictures", "name"])]
    folder: Option<PathBuf>,
    /// Confirm that the person has read the consent notice and agreed
    #[arg(long)]
    consent: bool,
    /// The pictures are palm squares already
    #[arg(long)]
    crop: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Answer> {
    let (desk, mut recognizer, reader) = super::open(context, args.crop)?;
    require_consent(args.consent, &desk)?;
    let answer = match (args.id, args.folder) {
        (Some(id), _) => {
            let hand = HandFiles { who: Applicant { name: args.name, ..id.into() }, pictures: args.pictures };
            let report = recognizer.enrol_files(&desk, &reader, &hand)?;
            context.print(&row(&hand, &report), format_args!("{}: {report}", hand.who.id))?;
            answer(&report)
        }
        (None, folder) => {
            let hands = hands_in(&folder.unwrap_or_default())?;
            let bar = progress(hands.len(), "enrolling");
            let reports = recognizer.enrol_all(&desk, &reader, &hands, || bar.inc(1));
            bar.finish_and_clear();
            print_all(reports, context)?
        }
    };
    remind_of_recovery_key(&desk);
    Ok(answer)
}

fn print_all(reports: FolderReport, context: &Context) -> Result<Answer> {
    context.say(&reports)?;
    let mut worst = Answer::Done;
    for (hand, report) in &reports.hands {
        let (row, answer) = match report {
            Ok(report) => (row(hand, report), answer(report)),
            Err(error) => {
                (json!({"person": hand.who.id, "outcome": "error", "reason": format!("{error:#}")}), Answer::Failed)
            }
        };
        if context.json {
            context.print(&row, "")?;
        }
        worst = worst.max(answer);
    }
    reports.purged.map(|()| worst)
}

fn answer(report: &HandReport) -> Answer {
    if report.outcome.is_ok() { Answer::Done } else { Answer::No }
}

fn row(hand: &HandFiles, report: &HandReport) -> Value {
    let unusable =
        report.unusable.iter().map(|(path, hint)| json!({"picture": path.to_string_lossy(), "hint": hint.words()}));
    json!({
        "person": hand.who.id,
        "outcome": if report.outcome.is_ok() { "enrolled" } else { "refused" },
        "reason": report.outcome.as_ref().err().map(ToString::to_string),
        "replaced": report.outcome.as_ref().is_ok_and(|added| added.replaced),
        "pictures": report.used,
        "unusable": unusable.collect::<Vec<_>>(),
    })
}
