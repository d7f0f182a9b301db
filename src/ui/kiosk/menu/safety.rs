//! Backups, keys and the audit log.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::hours::LONGEST_LIST;
use super::{item, path};
use crate::app::backup::{self, Request};
use crate::app::desk::PersonId;
use crate::app::vault::{self, recovery};
use crate::attendance::{calendar, counted};
use crate::ui::kiosk::Office;
use crate::ui::kiosk::page::{Form, List, Row, Step};

pub(super) fn menu() -> List {
    List::new("Backups and keys", &[], |office| {
        let copies = backup::list(office.home())?;
        let text = match copies.first() {
            Some(newest) => format!("The kiosk's latest daily backup: {}", newest.display()),
            None => "The kiosk has made no daily backup yet.".to_owned(),
        };
        let rows = vec![
            item("Back up now", "To a file, such as on a USB stick", |office| Step::open(back_up(office))),
            item("Restore a backup", "Adds what is missing, and mends what is damaged", |_| Step::open(backups())),
            item("Rotate the site key", "Reseal every record; nobody enrols again", |_| Step::open(rotate())),
            item("Reissue every hand", "Renew each record at its next check-in", |_| Step::open(reissue(None))),
            item("New recovery key", "If the old one was lost or seen", |_| Step::open(renew())),
            item("Recover a lost key file", "With the recovery key", |_| Step::open(recover())),
            item("Unused templates", "Destroy those past the retention time", |office| overdue(office)),
        ];
        Ok((text, rows))
    })
}

/// The kiosk destroys these itself once it has been running for long enough. An operator can vouch for the clock.
fn overdue(office: &Office) -> Result<Step> {
    let listed = office
        .overdue()?
        .into_iter()
        .map(|due| format!("\n{} ({}), last used {}", due.person.name, due.person.id, office.day_of(due.last_used)));
    let (listed, days) = (listed.collect::<String>(), office.settings().retention_days);
    if listed.is_empty() {
        return Step::open(Form::new("Unused templates", format!("No template has gone unused for {days} days.")));
    }
    let text = format!("Check that the date above is right. By it, these have gone unused for {days} days:\n{listed}");
    Step::open(Form::new("Unused templates", text).confirm("Destroy them?", |_, _| {
        Step::run("Destroying templates", |office, _| {
            let people = office.expire_overdue()?.len() as u64;
            Step::done(format!("destroyed the templates of {}", counted(people, "person", "people")))
        })
    }))
}

fn back_up(office: &Office) -> Form {
    let mut form = Form::new("Back up", "A backup holds no key. Keep the recovery key too, somewhere else.");
    let file = form.field("File", format!("palmclock-{}.db", office.day_of(office.now)));
    form.then(move |_, form| {
        let file = path(form, file)?;
        Step::run("Backing up", move |office, _| {
            Step::done(format!("wrote and verified {}: {}", file.display(), backup::save(office, &(&file).into())?))
        })
    })
}

fn backups() -> List {
    List::new("Restore a backup", &[], |office| {
        let own = backup::list(office.home())?.into_iter().map(|file| {
            let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
            item(&name, "", move |_| Step::replace(restore(file.clone())))
        });
        Ok((String::new(), own.chain([item("Another file", "", |_| Step::replace(restore(PathBuf::new())))]).collect()))
    })
}

fn restore(file: PathBuf) -> Form {
    let text = "This adds what only the backup has, and mends what is damaged. All that was done since stays, and \
                nothing revoked or erased comes back. The recovery key is needed only for another machine's backup.";
    let mut form = Form::new("Restore", text);
    let (file, recovery) = (form.field("File", file.display()), form.secret("Recovery key, if needed"));
    form.confirm("Restore?", move |_, form| {
        let (file, recovery) = (path(form, file)?, form.given(recovery).map(str::parse).transpose()?);
        Step::run("Restoring", move |office, _| {
            let request = Request { backup: Some(&file), recovery: recovery.as_ref(), ..Request::default() };
            let restored = backup::restore(office.home(), office.actor(), request)?;
            Step::replace(Form::new("Restored", format!("{restored}\n{}", restored.warnings.join("\n"))))
        })
    })
}

fn rotate() -> Form {
    let text = "Every record, and each daily backup, is resealed under a new key. The recovery key stays the same.";
    Form::new("Rotate the site key", text)
        .confirm("Rotate?", |_, _| Step::run("Resealing", |office, _| Step::done(vault::rotate(office)?)))
}

/// For one person, or with `None` for everyone.
pub(super) fn reissue(person: Option<PersonId>) -> Form {
    let text = "Each hand gets a new mask and hash at its next check-in. Nobody has to enrol again.";
    let title = person.as_ref().map_or("Reissue every hand".to_owned(), |id| format!("Reissue the hands of {id}"));
    Form::new(title, text).confirm("Reissue?", move |office, _| {
        let hands = vault::reissue(office, person.as_ref())?;
        Step::done(format!("{} will be renewed", counted(hands as u64, "hand", "hands")))
    })
}

pub fn recovery_key(office: &Office) -> Result<Form> {
    let key =
        recovery::unsaved(office)?.context("the recovery key has been saved, and is no longer on this machine")?;
    let text = format!(
        "{}\n\nWrite this down and keep it away from this machine. If the machine is lost, it opens any backup on a \
         new one; without it, everyone has to enrol again.\n\nOnce you answer Yes, it is never shown again.",
        key.as_str()
    );
    let mut form = Form::new("Recovery key", text).patient();
    let written = form.choice("Is it written down?", [("Not yet", false), ("Yes", true)]);
    Ok(form.then(move |office, form| {
        if form.chosen(&written) {
            recovery::note_saved(office)?;
        }
        Ok(Step::Back)
    }))
}

fn renew() -> Form {
    let text = "The old recovery key will no longer open this store or its daily backups.";
    Form::new("New recovery key", text).confirm("Replace it?", |_, _| {
        Step::run("Resealing", |office, _| {
            recovery::renew(office)?;
            Step::replace(recovery_key(office)?)
        })
    })
}

fn recover() -> Form {
    let mut form = Form::new("Recover a lost key file", "").patient();
    let key = form.secret("Recovery key");
    form.then(move |office, form| {
        recovery::recover(office, &form.value(key).parse()?)?;
        Step::done("the site key is back, and hands can be read again")
    })
}

pub(super) fn audit_log(title: String, person: Option<PersonId>) -> List {
    List::new(title, &["Time", "From", "Action", "Id", "Detail"], move |office| {
        let rows = office.audit_log(person.as_ref(), LONGEST_LIST)?.into_iter().map(|entry| {
            let (time, id) = (calendar::local(entry.at, office.zone()), entry.person.map(|id| id.to_string()));
            let whole = format!("{time}, from the {}\n{}", entry.actor, entry.detail);
            Row::new([time.as_str(), &entry.actor, &entry.action, &id.unwrap_or_default(), &entry.detail])
                .opens(move |_| Step::open(Form::new(&entry.action, &whole)))
        });
        Ok((String::new(), rows.collect()))
    })
}
