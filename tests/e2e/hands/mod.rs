//! Enrolling and identifying hands.

mod accuracy;
mod enrolment;
mod first_format;
mod identification;
mod vectors;

use palmclock::synthetic::hand::{self, DrawnHand};
use serde_json::Value;

use crate::support::{Output, Site};

/// Draws a hand in these poses, and returns the files' names.
fn pictures(site: &Site, seed: u64, poses: std::ops::Range<u64>) -> Vec<String> {
    let draw = |pose| {
        let name = format!("{seed}-{pose}.bmp");
        hand::save(&DrawnHand::new(seed).picture(pose), &site.path(&name)).unwrap();
        name
    };
    poses.map(draw).collect()
}

fn enroll(site: &Site, id: &str, pictures: &[String]) -> Output {
    Output::of(site.command().args(["enroll", id, "--name", "Drawn", "--consent"]).args(pictures))
}

fn identify(site: &Site, pictures: &[String]) -> Output {
    Output::of(site.command().args(["identify", "--json"]).args(pictures))
}

/// One field of every row.
fn column(rows: &[Value], field: &str) -> Value {
    rows.iter().map(|row| row[field].clone()).collect()
}
