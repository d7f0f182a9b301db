//! The kiosk's watch over a store that someone may delete, replace or overwrite while it runs.

use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;
use uuid::Uuid;

use super::file::remove_database;
use super::journal::Journal;
use super::link::{Link, State};
use super::{Db, Store, people};
use crate::files::{self, Identity};

/// How many punches the journal of recent ones keeps: over two days' at a site of 10,000.
pub const RECENT_ENTRIES: usize = 50_000;

#[derive(Default)]
pub struct Guard {
    /// The file that lost the store's name. It can still be read.
    displaced: Option<Link>,
    /// The door and its count of facts after this process last wrote.
    written: Option<(Uuid, i64)>,
    /// The file's time and size when it was last looked at.
    seen: Option<(SystemTime, u64)>,
    /// Something was written since the WAL was last emptied.
    is_dirty: bool,
}

/// What befell the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Upset {
    /// It was deleted or replaced. All that it held has been written to the rescue file.
    Displaced,
    /// An earlier copy was written over it. So many of the kiosk's punches were missing, and are back.
    Overwritten(usize),
}

impl Store {
    /// Looks whether the file is still the one that this process wrote to, which is quick if nothing has changed it.
    /// From the first call on, punches are also kept in the journal of recent ones.
    pub fn watch(&self, rescue: &Path) -> Result<Option<Upset>> {
        let path = &self.place.database;
        self.guard.borrow_mut().get_or_insert_default();
        let state = self.link.borrow().state;
        if matches!(state, State::Open(identity, _) if Identity::of(path)? != Some(identity)) {
            self.link.borrow().give_up_log();
            // The new file may be anything. If it cannot be opened, a restore from the old one mends it.
            let new = Link::to_read(&self.place, &self.writer);
            let new = new.or_else(|_| {
                Link::to_read(&self.place.of_backup(rescue.with_extension("none").as_ref()), &self.writer)
            })?;
            let old = self.link.replace(new);
            self.retire(old, &self.link.borrow());
        }
        if let Some(displaced) = self.guarding(|guard| guard.displaced.take()) {
            let copy = || {
                let draft = files::draft_beside(rescue)?.into_temp_path();
                displaced.db.copy_to(&draft)?;
                remove_database(rescue)?;
                super::backup::publish(draft, rescue)
            };
            let copied = copy();
            // Kept for another try, unless it is past reading.
            let is_lost =
                copied.as_ref().is_err_and(|error| error.is::<rusqlite::Error>() && displaced.db.door().is_err());
            self.guarding(|guard| {
                guard.written = None;
                guard.displaced = (copied.is_err() && !is_lost).then_some(displaced);
            });
            return copied.map(|()| Some(Upset::Displaced));
        }
        self.notice_overwriting()
    }

    /// Copying onto the file keeps its identity, and SQLite would go on with pages that it remembers.
    fn notice_overwriting(&self) -> Result<Option<Upset>> {
        let look = || self.place.database.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok();
        let (seen, written) = self.guarding(|guard| (guard.seen, guard.written));
        let mut upset = None;
        if look() != seen && matches!(self.link.borrow().state, State::Open(..)) {
            self.link.borrow().db.sql.execute_batch("PRAGMA shrink_memory; PRAGMA writable_schema = RESET")?;
            let door = self.read(Db::door)?;
            if written.is_some_and(|(id, seq)| door.id != id || door.seq < seq) {
                upset = Some(Upset::Overwritten(self.write(|db| {
                    db.change_door(|door, _| {
                        // The counts that the lost facts had must not be given out again.
                        (door.id, door.seq, door.epoch) = (Uuid::new_v4(), 0, rand::random());
                        Ok(())
                    })?;
                    replay_recent(db, &Journal::recent(&self.place))
                })?));
            }
        }
        // With the WAL empty, the file alone is the store, and no page of it is laid over another file.
        if self.guarding(|guard| std::mem::take(&mut guard.is_dirty)) && self.log_is_short() {
            let _ = self.link.borrow().db.sql.execute_batch("PRAGMA wal_checkpoint(PASSIVE)");
        }
        self.guarding(|guard| guard.seen = look());
        Ok(upset)
    }

    /// A long one is another program's work, and moving it would hold up the door.
    pub(super) fn log_is_short(&self) -> bool {
        const LONGEST_BYTES: u64 = 32 << 20;
        super::log_of(&self.place.database).metadata().is_ok_and(|log| log.len() < LONGEST_BYTES)
    }

    /// Moves the WAL into the file, so that the one file is whole. For a program that is about to end.
    pub fn settle(&self) -> Result<()> {
        self.take_in_waiting();
        let link = self.link.borrow();
        if link.is_current()? {
            link.db.empty_log()?;
        }
        Ok(())
    }

    pub(super) fn note_written(&self, link: &Link) {
        if let Some(guard) = self.guard.borrow_mut().as_mut() {
            (guard.written, guard.is_dirty) = (link.db.door().ok().map(|door| (door.id, door.seq)), true);
        }
    }

    /// Lets go of a link, unless its file was displaced by one that no rebuild made of it.
    pub(super) fn retire(&self, old: Link, new: &Link) {
        let State::Open(identity, _) = old.state else { return };
        // A rebuild carries the door's count on, unless it could not read it.
        let was_rebuilt = new.db.door().is_ok_and(|door| match old.db.door() {
            Ok(before) if before.id == door.id => door.seq >= before.seq,
            _ => door.succeeds == Some(identity),
        });
        match self.guard.borrow_mut().as_mut() {
            Some(guard) if !was_rebuilt => guard.displaced = Some(old),
            guard => {
                guard.into_iter().for_each(|guard| guard.written = None);
                // The last to close a large file waits while the system frees it.
                std::thread::spawn(move || drop(old));
            }
        }
    }

    fn guarding<T>(&self, work: impl FnOnce(&mut Guard) -> T) -> T {
        work(self.guard.borrow_mut().get_or_insert_default())
    }
}

/// Records the recent punches that `db` lacks, unless it knows none of their people and so is another site's.
pub fn replay_recent(db: &Db, recent: &Journal) -> Result<usize> {
    let entries = recent.entries(db.key().as_ref())?;
    let known = people::all(db)?.into_iter().map(|person| person.uid).collect::<std::collections::HashSet<_>>();
    let mut subjects = entries.iter().flat_map(|entry| &entry.facts).filter_map(|fact| fact.subject.as_ref());
    if subjects.any(|subject| known.contains(&subject.uid)) { db.replay(&entries) } else { Ok(0) }
}
