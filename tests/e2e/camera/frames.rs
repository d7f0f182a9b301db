//! Camera buffers, and the feeds that stand in for a camera.

use std::time::Duration;

use palmclock::biometrics::detect::Finder;
use palmclock::devices::camera::{Fault, Feed, Files, Manner, Mode, Simulation};
use palmclock::synthetic::hand::{self, DrawnHand};
use palmclock::timing::Timings;

use super::*;
use crate::support::Site;

fn decode(mode: &str, buffer: &[u8]) -> Option<Picture> {
    mode.parse::<Mode>().unwrap().decode(buffer)
}

/// BT.601 in its limited range.
fn yuv(pixel: &Rgb<u8>) -> [u8; 3] {
    let [r, g, b] = pixel.0.map(f32::from);
    let luma = 0.299 * r + 0.587 * g + 0.114 * b;
    let chroma = |difference: f32| 128.0 + difference * 224.0 / 255.0;
    [16.0 + luma * 219.0 / 255.0, chroma((b - luma) / 1.772), chroma((r - luma) / 1.402)]
        .map(|level| level.round() as u8)
}

#[test]
fn uncompressed_frames_convert_however_they_are_padded() {
    let picture = gradient(64, 48);
    let luma = |x, y| yuv(&picture[(x, y)])[0];
    let chroma = |x: u32, y| yuv(&picture[(x & !1, y)])[1 + x as usize % 2];
    let rows = |count: u32, pixel: &dyn Fn(u32, u32) -> Vec<u8>| -> Vec<Vec<u8>> {
        (0..count).map(|y| (0..64).flat_map(|x| pixel(x, y)).collect()).collect()
    };
    let yuyv = rows(48, &|x, y| vec![luma(x, y), chroma(x, y)]);
    assert_eq!(decode("64x48 NV12 30", &yuyv.concat()), decode("64x48 YUYV 30", &yuyv.concat()));
    for (mode, rows) in [
        ("64x48 YUYV 30", yuyv),
        ("64x48 NV12 30", [rows(48, &|x, y| vec![luma(x, y)]), rows(24, &|x, y| vec![chroma(x, 2 * y)])].concat()),
        ("64x48 RAWRGB 30", rows(48, &|x, y| picture[(x, y)].0.to_vec())),
        ("64x48 RAWBGR 30", rows(48, &|x, y| picture[(x, y)].0.into_iter().rev().collect())),
    ] {
        let tight = rows.concat();
        let padded_rows = rows.iter().flat_map(|row| [&row[..], &[77; 32]].concat()).collect();
        for buffer in [tight.clone(), padded_rows, [&tight[..], &[77; 100]].concat()] {
            assert!(difference(&decode(mode, &buffer).unwrap(), &picture) < 2.5, "{mode}");
        }
        assert_eq!(decode(mode, &tight[1..]), None);
    }
}

#[test]
fn a_buffer_of_any_length_for_any_size_converts_only_if_it_is_long_enough() {
    for (width, height, length) in (1..6).flat_map(|w| (1..6).flat_map(move |h| (0..80).map(move |n| (w, h, n)))) {
        for format in ["YUYV", "NV12", "RAWBGR"] {
            let picture = decode(&format!("{width}x{height} {format} 30"), &vec![128; length]);
            assert!(picture.is_none() || length >= width * height * 3 / 2);
            assert!(picture.is_some() || length < (width + 1) * (height + 1) * 3);
        }
    }
}

#[test]
fn mjpeg_decodes_without_huffman_tables_and_in_an_oversized_buffer_but_not_by_half() {
    let jpeg = encoded(DrawnHand::new(0).crop(0), ImageFormat::Jpeg);
    let whole = decode("128x128 MJPEG 30", &jpeg);
    assert!(whole.is_some());
    let find = |marker: u8| jpeg.windows(2).position(|pair| pair == [0xff, marker]).unwrap();
    // As webcams send it: marked AVI1, with the standard tables left out.
    let mut bare = [&jpeg[..find(0xc4)], &jpeg[find(0xda)..]].concat();
    bare[6..10].copy_from_slice(b"AVI1");
    assert_eq!(decode("128x128 MJPEG 30", &bare), whole);
    assert_eq!(decode("128x128 MJPEG 30", &[&jpeg[..], &jpeg[999..], &[0; 9999]].concat()), whole);
    assert_eq!(decode("128x128 MJPEG 30", &[&jpeg[..jpeg.len() / 2], &[0; 99_999]].concat()), None);
}

#[test]
fn files_come_one_a_frame_and_the_last_stays_until_cleared() {
    let site = Site::new();
    let paths = ["a.png", "broken.png", "b.png"].map(|name| site.path(name));
    hand::save(&gradient(4, 4), &paths[0]).unwrap();
    site.write("broken.png", "text");
    hand::save(&gradient(5, 4), &paths[2]).unwrap();
    let mut files = Files::default();
    assert!(files.show(&[site.path("absent.png")]).is_err());
    files.show(&paths).unwrap();
    let width = |files: &mut Files| files.next(Duration::ZERO).map(|frame| frame.unwrap().picture.width());
    assert_eq!(width(&mut files), Ok(4));
    assert!(matches!(width(&mut files), Err(Fault::Unreadable(why)) if why.contains("broken.png")));
    assert_eq!([width(&mut files), width(&mut files)], [Ok(5), Ok(5)]);
    files.clear();
    assert_eq!(width(&mut files), Ok(640));
}

#[test]
fn the_simulation_shows_whom_it_is_told_to() {
    let (mut simulation, director) = Simulation::new();
    let mut sees_a_hand = || {
        let frame = simulation.next(Duration::from_secs(1)).unwrap().unwrap();
        Finder::new(None).find(&frame.picture, &mut Timings::default()).hint.is_none()
    };
    assert!(!sees_a_hand());
    director.show(3, Manner::Natural);
    assert!((0..60).any(|_| sees_a_hand()));
    director.nobody();
    assert!(!sees_a_hand());
}
