//! Names the formats that people have but that cannot be read, so that the message can say which it is.

/// Offset, signature and name.
const SIGNATURES: [(usize, &[u8], &str); 17] = [
    (4, b"ftypavi", "AVIF"),
    (4, b"ftyphei", "HEIC"),
    (4, b"ftyphev", "HEIC"),
    (4, b"ftypmif1", "HEIC (HEIF)"),
    (4, b"ftypmsf1", "HEIC (HEIF)"),
    (4, b"ftyp", "a video"),
    (0, b"GIF8", "GIF"),
    (0, b"%PDF", "PDF"),
    (0, b"8BPS", "Photoshop"),
    (0, b"\xff\x0a", "JPEG XL"),
    (4, b"JXL ", "JPEG XL"),
    (4, b"jP  ", "JPEG 2000"),
    (0, b"\xff\xa0\xff", "WSQ"),
    (0, b"II+\0", "BigTIFF"),
    (0, b"P5\n", "PGM"),
    (0, b"P6\n", "PPM"),
    (0, b"PK\x03\x04", "ZIP"),
];

/// The format of a file that begins with `start`.
pub(super) fn name(start: &[u8]) -> Option<&'static str> {
    let fits = |offset: usize, signature| start.get(offset..).is_some_and(|rest| rest.starts_with(signature));
    SIGNATURES.iter().find(|&&(offset, signature, _)| fits(offset, signature)).map(|&(.., name)| name)
}
