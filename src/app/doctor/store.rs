//! The database, and the key that its records are sealed under.

use anyhow::Result;

use super::{Outcome, fail, ok, warn};
use crate::app::desk::{Actor, Desk};
use crate::app::home::Home;
use crate::app::vault::{Vault, recovery};
use crate::attendance::counted;
use crate::store::{Contents, Fault, Store};

pub fn database(home: &Home) -> Result<Outcome> {
    let (store, path) = (Store::open(home.store(), Actor::Command.writer())?, home.database());
    if !store.exists() {
        return ok(format_args!("none yet; the first write creates {}", path.display()));
    }
    let verdict = store.verify()?;
    if !verdict.damage.is_empty() {
        let advice = "`palmclock restore` mends it from a backup (see `palmclock backup --list`), and keeps all that is \
                      newer. With no backup, run `palmclock mend --yes`.";
        return fail(format_args!("{} is damaged or was edited: {}", path.display(), verdict.damage), advice);
    }
    if !verdict.unvouched.is_empty() {
        let advice = "`palmclock restore` puts back the true copies. If they are right, and were only recorded while the \
                      keys folder was away or under another check key, run `palmclock key vouch --yes`.";
        return fail(format_args!("the check key does not vouch for {}", verdict.unvouched), advice);
    }
    let (contents, waiting) =
        (store.read(Contents::of)?, store.waiting()?.iter().filter_map(|fact| fact.punch()).count());
    match store.write_now(|_| Ok(())) {
        Err(error) if !matches!(Fault::of(&error), Some(Fault::Locked(_))) => Err(error),
        _ if waiting > 0 => warn(
            format_args!("whole, but {} for it to be free", counted(waiting as u64, "punch waits", "punches wait")),
            "They are safe, and are stored as soon as the program that holds it has finished.",
        ),
        _ if verdict.lacks_key => warn(
            format_args!("whole ({contents}), but without the check key an edit on purpose would go unnoticed"),
            format_args!(
                "Put {} back, or make another with `palmclock key vouch --yes`.",
                home.store().check_key.display()
            ),
        ),
        _ => ok(format_args!("{} is whole: {contents}", path.display())),
    }
}

pub fn key(desk: &Desk) -> Result<Outcome> {
    let Some(mut vault) = Vault::open_existing(desk)? else {
        return ok("none yet; the first run or enrolment makes it");
    };
    let refused = vault.refused(desk)?;
    if let Some(first) = refused.first() {
        let advice = "`palmclock key check` lists them all. Restore a backup, or revoke and enrol those people again.";
        return fail(format_args!("records refused: {}; {first}", refused.len()), advice);
    }
    if recovery::unsaved(desk)?.is_some() {
        let advice = "Run `palmclock key recovery`, and keep what it shows away from this machine.";
        return warn("it opens every record, but its recovery key has not been written down", advice);
    }
    ok(format_args!("it opens every record, and is guarded by {}", vault.guard()))
}
