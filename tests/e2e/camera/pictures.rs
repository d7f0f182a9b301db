//! Picture files as people have them.

use glam::vec2;
use image::imageops::{flip_horizontal, flip_vertical, rotate90, rotate180, rotate270};
use palmclock::crypto::draws::Draws;
use palmclock::imaging;
use palmclock::synthetic::hand::DrawnHand;

use super::*;
use crate::support::Site;

const PROGRESSIVE: &[u8] = include_bytes!("progressive.jpg");
const FORMATS: [ImageFormat; 5] =
    [ImageFormat::Jpeg, ImageFormat::Png, ImageFormat::Bmp, ImageFormat::Tiff, ImageFormat::WebP];

/// Under a name whose extension is wrong for every format.
fn load(content: &[u8]) -> Result<Picture, String> {
    let site = Site::new();
    site.write("picture.gif", content);
    imaging::load(&site.path("picture.gif")).map_err(|error| format!("{error:#}"))
}

#[track_caller]
fn refused(content: &[u8], cause: &str) {
    let message = load(content).map(|picture| picture.dimensions()).unwrap_err();
    assert!(message.contains(cause) && message.contains("picture.gif"), "{message}");
}

fn with_orientation(jpeg: &[u8], orientation: u8) -> Vec<u8> {
    let exif = b"\xff\xe1\x00\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0";
    [&jpeg[..2], exif, &[orientation, 0, 0, 0, 0, 0, 0], &jpeg[2..]].concat()
}

fn position(file: &[u8], marker: &[u8]) -> usize {
    file.windows(marker.len()).position(|window| window == marker).unwrap()
}

#[test]
fn every_format_and_depth_gives_the_same_picture() {
    let colour = DynamicImage::from(gradient(64, 48));
    let grey = DynamicImage::from(colour.to_luma8());
    let same = |file: &[u8], shown: &DynamicImage| assert!(difference(&load(file).unwrap(), &shown.to_rgb8()) < 3.0);
    for format in FORMATS {
        same(&encoded(colour.clone(), format), &colour);
        same(&encoded(grey.clone(), format), &grey);
    }
    for format in [ImageFormat::Png, ImageFormat::Tiff] {
        same(&encoded(colour.to_rgba8(), format), &colour);
        same(&encoded(colour.to_rgba16(), format), &colour);
        same(&encoded(grey.to_luma16(), format), &grey);
    }
    same(PROGRESSIVE, &colour);
}

#[test]
fn all_eight_orientations_come_out_upright() {
    let upright = gradient(64, 48);
    let mirrored = flip_horizontal(&upright);
    let stored = [
        upright.clone(),
        mirrored.clone(),
        rotate180(&upright),
        flip_vertical(&upright),
        rotate270(&mirrored),
        rotate270(&upright),
        rotate90(&mirrored),
        rotate90(&upright),
    ];
    for (orientation, stored) in (1..).zip(stored) {
        let file = with_orientation(&encoded(stored, ImageFormat::Jpeg), orientation);
        assert!(difference(&load(&file).unwrap(), &upright) < 3.0, "orientation {orientation}");
    }
}

#[test]
fn a_large_picture_is_reduced_and_positions_stay_those_of_the_upright_original() {
    let site = Site::new();
    let stored = gradient(6403, 201);
    site.write("turned.jpg", with_orientation(&encoded(stored.clone(), ImageFormat::Jpeg), 6));
    site.write("turned.bmp", encoded(rotate90(&stored), ImageFormat::Bmp));
    for name in ["turned.jpg", "turned.bmp"] {
        let reduced = imaging::load_reduced(&site.path(name)).unwrap();
        assert!(difference(&reduced.picture, &rotate90(&gradient(1601, 51))) < 4.0);
        assert!(reduced.in_original(vec2(51.0, 1601.0)).distance(vec2(201.0, 6403.0)) < 0.01);
        assert_eq!(imaging::load(&site.path(name)).unwrap().dimensions(), (201, 6403));
    }
}

