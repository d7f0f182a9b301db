//! Runs the kiosk in a terminal. Keys, frames and jobs each have a thread, and this one only updates and draws.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, channel, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use jiff::Timestamp;
use signal_hook::consts;

use super::terminal::{self, Screen};
use crate::app::desk::Desk;
use crate::app::settings::CameraSettings;
use crate::devices::camera::{self, Device, Feed, Simulation};
use crate::timing::{Stage, Timings};
use crate::ui::kiosk::{Ending, Event, Kiosk, Mode, Now, Task, Watcher};

/// The longest that a signal, the clock's next second or a job's progress goes unnoticed. A little over the time
/// between resting frames, so that those need no extra drawing.
const TICK: Duration = Duration::from_millis(300);
/// A frame older than this may show the person before.
const STALE: Duration = Duration::from_secs(1);
/// Events that may wait for the screen. Then their threads wait instead, so a stuck terminal piles nothing up.
const QUEUED_EVENTS: usize = 8;

#[cfg(unix)]
const STOP_SIGNALS: [i32; 4] = [consts::SIGTERM, consts::SIGINT, consts::SIGQUIT, consts::SIGHUP];
#[cfg(not(unix))]
const STOP_SIGNALS: [i32; 2] = [consts::SIGTERM, consts::SIGINT];

/// Why the kiosk is no longer running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Asked(Ending),
    Signal,
    TerminalClosed,
}

/// The terminal, with its keys and signals. It can outlive a kiosk, as the thread that waits for a key always does.
pub struct Console {
    events: Receiver<Event>,
    sender: SyncSender<Event>,
    signalled: Arc<AtomicBool>,
    screen: Screen,
}

/// What the watcher's thread needs to know of the kiosk.
type Orders = (Task, CameraSettings);

impl Console {
    pub fn open() -> Result<Console> {
        let signalled = Arc::new(AtomicBool::new(false));
        for signal in STOP_SIGNALS {
            signal_hook::flag::register(signal, signalled.clone())?;
        }
        let screen = Screen::open()?;
        let (sender, events) = sync_channel(QUEUED_EVENTS);
        let keys = sender.clone();
        thread::spawn(move || {
            while terminal::read_key().is_ok_and(|key| keys.send(key.map_or(Event::Tick, Event::Key)).is_ok()) {}
        });
        Ok(Console { events, sender, signalled, screen })
    }

    /// Runs a kiosk until it stops. Frames come from `simulation` if there is one, and otherwise from the camera that
    /// the settings name. `observe` sees each new state.
    pub fn run(
        &mut self,
        desk: Desk,
        simulation: Option<Simulation>,
        mut observe: impl FnMut(&Kiosk, Duration),
    ) -> Result<Stop> {
        let (start, mode) = (Instant::now(), if simulation.is_some() { Mode::Demo } else { Mode::Live });
        let now = || Now { clock: Timestamp::now(), uptime: start.elapsed() };
        let orders_of = |kiosk: &Kiosk| (kiosk.task(), kiosk.desk().settings().camera.clone());
        let (watchers_desk, events) = (Desk::open(desk.home(), desk.actor())?, self.sender.clone());
        let mut kiosk = Kiosk::new(desk, mode, now())?;
        let mut orders = orders_of(&kiosk);
        let ((order, received), first) = (channel(), orders.clone());
        // Never joined: a camera's driver can hang.
        let watcher =
            thread::spawn(move || watch(Watcher::new(watchers_desk), simulation, first, &received, &events, start));
        let mut run = || loop {
            observe(&kiosk, start.elapsed());
            if self.screen.draw(&kiosk).is_err() {
                return Ok(Stop::TerminalClosed);
            }
            let event = self.events.recv_timeout(TICK).unwrap_or(Event::Tick);
            for event in [event].into_iter().chain(self.events.try_iter().take(QUEUED_EVENTS)) {
                kiosk.handle(event, now());
            }
            if self.signalled.load(Ordering::Relaxed) {
                return Ok(Stop::Signal);
            }
            if let Some(ending) = kiosk.ending() {
                return Ok(Stop::Asked(ending));
            }
            // Better to end, and be started again by the service, than to show a picture that never changes.
            ensure!(!watcher.is_finished(), "the kiosk can no longer read frames; start it again");
            self.start_jobs(&mut kiosk);
            if orders != orders_of(&kiosk) {
                orders = orders_of(&kiosk);
                order.send(orders.clone())?;
            }
        };
        let stop = run();
        // Other threads still have the store open, so closing it would leave the last punches in the WAL alone.
        stop.and_then(|stop| kiosk.desk().settle().map(|()| stop))
    }

    fn start_jobs(&self, kiosk: &mut Kiosk) {
        while let Some(job) = kiosk.next_job() {
            let (home, actor, events) = (kiosk.desk().home().clone(), kiosk.desk().actor(), self.sender.clone());
            thread::spawn(move || events.send(job.run(&home, actor, Timestamp::now())).is_ok());
        }
    }
}

/// Looks at the newest frame as often as the watcher wants one, until the kiosk has gone.
fn watch(
    mut watcher: Watcher,
    mut simulation: Option<Simulation>,
    (mut task, mut settings): Orders,
    orders: &Receiver<Orders>,
    events: &SyncSender<Event>,
    start: Instant,
) -> Option<()> {
    let mut device = None;
    let mut due = Instant::now();
    loop {
        match orders.recv_timeout(due.saturating_duration_since(Instant::now())) {
            Ok((new_task, new_settings)) => {
                if new_settings != settings {
                    device = None;
                    watcher.interrupt();
                }
                (task, settings) = (new_task, new_settings);
                continue;
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return None,
        }
        let asked = Instant::now();
        let frame = match &mut simulation {
            Some(simulation) => simulation.next(TICK),
            None => match device.get_or_insert_with(|| {
                camera::Mode::from_setting(&settings.mode).map(|mode| Device::open(&settings.name, mode))
            }) {
                Ok(device) => device.next(TICK),
                Err(fault) => Err(fault.clone()),
            },
        };
        match frame {
            Ok(Some(frame)) if asked.saturating_duration_since(frame.taken) < STALE => {
                let at = frame.taken.saturating_duration_since(start);
                let mut timings = Timings::default();
                timings.add(Stage::Load, asked.max(frame.taken).elapsed());
                let report = watcher.look(Some(&frame.picture), timings, task.clone(), at);
                events.send(Event::Seen(Box::new(report))).ok()?;
                due = asked + watcher.interval(at);
            }
            Ok(_) => {}
            Err(fault) => {
                watcher.interrupt();
                events.send(Event::Camera(fault)).ok()?;
                due = asked + TICK;
            }
        }
    }
}
