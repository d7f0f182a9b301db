//! The `key` commands.

use std::io::{IsTerminal, stderr};

use anyhow::{Context as _, Result, ensure};
use serde_json::json;
use zeroize::Zeroizing;

use crate::app::desk::Desk;
use crate::app::vault::{self, RecoveryKey, Unlocked, Vault, recovery};
use crate::attendance::counted;
use crate::ui::cli::context::{Answer, Context, warn};
use crate::ui::cli::prompt;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Open every record, and say how the key is kept
    Check,
    /// Reseal every record, and the daily backups, under a new site key
    Rotate,
    /// Show the recovery key, until it is marked as saved
    Recovery {
        /// It is written down, so this machine may forget it
        #[arg(long, conflicts_with = "new")]
        saved: bool,
        /// Replace a recovery key that was lost or seen by someone else
        #[arg(long)]
        new: bool,
    },
    /// Replace a lost key file, using the recovery key (asked for, or read from standard input)
    Recover,
    /// Put the key file under a passphrase (asked for, or read from standard input)
    Passphrase,
    /// Put the key file under the systemd credential palmclock.key
    Credential,
    /// Guard the key file by its permissions alone, as by default
    Plain,
    /// Accept the records that `doctor` says the check key does not vouch for, or make a check key that is missing
    Vouch {
        /// Confirm that none of them was put in or edited behind palmclock's back
        #[arg(long)]
        yes: bool,
    },
    /// With key and recovery key both lost: destroy all templates and start a new key
    Reset {
        /// Confirm that everyone must enrol again
        #[arg(long)]
        yes: bool,
    },
}

pub fn run(command: Command, desk: &Desk, context: &Context) -> Result<Answer> {
    // These need no passphrase, which may be forgotten.
    let _unlocked = match command {
        Command::Recover | Command::Reset { .. } | Command::Vouch { .. } => None,
        _ => vault::unlock(desk.home())?,
    };
    match command {
        Command::Check => return check(desk, context),
        Command::Rotate => rotate(desk, context)?,
        Command::Recovery { saved: true, .. } => {
            recovery::note_saved(desk)?;
            context.print(&json!({ "saved": true }), "This machine no longer holds the recovery key.")?;
        }
        Command::Recovery { new, .. } => {
            if new {
                recovery::renew(desk)?;
            }
            let key = recovery::unsaved(desk)?.context(
                "the recovery key was saved, and this machine no longer holds it; \
                 if it is lost, `palmclock key recovery --new` makes another",
            )?;
            context.print(&json!({ "recovery_key": key.as_str() }), &*recovery_notice(&key))?;
        }
        Command::Recover => {
            recovery::recover(desk, &ask_for_recovery_key()?)?;
            context.print(&json!({ "recovered": true }), "The site key is back, and hands can be read again.")?;
        }
        Command::Passphrase => {
            guard(desk, Unlocked::with_passphrase(&prompt::new_secret("New passphrase", |_| Ok(()))?)?, context)?
        }
        Command::Credential => guard(desk, Unlocked::with_credential()?, context)?,
        Command::Plain => guard(desk, Unlocked::with_permissions()?, context)?,
        Command::Vouch { yes } => {
            ensure!(yes, "this accepts every record as it is now, also one that was edited; add --yes to go ahead");
            let count = desk.vouch()?;
            let text = format!("The check key now vouches for {} more.", counted(count as u64, "record", "records"));
            context.print(&json!({ "vouched": count }), text)?;
        }
        Command::Reset { yes } => {
            ensure!(yes, "this destroys every template, so everyone must enrol again; add --yes to go ahead");
            let destroyed = recovery::reset(desk)?;
            let text =
                format!("Destroyed {} and started a new key.", counted(destroyed as u64, "template", "templates"));
            context.print(&json!({ "destroyed": destroyed }), text)?;
            remind_of_recovery_key(desk);
        }
    }
    Ok(Answer::Done)
}

/// For commands that may have made the key, or that make the recovery key matter. Call it while a [`Vault`] is open.
///
/// The key itself goes only to a terminal, never to what may be a log.
pub fn remind_of_recovery_key(desk: &Desk) {
    if let Ok(Some(key)) = recovery::unsaved(desk) {
        if stderr().is_terminal() {
            warn(&*recovery_notice(&key));
        } else {
            warn("the recovery key is not saved yet; `palmclock key recovery` shows it");
        }
    }
}

pub fn ask_for_recovery_key() -> Result<RecoveryKey> {
    prompt::secret("Recovery key")?.parse()
}

fn recovery_notice(key: &str) -> Zeroizing<String> {
    Zeroizing::new(format!(
        "Recovery key:\n\n    {key}\n\n\
         Write it down and keep it away from this machine. It opens any backup if the machine is lost.\n\
         Then run `palmclock key recovery --saved`."
    ))
}

fn check(desk: &Desk, context: &Context) -> Result<Answer> {
    let Some(mut vault) = Vault::open_existing(desk)? else {
        context.print(&json!({ "guard": null }), "There is no site key yet. The first enrolment makes it.")?;
        return Ok(Answer::Done);
    };
    let (refused, saved) = (vault.refused(desk)?, recovery::unsaved(desk)?.is_none());
    refused.iter().for_each(warn);
    let text = format!(
        "The site key fits this store and is guarded by {}. Refused: {}. The recovery key is {}.",
        vault.guard(),
        counted(refused.len() as u64, "record", "records"),
        if saved { "saved" } else { "not saved yet; `palmclock key recovery` shows it" }
    );
    context.print(&json!({ "guard": vault.guard(), "refused": refused.len(), "recovery_saved": saved }), text)?;
    Ok(if refused.is_empty() { Answer::Done } else { Answer::No })
}

fn rotate(desk: &Desk, context: &Context) -> Result<()> {
    let done = vault::rotate(desk)?;
    done.refused.iter().for_each(warn);
    context.print(&json!({ "records": done.records, "backups": done.backups, "refused": done.refused.len() }), &done)
}

fn guard(desk: &Desk, lock: Unlocked, context: &Context) -> Result<()> {
    let guard = lock.guard();
    recovery::guard_with(desk, lock)?;
    let text = format!("The key file is now guarded by {guard}. Restart the kiosk if it is running.");
    context.print(&json!({ "guard": guard }), text)
}
