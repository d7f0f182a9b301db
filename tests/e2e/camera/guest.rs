//! The real camera path, through nokhwa and V4L2. `.ci/guest` runs these in a virtual machine, one at a time.
//!
//! `vivid` is a test-pattern webcam with faults on demand, and `v4l2loopback` plays drawn hands as an MJPEG camera.

use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::mpsc;
use std::thread::{JoinHandle, sleep};
use std::time::{Duration, Instant};

use palmclock::devices::camera::{Device, Feed};
use palmclock::synthetic::hand::{self, DrawnHand, Pose};

use super::*;
use crate::kiosk::terminal::{F10, Terminal, eventually};
use crate::kiosk::{ADA, BEN, office_with, shifts};
use crate::support::{BINARY, Output, Site};

const VIVID: &str = "vivid-000-vid-cap";
const LOOPBACK: &str = "Drawn hands";
/// How soon the screen must name a fault.
const PROMPTLY: Duration = Duration::from_secs(2);
const READY: &str = "Hold your open hand";

#[track_caller]
fn sh(line: &str) {
    // These tests load drivers and write to devices, which must never happen on someone's own machine.
    assert!(std::env::var_os("PALMCLOCK_TEST_GUEST").is_some(), "run this test through .ci/guest");
    Output::of(Command::new("sh").args(["-ec", line])).exits(0);
}

