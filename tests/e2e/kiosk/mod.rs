//! The kiosk, driven by scripts and in a pseudo-terminal, with drawn hands.

mod check_in;
mod faults;
mod menu;
mod scripts;
#[cfg(unix)]
pub mod terminal;

use palmclock::app::desk::{Actor, Desk};
use palmclock::app::home::Home;
use palmclock::imaging::Picture;
use palmclock::synthetic::hand::{self, DrawnHand};
use serde_json::Value;

use crate::support::{Output, Site};

/// Seeds of drawn hands.
pub const ADA: u64 = 2;
pub const BEN: u64 = 4;
const STRANGER: u64 = 8;

const MONDAY: &str = "clock 2027-03-01T08:57:00Z";
const UNLOCK: &str = "key F10\ntype 4321\nkey Enter\nexpect \"Operator menu\"";

/// A site where a still picture checks in, with Ada enrolled as 007, Ben on the roster as 8, and every PIN set.
fn office() -> Site {
    office_with("liveness = false")
}

pub fn office_with(settings: &str) -> Site {
    let site = Site::with_settings(settings);
    enrol(&site, "007", "Ada Lovelace", ADA);
    let desk = desk(&site);
    desk.add_person(&"8".parse().unwrap(), "Bačo Július").unwrap();
    desk.set_operator_pin("4321").unwrap();
    desk.set_pin(&"007".parse().unwrap(), Some("1111")).unwrap();
    site
}

fn desk(site: &Site) -> Desk {
    Desk::open(&Home::at(&site.home()), Actor::Command).unwrap()
}

fn enrol(site: &Site, id: &str, name: &str, seed: u64) {
    let hand = DrawnHand::new(seed);
    let pictures = saved(site, &format!("enrol{seed}"), (1..4).map(|pose| hand.picture(pose)));
    site.run(["enroll", id, "--name", name, "--consent"].into_iter().chain(pictures.split(' '))).exits(0);
}

/// Saves pictures, and gives their names as `show` takes them.
fn saved(site: &Site, name: &str, pictures: impl IntoIterator<Item = Picture>) -> String {
    let save = |(index, picture)| {
        let file = format!("{name}-{index}.bmp");
        hand::save(&picture, &site.path(&file)).unwrap();
        file
    };
    pictures.into_iter().enumerate().map(save).collect::<Vec<_>>().join(" ")
}

/// A picture of the hand in a pose that was not enrolled.
fn still(site: &Site, seed: u64) -> String {
    saved(site, &format!("still{seed}"), [DrawnHand::new(seed).picture(0)])
}

fn script(site: &Site, text: &str) -> Output {
    site.write("test.script", text);
    site.run(["script", "test.script"])
}

#[track_caller]
fn play(site: &Site, text: &str) -> Output {
    script(site, text).exits(0)
}

/// The steps that search a list for `name` and open it.
fn open(name: &str) -> String {
    format!("type \"{name}\"\nkey Enter")
}

/// The steps that fill in a form, field by field, and send it.
fn fill<const N: usize>(values: [&str; N]) -> String {
    values.map(|value| format!("key Ctrl+U\ntype \"{value}\"\nkey Enter")).join("\n")
}

pub fn shifts(site: &Site) -> Vec<Value> {
    site.json(["report"])
}
