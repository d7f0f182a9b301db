//! Who can read and write the site's files, and the room left for them.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Result;
use rustix::fs::{Access, access, statvfs};

use super::{Outcome, fail, ok, warn};
use crate::app::home::Home;

/// Beyond room for the next backup: a margin for the write-ahead log and the system's own needs.
const SPARE_BYTES: u64 = 100_000_000;

pub fn permissions(home: &Home) -> Result<Outcome> {
    let mut private = vec![home.keys(), home.data(), home.database()];
    private.extend(home.keys().read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
    let mut used = private.iter().map(|path| nearest_existing(path));
    if let Some(path) = used.find(|path| access(*path, Access::READ_OK | Access::WRITE_OK).is_err()) {
        let advice = "Run palmclock as the user that owns it, and see that its disk is not read-only.";
        return fail(format_args!("this user cannot read and write {}", path.display()), advice);
    }
    let allows = |path: &Path, bits: u32| path.metadata().is_ok_and(|facts| facts.permissions().mode() & bits != 0);
    let mut open: Vec<_> = private.into_iter().filter(|path| allows(path, 0o077)).collect();
    // The settings are no secret, but whoever can change them can turn off the photo check or name a command to run.
    open.extend(Some(home.config_file()).filter(|path| allows(path, 0o002)));
    if open.is_empty() {
        return ok("key and data are private to this user");
    }
    let paths = open.iter().map(|path| format!("'{}'", path.display().to_string().replace('\'', r"'\''")));
    fail(
        "other users can reach the key, the data or the settings",
        format_args!("Run: chmod go= {}", paths.collect::<Vec<_>>().join(" ")),
    )
}

pub fn disk(home: &Home) -> Result<Outcome> {
    let disk = statvfs(nearest_existing(&home.data()))?;
    let free = disk.f_bavail.saturating_mul(disk.f_frsize);
    let needed = SPARE_BYTES + home.database().metadata().map_or(0, |facts| facts.len());
    let finding = format!("{} MB free", free / 1_000_000);
    if free < needed { warn(finding, "Free some space: punches and backups need it.") } else { ok(finding) }
}

/// `path`, or the folder that it would be created under.
fn nearest_existing(path: &Path) -> &Path {
    path.ancestors().find(|path| path.exists()).unwrap_or(Path::new("."))
}
