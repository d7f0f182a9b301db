//! Fingerprints, one to one: from a file to minutiae, to cylinders, to cancellable gIoM codes.

mod code;
mod cylinder;
mod extract;
pub mod greedy;
pub mod input;
mod print;
mod template;

pub use code::{Codes, Hasher, Setting};
pub use cylinder::{Cylinders, Layout};
pub use print::{Minutia, Print, STANDARD_DPI, wrap};
pub use template::{FingerTemplate, is_usable, threshold};
