//! Fits the population constants that ship with the program.

mod tail;
mod whitening;

pub use tail::{FittedTail, tail};
pub use whitening::whitening;

use super::dataset::LabelledHand;
use crate::biometrics::palm::Reader;

/// Hands to fit on, and the way to read their pictures.
pub struct Set {
    pub reader: Reader,
    pub hands: Vec<LabelledHand>,
}