/// A loaded driver, unloaded once everything has let go of it.
struct Driver(&'static str);

impl Driver {
    /// The webcam is `/dev/video<number>`, after its metadata node. It shows colour bars.
    fn vivid(number: u32) -> Driver {
        sh(&format!(
            "modprobe vivid node_types=0x20001 num_inputs=1 input_types=0 meta_cap_nr=0 vid_cap_nr={number}
             v4l2-ctl -d {number} -c osd_text_mode=2"
        ));
        Driver("vivid")
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        let unloads = || Command::new("rmmod").arg(self.0).output().unwrap().status.success();
        eventually(unloads, || format!("{} is still in use", self.0));
    }
}

/// Plays JPEGs into the loopback camera at 15 a second. The last of each list stays in view.
struct Player {
    lists: Option<mpsc::Sender<Vec<Vec<u8>>>>,
    thread: Option<JoinHandle<()>>,
    _driver: Driver,
}

impl Player {
    fn start() -> Player {
        sh(&format!(
            "modprobe videodev; insmod /v4l2loopback.ko video_nr=5 card_label='{LOOPBACK}'
             v4l2-ctl -d 5 -c keep_format=1
             v4l2-ctl -d 5 --set-fmt-video-out width=640,height=480,pixelformat=MJPG"
        ));
        let (lists, coming) = mpsc::channel::<Vec<Vec<u8>>>();
        let mut device = File::options().write(true).open("/dev/video5").unwrap();
        let thread = std::thread::spawn(move || {
            let mut frames = Vec::new();
            loop {
                match coming.recv_timeout(Duration::from_millis(66)) {
                    Ok(list) => frames = list,
                    Err(mpsc::RecvTimeoutError::Timeout) if frames.len() > 1 => drop(frames.remove(0)),
                    Err(mpsc::RecvTimeoutError::Timeout) => {}
                    Err(mpsc::RecvTimeoutError::Disconnected) => return,
                }
                frames.first().into_iter().for_each(|frame| device.write_all(frame).unwrap());
            }
        });
        let player = Player { lists: Some(lists), thread: Some(thread), _driver: Driver("v4l2loopback") };
        player.play([nobody()]);
        player
    }

    /// No frames at all stall the camera.
    fn play(&self, frames: impl IntoIterator<Item = Vec<u8>>) {
        self.lists.as_ref().unwrap().send(frames.into_iter().collect()).unwrap();
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        self.lists = None;
        let _ = self.thread.take().unwrap().join();
    }
}

fn jpeg(picture: Picture) -> Vec<u8> {
    encoded(picture, ImageFormat::Jpeg)
}

fn nobody() -> Vec<u8> {
    jpeg(hand::empty_scene(&Pose::default()))
}

/// Causes a fault, and requires the screen to name it promptly and to offer the PIN.
#[track_caller]
fn names(kiosk: &mut Terminal, words: &str, cause: impl FnOnce()) {
    cause();
    let start = Instant::now();
    kiosk.shows(words).shows("Press F2");
    assert!(start.elapsed() < PROMPTLY, "{words:?} took {:?}", start.elapsed());
}

#[test]
#[ignore = "needs the guest"]
fn a_person_enrols_and_checks_in_through_a_camera() {
    let player = Player::start();
    let (site, hand) = (office_with(""), DrawnHand::new(BEN));
    let mut kiosk = Terminal::open(&site, &[], &[]);
    kiosk.shows(READY).press(F10).press("4321\r").shows("Operator menu").press("enrol a hand\rbaco\r");
    kiosk.shows("This is your choice").press("y\r");
    let mut poses = (1..30).map(|pose| jpeg(hand.picture(pose)));
    while !kiosk.screen().contents().contains("take your hand away") {
        player.play([poses.next().unwrap_or_else(|| panic!("{}", kiosk.screen().contents()))]);
        sleep(Duration::from_secs(1));
    }
    let visit: Vec<_> = hand.spreading(0, 20).map(jpeg).collect();
    let come_again = || {
        player.play([nobody()]);
        sleep(Duration::from_secs(3));
        player.play(visit.clone());
    };
    come_again();
    kiosk.shows("recognised in the test").press("\r").press("\x1bOQ").shows("PIN").press("\x1b");
    assert!(shifts(&site).is_empty());
    come_again();
    kiosk.shows("Checked in").shows("Bačo");
    assert_eq!(shifts(&site)[0]["person"], "8");
}

#[test]
#[ignore = "needs the guest"]
fn damaged_frames_are_named_and_a_stale_one_checks_nobody_in() {
    let player = Player::start();
    let (site, ada) = (office_with("liveness = false"), jpeg(DrawnHand::new(ADA).picture(0)));
    // The loopback keeps its last frame for whoever opens it next.
    player.play([ada.clone()]);
    sleep(Duration::from_secs(1));
    player.play([]);
    let mut kiosk = Terminal::open(&site, &[], &[]);
    kiosk.shows("stopped sending");
    player.play([nobody()]);
    kiosk.shows(READY);
    let half = [&ada[..ada.len() * 9 / 10], b"\xff\xd9"].concat();
    names(&mut kiosk, "damaged pictures", || player.play([half]));
    assert!(shifts(&site).is_empty());
    player.play([ada]);
    kiosk.shows("Checked in");
}

#[test]
#[ignore = "needs the guest"]
fn each_fault_is_named_promptly_and_the_kiosk_recovers_by_itself() {
    let driver = Driver::vivid(1);
    let site = office_with(&format!("[camera]\nname = \"{VIVID}\"\nmode = \"640x360 YUYV 15\""));
    let other_program = Device::open(VIVID, None);
    sleep(Duration::from_secs(1));
    site.run(["doctor"]).says("in use by another program");
    let mut kiosk = Terminal::open(&site, &[], &[]);
    names(kiosk.shows("Front desk"), "in use", || {});
    drop(other_program);
    kiosk.shows(READY);

    names(&mut kiosk, "stopped sending", || sh("v4l2-ctl -d 1 -c percentage_of_dropped_buffers=100"));
    sh("v4l2-ctl -d 1 -c percentage_of_dropped_buffers=0");
    kiosk.shows(READY);

    names(&mut kiosk, "Camera failed", || sh("v4l2-ctl -d 1 -c inject_fatal_streaming_error=1"));
    kiosk.shows(READY);

    // vivid plugs itself back in when its last file is closed.
    let held = File::open("/dev/video1").unwrap();
    names(&mut kiosk, "unplugged", || sh("v4l2-ctl -d 1 -c disconnect=1"));
    sleep(PROMPTLY);
    kiosk.shows("unplugged");
    sh("rm /dev/video1");
    drop((held, driver));
    // It comes back under another number, behind another camera.
    let other_camera = Player::start();
    other_camera.play([]);
    let driver = Driver::vivid(7);
    kiosk.shows(READY);
    drop((kiosk, driver));
}

#[test]
#[ignore = "needs the guest"]
fn the_listing_leaves_out_metadata_nodes_and_doctor_sees_the_picture() {
    let _driver = Driver::vivid(1);
    let site = Site::new();
    let cameras = site.json(["cameras"]);
    assert_eq!((cameras.len(), &cameras[0]["name"]), (1, &VIVID.into()), "{cameras:?}");
    site.run(["doctor"]).exits(0).says("frames a second").says("the scene is lit");
    let mut unprivileged = Command::new(BINARY);
    Output::of(unprivileged.uid(65_534).args(["--home", "/tmp/none", "doctor"])).exits(1).says("group \"video\"");
    sh("v4l2-ctl -d 1 -v pixelformat=UYVY");
    site.run(["doctor"]).exits(1).says("left in an unusable mode").says("v4l2-ctl -v pixelformat=YUYV -p 30");
    sh("v4l2-ctl -d 1 -v pixelformat=YUYV -p 30");
    let site = Site::with_settings("[camera]\nname = \"/dev/video1\"\nmode = \"333x222 YUYV 30\"");
    site.run(["doctor"]).exits(1).says("refuses the mode 333x222");
}

#[test]
#[ignore = "needs the guest"]
fn every_uncompressed_format_gives_the_colour_bars_with_or_without_padded_rows() {
    let _driver = Driver::vivid(1);
    let gives_bars = |mode: &str| {
        let mut device = Device::open("", Some(mode.parse().unwrap()));
        let frame = std::iter::repeat_with(|| device.next(PROMPTLY).unwrap()).flatten().next().unwrap();
        let (width, height) = frame.picture.dimensions();
        // Yellow, cyan, green, magenta, red and blue, at three quarters of full level.
        for (bar, lit) in (1..).zip([[1, 1, 0], [0, 1, 1], [0, 1, 0], [1, 0, 1], [1, 0, 0], [0, 0, 1]]) {
            let seen = frame.picture[((2 * bar + 1) * width / 16, height - 1)].0;
            assert!(
                seen.iter().zip(lit).all(|(seen, lit)| seen.abs_diff(191 * lit) < 12),
                "{mode}, bar {bar}: {seen:?}"
            );
        }
        drop(device);
        sleep(Duration::from_secs(1));
    };
    for format in ["YUYV", "NV12", "RAWRGB", "RAWBGR"] {
        gives_bars(&format!("640x360 {format} 15"));
    }
    // Asking for any other size would undo the padding.
    sh("v4l2-ctl -d 1 -v width=320,height=180,pixelformat=YUYV,bytesperline=704");
    gives_bars("320x180 YUYV 15");
    sh("v4l2-ctl -d 1 -V | grep -q 'Bytes per Line *: 704'");
}
