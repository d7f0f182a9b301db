//! Fingerprints, one to one: from a file to minutiae, to cylinders, to cancellable gIoM codes.
//!
//! [`enrol`] and [`verify`] are what the commands and the kiosk call; [`capture`] runs the desk's reader.

mod capture;
mod code;
mod cylinder;
mod enrolment;
mod extract;
pub mod greedy;
pub mod input;
mod print;
mod template;

pub use capture::capture;
pub use code::{Codes, Hasher, Setting};
pub use cylinder::{Cylinders, Layout};
pub use enrolment::{Enrolment, Verdict, enrol, verify};
pub use print::{Minutia, Print, STANDARD_DPI, wrap};
pub use template::{Template, is_usable, threshold};
