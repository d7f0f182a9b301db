//! The `backup`, `restore` and `mend` commands.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use super::key;
use crate::app::backup::{self, Contents, Request};
use crate::app::desk::{Actor, Desk, Target};
use crate::ui::cli::context::{Context, warn};

#[derive(clap::Args)]
pub struct BackupArgs {
    /// Where to write it; an earlier backup of this site there is replaced
    #[arg(required_unless_present = "list", conflicts_with = "list")]
    file: Option<PathBuf>,
    /// List the backups that the kiosk has made itself
    #[arg(long)]
    list: bool,
    /// Replace FILE even if it is not a backup of this site
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// A file that `backup` or the kiosk wrote
    file: PathBuf,
    /// Confirm that what the backup holds is added for good
    #[arg(long)]
    yes: bool,
    /// On a new machine: open it with the recovery key (asked for, or read from standard input)
    #[arg(long)]
    recovery_key: bool,
    /// The backup is of this site, though this store was started afresh and has been in use since
    #[arg(long)]
    same_site: bool,
}

pub fn save(args: BackupArgs, desk: &Desk, context: &Context) -> Result<()> {
    let Some(file) = args.file else { return list(context) };
    let contents = backup::save(desk, &Target { path: file.clone(), force: args.force })?;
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
        "this adds to the store all that {} holds, and removes nothing; add --yes to go ahead",
        args.file.display()
    );
    let recovery = args.recovery_key.then(key::ask_for_recovery_key).transpose()?;
    merge(
        Request { backup: Some(&args.file), recovery: recovery.as_ref(), same_site: args.same_site, as_kiosk: false },
        context,
    )
}

pub fn mend(yes: bool, context: &Context) -> Result<()> {
    ensure!(
        yes,
        "this leaves out what is damaged beyond repair, which `palmclock restore` would take from a backup; add --yes to go ahead"
    );
    merge(Request::default(), context)
}

fn merge(request: Request, context: &Context) -> Result<()> {
    let restored = backup::restore(&context.home, Actor::Command, request)?;
    context.print(&restored, &restored)?;
    restored.warnings.iter().for_each(warn);
    Ok(())
}
