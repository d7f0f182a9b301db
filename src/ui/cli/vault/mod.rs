//! Commands for keys, revocation and backups.

mod backup;
pub mod key;

use anyhow::Result;
use serde_json::json;

use super::{Answer, Context};
use crate::app::desk::{Actor, PersonId};
use crate::app::vault::{self, Kind};
use crate::attendance::counted;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Destroy a person's templates; the person and their punches stay
    Revoke {
        id: PersonId,
        /// Only their hands
        #[arg(long, conflicts_with = "fingers")]
        hands: bool,
        /// Only their fingers
        #[arg(long)]
        fingers: bool,
    },
    /// Give a person's hands a new mask and hash at their next check-in
    Reissue {
        #[arg(required_unless_present = "all", conflicts_with = "all")]
        id: Option<PersonId>,
        /// Everyone's hands
        #[arg(long)]
        all: bool,
    },
    /// Finish clearing revoked and erased data from the store and its daily backups, after an error or a crash
    Purge,
    /// Rotate, guard or recover the site key
    #[command(subcommand)]
    Key(key::Command),
    /// Write a verified copy of the store, also while the kiosk runs
    Backup(backup::BackupArgs),
    /// Add what only a backup has and mend what is damaged; all that was done since stays
    Restore(backup::RestoreArgs),
    /// With no backup to restore: build the store anew from what is whole in it
    Mend {
        /// Confirm that what is damaged beyond repair is left out
        #[arg(long)]
        yes: bool,
    },
}

pub fn run(command: Command, context: &Context) -> Result<Answer> {
    let desk = || context.desk(Actor::Command);
    match command {
        Command::Revoke { id, hands, fingers } => {
            let kind = hands.then_some(Kind::Hand).or(fingers.then_some(Kind::Finger));
            let desk = desk()?;
            let (person, revoked) = (desk.person(&id)?, vault::revoke(&desk, &id, kind)?);
            let text = format!(
                "Destroyed {} of {} ({}).",
                counted(revoked as u64, "template", "templates"),
                person.name,
                person.id
            );
            context.print(&json!({ "person": person.id, "revoked": revoked }), text)?;
        }
        Command::Reissue { id, all: _ } => {
            let hands = vault::reissue(&desk()?, id.as_ref())?;
            let text = format!(
                "{} will get a new mask and hash at the next check-in.",
                counted(hands as u64, "hand", "hands")
            );
            context.print(&json!({ "person": id, "hands": hands }), text)?;
        }
        Command::Purge => {
            desk()?.purge()?;
            context
                .print(&json!({ "purged": true }), "Nothing revoked or erased is left in the store or its backups.")?;
        }
        Command::Key(command) => return key::run(command, &desk()?, context),
        Command::Backup(args) => backup::save(args, &desk()?, context)?,
        Command::Restore(args) => backup::restore(args, context)?,
        Command::Mend { yes } => backup::mend(yes, context)?,
    }
    Ok(Answer::Done)
}
