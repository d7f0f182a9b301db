//! Fingerprints, one to one: from a file to minutiae, to cylinders, to cancellable gIoM codes.

mod code;
mod cylinder;
mod extract;
pub(crate) mod greedy;
pub mod input;
mod print;
mod template;

pub use code::Setting;
pub(crate) use code::{Codes, Hasher};
pub use cylinder::Layout;
pub(crate) use print::STANDARD_DPI;
pub use print::{Minutia, Print, wrap};
pub use template::{FingerTemplate, is_usable, threshold};
