//! Work too slow for the screen's thread: files, backups, downloads, a fingerprint reader.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use anyhow::{Result, anyhow};
use jiff::Timestamp;

use super::page::Step;
use super::{Event, Office};
use crate::app::desk::{Actor, Desk};
use crate::app::home::Home;

pub trait Work: FnOnce(&Office, &Progress) -> Result<Step> + Send + 'static {}

impl<F: FnOnce(&Office, &Progress) -> Result<Step> + Send + 'static> Work for F {}

pub struct Job {
    pub(super) busy: Busy,
    work: Box<dyn Work>,
}

/// What the screen shows of a job. It is also the job's identity.
#[derive(Clone)]
pub struct Busy {
    pub title: &'static str,
    pub progress: Progress,
}

#[derive(Clone, Default)]
pub struct Progress(Arc<AtomicU8>);

pub struct Finished {
    pub(super) busy: Busy,
    pub(super) step: Result<Step>,
}

impl Job {
    pub(super) fn new(title: &'static str, work: impl Work) -> Job {
        Job { busy: Busy { title, progress: Progress::default() }, work: Box::new(work) }
    }

    /// Does the work on a connection of its own, so any thread may call it.
    pub fn run(self, home: &Home, actor: Actor, now: Timestamp) -> Event {
        let Job { busy, work } = self;
        let step = surviving(|| work(&Office { desk: Desk::open(home, actor)?, now }, &busy.progress));
        Event::Finished(Box::new(Finished { busy, step }))
    }
}

/// Turns a panic into an error for the screen: nobody is there to start an unattended kiosk again.
pub(super) fn surviving<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(anyhow!("a fault in palmclock: {}", cause.unwrap_or("no cause given")))
    })
}

impl Busy {
    pub(super) fn is(&self, other: &Busy) -> bool {
        Arc::ptr_eq(&self.progress.0, &other.progress.0)
    }
}

impl Progress {
    pub(super) fn set(&self, done: u64, total: u64) {
        self.0.store((done.min(total) * 100 / total.max(1)) as u8, Ordering::Relaxed);
    }

    pub fn percent(&self) -> u8 {
        self.0.load(Ordering::Relaxed)
    }
}
