//! A real camera, as its reader sees it: the newest frame, or what is wrong.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use zeroize::Zeroizing;

use super::{Fault, Feed, Frame, Mode, capture};

// The numbers here were set by hand, and tried only on virtual cameras.

/// With no good frame for this long the camera is reported, which leaves the screen time to say so within two seconds.
/// No older frame is ever handed out.
pub(super) const STALL: Duration = Duration::from_millis(1200);
/// Webcams can take a few seconds over their first frame.
const START: Duration = Duration::from_secs(4);

pub struct Device {
    mailbox: Arc<Mailbox>,
    /// Swapped with the mailbox's, so that no frame allocates and decoding holds no lock.
    buffer: Zeroizing<Vec<u8>>,
    mode: Option<Mode>,
    /// When the present run of frames that do not decode began.
    damaged_since: Option<Instant>,
}

/// Holds one frame between the capture thread and the reader. A newer frame replaces it.
pub(super) struct Mailbox {
    slot: Mutex<Slot>,
    posted: Condvar,
}

struct Slot {
    buffer: Zeroizing<Vec<u8>>,
    /// The mode and time of `buffer`, until it is taken.
    unread: Option<(Mode, Instant)>,
    /// When silence becomes a stall.
    due: Instant,
    fault: Option<Fault>,
    /// The reader found nothing but damage, and asks for a fresh start.
    spoiled: bool,
    open: bool,
}

impl Device {
    /// Starts reading the camera called `name`, or the first that works if that is empty. Never waits for it.
    pub fn open(name: &str, mode: Option<Mode>) -> Device {
        let device = Device::unconnected();
        let (name, mailbox) = (name.trim().to_owned(), device.mailbox.clone());
        // Never joined: nokhwa waits for a stalled camera without a timeout.
        let thread = std::thread::Builder::new().name("camera".to_owned());
        if let Err(error) = thread.spawn(move || capture::run(&name, mode, &mailbox)) {
            device.mailbox.report(Fault::Failed(error.to_string()));
        }
        device
    }

    fn unconnected() -> Device {
        let due = Instant::now() + START;
        let slot = Slot { buffer: Zeroizing::default(), unread: None, due, fault: None, spoiled: false, open: true };
        let mailbox = Arc::new(Mailbox { slot: Mutex::new(slot), posted: Condvar::new() });
        Device { mailbox, buffer: Zeroizing::default(), mode: None, damaged_since: None }
    }

    /// The mode of the last frame taken.
    pub(crate) fn mode(&self) -> Option<Mode> {
        self.mode
    }

    /// Moves the newest frame into `buffer`, waiting for one until `deadline`.
    fn take(&mut self, deadline: Instant) -> Result<Option<(Mode, Instant)>, Fault> {
        let wait = deadline.saturating_duration_since(Instant::now());
        let waited = self.mailbox.posted.wait_timeout_while(self.mailbox.lock(), wait, |slot| slot.unread.is_none());
        let (mut slot, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if let Some(fault) = slot.fault.clone().or((Instant::now() > slot.due).then_some(Fault::Stalled)) {
            slot.unread = None;
            return Err(fault);
        }
        std::mem::swap(&mut slot.buffer, &mut self.buffer);
        Ok(slot.unread.take())
    }
}

impl Feed for Device {
    fn next(&mut self, timeout: Duration) -> Result<Option<Frame>, Fault> {
        let deadline = Instant::now() + timeout;
        while let Some((mode, taken)) = self.take(deadline)? {
            if let Some(picture) = mode.decode(&self.buffer) {
                (self.mode, self.damaged_since) = (Some(mode), None);
                return Ok(Some(Frame { picture: Arc::new(picture), taken }));
            }
            if self.damaged_since.get_or_insert(taken).elapsed() > STALL {
                self.damaged_since = None;
                self.mailbox.lock().spoiled = true;
                self.mailbox.report(Fault::Damaged);
                return Err(Fault::Damaged);
            }
            if Instant::now() >= deadline {
                break;
            }
        }
        Ok(None)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.mailbox.lock().open = false;
    }
}

impl Mailbox {
    fn lock(&self) -> MutexGuard<'_, Slot> {
        self.slot.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is_open(&self) -> bool {
        self.lock().open
    }

    /// Fails if the reader has asked for a fresh start.
    pub(super) fn post(&self, buffer: &[u8], mode: Mode, taken: Instant) -> Result<(), Fault> {
        let mut slot = self.lock();
        if std::mem::take(&mut slot.spoiled) {
            return Err(Fault::Damaged);
        }
        buffer.clone_into(&mut slot.buffer);
        (slot.unread, slot.due, slot.fault) = (Some((mode, taken)), taken + STALL, None);
        self.posted.notify_one();
        Ok(())
    }

    /// Stands until the next frame is posted.
    pub(super) fn report(&self, fault: Fault) {
        let mut slot = self.lock();
        (slot.unread, slot.fault) = (None, Some(fault));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn post(device: &Device, buffer: &[u8], age: Duration) -> Result<(), Fault> {
        device.mailbox.post(buffer, "1x1 RAWRGB 30".parse().unwrap(), Instant::now() - age)
    }

    fn level(device: &mut Device) -> Result<Option<u8>, Fault> {
        Ok(device.next(Duration::ZERO)?.map(|frame| frame.picture.as_raw()[0]))
    }

    /// Stamps a frame so far ahead that no pause of the test makes it stale.
    fn post_fresh(device: &Device, buffer: &[u8]) -> Result<(), Fault> {
        device.mailbox.post(buffer, "1x1 RAWRGB 30".parse().unwrap(), Instant::now() + 100 * STALL)
    }

    #[test]
    fn only_the_newest_frame_is_given_and_only_once() {
        let mut device = Device::unconnected();
        post_fresh(&device, &[1; 3]).unwrap();
        post_fresh(&device, &[2; 3]).unwrap();
        assert_eq!(level(&mut device), Ok(Some(2)));
        assert_eq!(level(&mut device), Ok(None));
    }

    #[test]
    fn a_frame_from_before_a_stall_or_a_fault_is_never_given() {
        let mut device = Device::unconnected();
        post(&device, &[1; 3], 2 * STALL).unwrap();
        assert_eq!(level(&mut device), Err(Fault::Stalled));
        post_fresh(&device, &[2; 3]).unwrap();
        device.mailbox.report(Fault::Unplugged);
        assert_eq!(level(&mut device), Err(Fault::Unplugged));
        post_fresh(&device, &[3; 3]).unwrap();
        assert_eq!(level(&mut device), Ok(Some(3)));
    }

    #[test]
    fn one_damaged_frame_is_skipped_and_a_run_of_them_restarts_the_camera() {
        let mut device = Device::unconnected();
        post_fresh(&device, &[1]).unwrap();
        assert_eq!(level(&mut device), Ok(None));
        device.damaged_since = Some(Instant::now() - 2 * STALL);
        post_fresh(&device, &[1]).unwrap();
        assert_eq!(level(&mut device), Err(Fault::Damaged));
        assert_eq!(post_fresh(&device, &[2; 3]), Err(Fault::Damaged));
        post_fresh(&device, &[3; 3]).unwrap();
        assert_eq!(level(&mut device), Ok(Some(3)));
    }
}
