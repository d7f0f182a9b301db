//! Going back to a backup.
//!
//! The backup is copied, checked and cleared of all that was revoked or erased. It is then merged into the store in
//! one transaction, so a kill changes nothing and a running kiosk carries on. Only a damaged store is replaced.

use std::fs::{self, File};
use std::path::Path;
use std::{fmt, io};

use anyhow::{Context, Result, bail, ensure};
use rusqlite::Connection;
use serde::Serialize;
use tempfile::TempPath;

use super::backup::{self, Contents, Shelf};
use super::{files, mirror, purge, rekey};
use crate::app::desk::{Actor, Desk};
use crate::app::home::Home;
use crate::app::settings::Settings;
use crate::attendance::counted;
use crate::crypto::keys::RecoveryKey;
use crate::store::templates::{self, ledger};
use crate::store::{self, Fault, Store, rollback, salvage};

#[derive(Debug, Default, Serialize)]
pub struct Restored {
    /// What the store holds now.
    #[serde(flatten)]
    pub contents: Contents,
    /// Not in the backup.
    pub punches_kept: usize,
    /// Not in the backup, and without punches.
    pub people_removed: usize,
    pub people_left_out: usize,
    pub templates_left_out: usize,
    /// Sentences that the operator must see.
    pub warnings: Vec<String>,
}

impl fmt::Display for Restored {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Restored. The store holds {}.", self.contents)?;
        let lines = [
            ("Kept", self.punches_kept, "punch", "punches", "made since the backup"),
            ("Removed", self.people_removed, "person", "people", "added since, with no punches"),
            ("Left out", self.people_left_out, "person", "people", "erased since"),
            ("Left out", self.templates_left_out, "template", "templates", "destroyed since"),
        ];
        let mut lines = lines.into_iter().filter(|line| line.1 > 0);
        lines.try_for_each(|(verb, count, one, many, why)| {
            write!(f, "\n{verb} {} {why}.", counted(count as u64, one, many))
        })
    }
}

/// Restores `file`. `recovery` is needed only to read hands on a machine that lacks the key file.
///
/// `lock_out_kiosk` is called if the store is damaged, since a kiosk would go on writing to the file that is replaced.
pub fn restore<L>(
    home: &Home,
    actor: Actor,
    file: &Path,
    recovery: Option<&RecoveryKey>,
    lock_out_kiosk: impl FnOnce() -> Result<L>,
) -> Result<Restored> {
    ensure!(file.is_file(), "there is no file {}", file.display());
    ensure!(!backup::is_the_store(home, file), "{} is the store itself; give a backup", file.display());
    let settings = Settings::load(&home.config_file())?;
    let desk = open_if_whole(home, actor)?;
    let shelf = Shelf::lock(home)?;
    let backup = stage(&shelf, file)?;
    let job = Job { home, settings, recovery, whole: backup.store.read(backup::contents)?, backup, shelf: &shelf };
    let (desk, restored) = match desk {
        Some(desk) => job.merge_into_store(&desk).map(|restored| (desk, restored))?,
        None => {
            let _alone =
                lock_out_kiosk().context("the store is damaged, and can only be replaced with the kiosk stopped")?;
            let restored = job.replace_damaged_store()?;
            let desk = Desk::open(home, actor)?;
            desk.log("restore", None, "over a damaged store")?;
            (desk, restored)
        }
    };
    purge::purge_with(&shelf, home, desk.store())?;
    Ok(restored)
}

/// `None` if the store is damaged.
fn open_if_whole(home: &Home, actor: Actor) -> Result<Option<Desk>> {
    if !home.database().exists() && store::log_of(&home.database()).exists() {
        return Ok(None);
    }
    match Desk::open(home, actor).and_then(|desk| desk.store().read(backup::verify).map(|_| desk)) {
        Err(error) if backup::is_damage(&error) => Ok(None),
        opened => opened.map(Some),
    }
}

/// A store among the drafts of the backups folder. It is removed when dropped, or after a crash.
struct Scratch {
    store: Store,
    path: TempPath,
}

impl Scratch {
    fn new(shelf: &Shelf) -> Result<Scratch> {
        let path = shelf.draft()?;
        files::remove(&path)?;
        Ok(Scratch { store: Store::open(&path)?, path })
    }
}

/// A checked copy of the backup, in today's format. The backup itself is never written to.
fn stage(shelf: &Shelf, file: &Path) -> Result<Scratch> {
    let path = shelf.draft()?;
    copy_database(file, &path)?;
    let name = file.display();
    match Store::open_file(&path).and_then(|store| store.read(backup::verify).map(|_| store)) {
        Ok(store) => Ok(Scratch { store, path }),
        Err(error) if backup::is_damage(&error) => {
            bail!("{name} is damaged or is not a palmclock backup; nothing was changed")
        }
        Err(error) if matches!(error.downcast_ref(), Some(Fault::Newer(..))) => {
            bail!("{name} was written by a newer version of palmclock; upgrade first. Nothing was changed")
        }
        Err(error) => Err(error),
    }
}

