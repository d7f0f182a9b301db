//! Fingerprints, from drawn prints and from records that the tests write.

mod codes;
mod commands;
mod eval;
mod eval_hands;
mod formats;

use std::f32::consts::{PI, TAU};

use palmclock::biometrics::finger::Print;
use palmclock::synthetic::finger::{DrawnFinger, SIZE_PX};

use crate::support::Site;

fn print(finger: u64, impression: u64) -> Print {
    DrawnFinger::new(finger).print(impression)
}

/// Saves a picture as `<finger>_<impression>.bmp`.
fn picture(site: &Site, finger: u64, impression: u64) -> String {
    let name = format!("{finger}_{impression}.bmp");
    DrawnFinger::new(finger).picture(impression).save(site.path(&name)).unwrap();
    name
}

/// Saves the true minutiae as `<finger>_<impression>.xyt`.
fn list(site: &Site, finger: u64, impression: u64) -> String {
    let name = format!("{finger}_{impression}.xyt");
    site.write(&name, xyt(&print(finger, impression)));
    name
}

fn xyt(print: &Print) -> String {
    let lines = print.minutiae().iter().map(|minutia| {
        let degrees = (minutia.angle + PI).to_degrees().round().rem_euclid(360.0);
        format!("{:.0} {:.0} {degrees} 80\n", minutia.at.x, SIZE_PX.1 as f32 - minutia.at.y)
    });
    lines.collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Iso,
    Ansi,
    /// With the six-byte length.
    LongAnsi,
}

/// A record with one view for each print, at this many pixels a centimetre.
fn record(form: Form, resolution: u16, views: &[Print]) -> Vec<u8> {
    let (scale, steps) = (f32::from(resolution) / 197.0, if form == Form::Iso { 256.0 } else { 180.0 });
    let mut body: Vec<u8> = [0, 2000, 2000, resolution, resolution].into_iter().flat_map(u16::to_be_bytes).collect();
    body.extend([views.len() as u8, 0]);
    for view in views {
        body.extend([2, 0, 90, view.minutiae().len() as u8]);
        for minutia in view.minutiae() {
            let at = (minutia.at * scale).round();
            body.extend([at.x as u16 | 0x4000, at.y as u16].into_iter().flat_map(u16::to_be_bytes));
            body.extend([(minutia.angle / TAU * steps).round().rem_euclid(steps) as u8, 60]);
        }
        body.extend([0, 5, 0, 1, 0, 5, 7]);
    }
    let length = |header: usize| ((header + body.len()) as u32).to_be_bytes();
    let header = match form {
        Form::Iso => length(12).to_vec(),
        Form::Ansi => [&length(14)[2..], &[0; 4]].concat(),
        Form::LongAnsi => [&[0; 2], &length(18)[..], &[0; 4]].concat(),
    };
    [b"FMR\0 20\0", &header[..], &body].concat()
}
