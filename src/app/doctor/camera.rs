//! The camera, and the light that it sees.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Check, Outcome, check, fail, ok, warn};
use crate::app::home::Home;
use crate::app::model;
use crate::app::settings::Settings;
use crate::biometrics::detect::{Finder, Hint};
use crate::devices::camera::{Device, Fault, Feed, Frame, Mode, SLOWEST_RATE};
use crate::imaging::Picture;
use crate::timing::Timings;

/// Long enough to count frames, and for automatic exposure to settle.
const WATCH: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(100);

/// Opens the camera for a few seconds. A hand held in view meanwhile is judged too.
pub fn of_camera(home: &Home) -> Vec<Check> {
    let mut last = None;
    let camera = check("camera", camera(home, &mut last));
    let light = match last {
        Some(frame) => light(home, &frame.picture),
        None => warn("not checked", "Get the camera working first."),
    };
    vec![camera, check("light", light)]
}

fn camera(home: &Home, last: &mut Option<Frame>) -> Result<Outcome> {
    let Ok(Settings { camera: chosen, .. }) = Settings::load(&home.config_file()) else {
        return warn("not checked", "Put the settings right first.");
    };
    let seen = Mode::from_setting(&chosen.mode).and_then(|mode| watch(Device::open(&chosen.name, mode)));
    let (frame, mode, rate) = match seen {
        Ok(seen) => seen,
        Err(fault @ Fault::Busy) => {
            return warn(fault, "That is as it should be if the kiosk is running. If not, close that program.");
        }
        Err(fault) => return fail(&fault, fault.advice()),
    };
    *last = Some(frame);
    let finding = format!("{mode}, giving {rate:.0} frames a second");
    if rate.round() < f64::from(SLOWEST_RATE) {
        return warn(finding, "Cameras slow down in poor light: add some, or set camera.mode to a faster one.");
    }
    ok(finding)
}

/// The last frame, its mode, and how many came each second. A device that gives none reports a fault, so this ends.
fn watch(mut device: Device) -> Result<(Frame, Mode, f64), Fault> {
    let mut times: Vec<Instant> = Vec::new();
    loop {
        let Some(frame) = device.next(POLL)? else { continue };
        times.push(frame.taken);
        let span = frame.taken - times[0];
        if let Some(mode) = device.mode().filter(|_| span >= WATCH) {
            return Ok((frame, mode, (times.len() - 1) as f64 / span.as_secs_f64()));
        }
    }
}

fn light(home: &Home, picture: &Picture) -> Result<Outcome> {
    // An unusable model is another check's finding.
    let finder = Finder::new(model::load(home).unwrap_or_default());
    match finder.find(picture, &mut Timings::default()).hint {
        None => ok("the hand in view is well lit and sharp"),
        Some(Hint::NoHand) => ok("the scene is lit; hold up a hand while this runs to have that judged too"),
        Some(Hint::TooDark) => warn("too dark", "Uncover the lens, and put a lamp beside the camera, facing the hand."),
        Some(Hint::TooBright) => warn("too bright", "Turn the camera away from windows and lamps."),
        Some(Hint::Blurred) => warn("the hand is blurred", "Clean the lens, add light, or hold the hand further off."),
        Some(hint) => warn("the hand in view cannot be judged", format_args!("Run this again, and {}.", hint.words())),
    }
}