fn copy_database(from: &Path, to: &Path) -> Result<()> {
    for (from, to) in [(from.to_owned(), to.to_owned()), (store::log_of(from), store::log_of(to))] {
        if from.exists() {
            let mut source = File::open(&from).with_context(|| format!("cannot read {}", from.display()))?;
            crate::files::replace_file(&to, |file| Ok(io::copy(&mut source, file)?))?;
        }
    }
    Ok(())
}

struct Job<'a> {
    home: &'a Home,
    settings: Settings,
    recovery: Option<&'a RecoveryKey>,
    backup: Scratch,
    /// What the backup held before anything was taken out.
    whole: Contents,
    shelf: &'a Shelf,
}

impl Job<'_> {
    fn merge_into_store(&self, desk: &Desk) -> Result<Restored> {
        // Asked for now, so that nobody types while the kiosk waits for the write lock.
        let _unlocked = super::unlock(self.home);
        // Erasing is slow among years of punches, so all that is known by now is done before the kiosk has to wait.
        let retired = desk.store().read(|db| mirror::with_ledger_of(self.home, db))?;
        self.backup.store.write(|backup| purge::apply(backup, &retired))?;
        let undo = self.shelf.draft()?;
        let undoable = desk.has_people()? && backup::copy(desk.store(), &undo).map(|_| true)?;
        let (restored, twins) = desk.store().write(|db| {
            let twins = self.backup.store.read(|backup| rollback::twins(db, backup))?;
            let restored = self.merge(db, None)?;
            desk.log("restore", None, "")?;
            if undoable {
                backup::publish(undo, &self.shelf.before_restore())?;
            }
            Ok((restored, twins))
        })?;
        if !twins.is_empty() {
            self.shelf.each(|backup| backup.write(|db| rollback::unite(db, &twins)))?;
        }
        if restored.people_removed > 0 {
            purge::scrub(desk.store(), false)?;
        }
        Ok(restored)
    }

    fn replace_damaged_store(&self) -> Result<Restored> {
        let (database, damaged) = (self.home.database(), self.shelf.damaged());
        // An empty store beside a kept one is what a restore leaves that was killed at its last step.
        if fs::metadata(&database).is_ok_and(|file| file.len() > 0) || !damaged.exists() {
            self.shelf.remove_damaged()?;
            copy_database(&database, &damaged)?;
        }
        let (Scratch { store, path }, mut restored) = match self.rebuild(&damaged, salvage::EVERYTHING) {
            // A row can be garbled and still be read. Only trouble with the disk is no reason to try with less.
            Err(error) if !error.is::<Fault>() && !error.is::<io::Error>() => {
                let (rebuilt, mut restored) = self.rebuild(&damaged, salvage::ESSENTIALS)?;
                restored.warnings.push(format!("only punches were taken from the damaged store, because: {error:#}"));
                (rebuilt, restored)
            }
            rebuilt => rebuilt?,
        };
        purge::scrub(&store, true)?;
        drop(store);
        // Emptied first, since without its WAL the old file could pass for a whole store with punches missing.
        if fs::exists(&database)? {
            File::create(&database)?.sync_all()?;
        }
        backup::publish(path, &database)?;
        restored.warnings.push(format!(
            "the store was damaged, so punches since the backup may be missing; {} could still be read. The damaged \
             file stays at {} until the next revocation, erasure or key rotation",
            restored.punches_kept,
            damaged.display()
        ));
        Ok(restored)
    }

    fn rebuild(&self, damaged: &Path, tables: salvage::Tables) -> Result<(Scratch, Restored)> {
        let (rebuilt, history) = (Scratch::new(self.shelf)?, Scratch::new(self.shelf)?);
        salvage::copy(damaged, tables.state, &rebuilt.store)?;
        salvage::copy(damaged, tables.history, &history.store)?;
        let restored = rebuilt.store.write(|db| self.merge(db, Some(&history.store)))?;
        Ok((rebuilt, restored))
    }

    fn merge(&self, db: &Connection, salvaged: Option<&Store>) -> Result<Restored> {
        self.backup.store.write(|backup| {
            let mut retired = mirror::with_ledger_of(self.home, db)?;
            retired.extend(ledger::after(backup, 0)?);
            purge::apply(db, &retired)?;
            purge::apply(backup, &retired)?;
            let cleared = backup::contents(backup)?;

            let longest_shift = self.settings.longest_shift();
            let twins = rollback::twins(db, backup)?;
            store::merge_history(db, backup, longest_shift)?;
            if let Some(salvaged) = salvaged {
                salvaged.read(|from| rollback::add_unnamed(db, from))?;
                salvaged.read(|from| store::merge_history(db, from, longest_shift))?;
            }
            rollback::unite(db, &twins)?;
            let warnings = rekey::align(self.home, db, backup, &retired, self.recovery)?;
            let people_removed = rollback::roster(db, backup)?;
            rollback::copy_templates(db, backup)?;
            templates::site::begin_epoch(db)?;

            let contents = backup::contents(db)?;
            Ok(Restored {
                contents,
                punches_kept: contents.punches.saturating_sub(cleared.punches),
                people_removed,
                people_left_out: self.whole.people - cleared.people,
                templates_left_out: self.whole.templates - cleared.templates,
                warnings,
            })
        })
    }
}
