//! The `backup` and `restore` commands.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use super::key;
use crate::app::desk::{Actor, Desk};
use crate::app::vault;
use crate::app::vault::backup::{self, Contents};
use crate::ui::cli::context::{Context, warn};
use crate::ui::kiosk;

#[derive(clap::Args)]
pub struct BackupArgs {
    /// Where to write it; an earlier backup there is replaced
    #[arg(required_unless_present = "list", conflicts_with = "list")]
    file: Option<PathBuf>,
    /// List the backups that the kiosk has made itself
    #[arg(long)]
    list: bool,
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// A file that `backup` or the kiosk wrote
    file: PathBuf,
    /// Confirm that people added since, who have no punches, are removed
    #[arg(long)]
    yes: bool,
    /// On a new machine: open it with the recovery key (asked for, or read from standard input)
    #[arg(long)]
    recovery_key: bool,
}

pub fn save(args: BackupArgs, desk: &Desk, context: &Context) -> Result<()> {
    let Some(file) = args.file else { return list(context) };
    let contents = backup::save(desk, &file)?;
    let Contents { people, templates, punches } = contents;
    let object =
        json!({ "file": file.to_string_lossy(), "people": people, "templates": templates, "punches": punches });
    context.print(&object, format_args!("Wrote and verified {}: {contents}.", file.display()))?;
    if templates > 0 {
        context.say("It holds no key. Keep the recovery key too, somewhere else.")?;
    }
    Ok(())
}

fn list(context: &Context) -> Result<()> {
    let files = backup::list(&context.home)?;
    if files.is_empty() {
        context.say("The kiosk has made no backups yet.")?;
    }
    files.iter().try_for_each(|file| context.print(&json!({ "file": file.to_string_lossy() }), file.display()))
}

pub fn restore(args: RestoreArgs, context: &Context) -> Result<()> {
    ensure!(
        args.yes,
        "this takes the roster back to {}. Punches made since stay, with their people; others added since are \
         removed. Add --yes to go ahead",
        args.file.display()
    );
    let recovery = args.recovery_key.then(key::ask_for_recovery_key).transpose()?;
    let restored = vault::restore(&context.home, Actor::Command, &args.file, recovery.as_ref(), || {
        kiosk::Lock::take(&context.home)
    })?;
    context.print(&restored, &restored)?;
    restored.warnings.iter().for_each(warn);
    Ok(())
}
