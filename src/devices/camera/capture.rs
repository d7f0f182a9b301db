//! The thread that owns a camera: it opens it, reads without pause, and opens it again after any fault.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use nokhwa::Camera;

use super::device::{Mailbox, STALL};
use super::listing::{self, Node};
use super::{Fault, Mode};

// The numbers here were set by hand, and tried only on virtual cameras.

const RETRY_PAUSE: Duration = Duration::from_millis(500);
const MODES_TRIED: usize = 8;
/// The first frames after a start are often cut short.
const FRAMES_TO_FIRST_PICTURE: usize = 15;
/// The driver's queue, whose frames are old after a pause such as a suspend.
const QUEUED_FRAMES: usize = 4;

/// Runs until the mailbox is closed. `name` and `mode` are the settings.
pub(super) fn run(name: &str, mode: Option<Mode>, mailbox: &Mailbox) {
    let mut has_worked = false;
    while mailbox.is_open() {
        // nokhwa and v4l panic on errors that they do not expect.
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let (camera, mode) = connect(name, mode)?;
            has_worked = true;
            read(camera, mode, mailbox)
        }));
        match outcome {
            Ok(Ok(())) => return,
            Ok(Err(Fault::NoCamera | Fault::Missing(_))) if has_worked => mailbox.report(Fault::Unplugged),
            Ok(Err(fault)) => mailbox.report(fault),
            Err(_) => mailbox.report(Fault::Failed("the camera library panicked".to_owned())),
        }
        std::thread::sleep(RETRY_PAUSE);
    }
}

/// The first camera of that name that gives a picture, or else the first one's fault.
fn connect(name: &str, mode: Option<Mode>) -> Result<(Camera, Mode), Fault> {
    let mut first = None;
    for node in listing::nodes()?.iter().filter(|node| node.answers_to(name)) {
        match negotiate(node, mode) {
            Ok(working) => return Ok(working),
            Err(Fault::NoCamera) => {}
            Err(fault) => first = first.or(Some(fault)),
        }
    }
    Err(first.unwrap_or(if name.is_empty() { Fault::NoCamera } else { Fault::Missing(name.to_owned()) }))
}

/// A listed mode is only a candidate: it counts once one of its frames has decoded.
fn negotiate(node: &Node, wanted: Option<Mode>) -> Result<(Camera, Mode), Fault> {
    let listed = node.modes();
    // The setting is also the way round a list that cannot be read.
    let candidates = match (wanted, listed) {
        (Some(mode), Ok(_) | Err(Fault::Failed(_))) => vec![mode],
        (_, listed) => listed?,
    };
    let mut first = None;
    for mode in candidates.into_iter().take(MODES_TRIED) {
        match node.stream(mode).and_then(|camera| prove(camera, mode)) {
            Ok(camera) => return Ok((camera, mode)),
            Err(Fault::Failed(_)) if wanted.is_some() => return Err(Fault::Refuses(mode)),
            Err(fault @ (Fault::Failed(_) | Fault::Damaged)) => first = first.or(Some(fault)),
            Err(fault) => return Err(fault),
        }
    }
    Err(first.unwrap_or(Fault::NoCamera))
}

fn prove(mut camera: Camera, mode: Mode) -> Result<Camera, Fault> {
    for _ in 0..FRAMES_TO_FIRST_PICTURE {
        if mode.decode(&camera.frame_raw()?).is_some() {
            return Ok(camera);
        }
    }
    Err(Fault::Damaged)
}

fn read(mut camera: Camera, mode: Mode, mailbox: &Mailbox) -> Result<(), Fault> {
    let (mut last, mut stale) = (Instant::now(), QUEUED_FRAMES);
    while mailbox.is_open() {
        let buffer = camera.frame_raw()?;
        // The driver's timestamps can be missing.
        let now = Instant::now();
        if now - std::mem::replace(&mut last, now) > STALL {
            stale = QUEUED_FRAMES;
        }
        match stale {
            0 => mailbox.post(&buffer, mode, now)?,
            _ => stale -= 1,
        }
    }
    Ok(())
}
