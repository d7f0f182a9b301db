//! The database, and the key that its records are sealed under.

use anyhow::Result;

use super::{Outcome, fail, ok, warn};
use crate::app::desk::Desk;
use crate::app::home::Home;
use crate::app::vault::{Vault, backup, recovery};
use crate::store::Store;

pub fn database(home: &Home) -> Result<Outcome> {
    let store = Store::open(&home.database())?;
    if !store.exists() {
        return ok(format_args!("none yet; the first write creates {}", store.path().display()));
    }
    let contents = store.read(backup::verify)?;
    ok(format_args!("{} is whole: {contents}", store.path().display()))
}

pub fn key(desk: &Desk) -> Result<Outcome> {
    let Some(mut vault) = Vault::open_existing(desk)? else {
        return ok("none yet; the first run or enrolment makes it");
    };
    let refused = vault.refused(desk)?;
    if let Some(first) = refused.first() {
        let advice = "`palmclock key check` lists them all. Revoke and enrol those people again.";
        return fail(format_args!("records refused: {}; {first}", refused.len()), advice);
    }
    if recovery::unsaved(desk)?.is_some() {
        let advice = "Run `palmclock key recovery`, and keep what it shows away from this machine.";
        return warn("it opens every record, but its recovery key has not been written down", advice);
    }
    ok(format_args!("it opens every record, and is guarded by {}", vault.guard()))
}