#[test]
fn a_file_cut_short_is_an_error_wherever_it_is_cut() {
    let hand = DrawnHand::new(0).crop(0);
    for file in FORMATS.map(|format| encoded(hand.clone(), format)).iter().map(Vec::as_slice).chain([PROGRESSIVE]) {
        for twentieths in 1..20 {
            refused(&file[..file.len() * twentieths / 20], "damaged");
        }
    }
    let jpeg = encoded(hand, ImageFormat::Jpeg);
    refused(&[&jpeg[..jpeg.len() / 2], b"\xff\xd9"].concat(), "damaged");
    // As an interrupted download leaves a file whose size was set beforehand.
    refused(&[&jpeg[..jpeg.len() / 2], &vec![0; jpeg.len()]].concat(), "damaged");
}

#[test]
fn a_progressive_jpeg_cut_between_two_scans_is_an_error() {
    let scans = (0..PROGRESSIVE.len()).filter(|&at| matches!(PROGRESSIVE[at..], [0xff, 0xda | 0xc4, ..]));
    scans.for_each(|at| refused(&PROGRESSIVE[..at], "damaged"));
}

#[test]
fn harmless_oddities_of_a_jpeg_change_nothing() {
    let jpeg = encoded(gradient(64, 48), ImageFormat::Jpeg);
    let tables = position(&jpeg, b"\xff\xdb");
    let trailing_video = [&jpeg[..], b"\0\0\0\x18ftypmp42", &[0xff; 999]].concat();
    let stray_bytes = [&jpeg[..tables], &[0; 7], &jpeg[tables..]].concat();
    for odd in [trailing_video, stray_bytes] {
        assert_eq!(load(&odd), load(&jpeg));
    }
}

#[test]
fn what_is_no_picture_is_named() {
    refused(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC");
    refused(b"\0\0\0\x1cftypavif\0\0\0\0avifmif1", "AVIF");
    refused(b"%PDF-1.7\n", "PDF");
    refused(b"id,name\n", "not a picture");
    refused(b"", "empty");
    let site = Site::new();
    assert!(format!("{:#}", imaging::load(&site.path("")).unwrap_err()).contains("folder"));
}

#[test]
fn a_size_past_the_limit_is_refused_from_the_header() {
    let mut jpeg = encoded(gradient(64, 48), ImageFormat::Jpeg);
    let frame = position(&jpeg, b"\xff\xc0");
    jpeg[frame + 5..frame + 9].copy_from_slice(&[0x2e, 0xe0, 0x2e, 0xe0]);
    refused(&jpeg, "12000x12000 pixels, and the limit is 110 megapixels");
    let mut bmp = encoded(gradient(64, 48), ImageFormat::Bmp);
    bmp[18..26].copy_from_slice(&[20_000_u32.to_le_bytes(); 2].concat());
    refused(&bmp, "too large");
    let site = Site::new();
    std::fs::File::create(site.path("huge.png")).unwrap().set_len(1 << 30).unwrap();
    assert!(format!("{:#}", imaging::load(&site.path("huge.png")).unwrap_err()).contains("420 MB"));
}

#[test]
fn random_damage_gives_a_picture_or_a_message_and_never_a_panic() {
    let mut draws = Draws::named("damage", 0);
    let files = FORMATS.map(|format| encoded(gradient(32, 24), format));
    for file in files.iter().map(Vec::as_slice).chain([PROGRESSIVE]) {
        for _ in 0..150 {
            let mut damaged = file.to_vec();
            for _ in 0..3 {
                damaged[draws.below(file.len())] = draws.word() as u8;
            }
            match load(&damaged) {
                Ok(picture) => assert!(picture.width() > 0 && picture.height() > 0),
                Err(message) => {
                    assert!(["damaged", "not supported", "too large"].iter().any(|cause| message.contains(cause)));
                }
            }
        }
    }
}
