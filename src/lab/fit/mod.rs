//! Fits the population constants that ship with the program.

mod tail;
mod whitening;

pub(super) use tail::tail;
pub(super) use whitening::whitening;

use super::dataset::LabelledHand;
use crate::biometrics::palm::Reader;

/// Hands to fit on, and the way to read their pictures.
pub(super) struct Set {
    pub(super) reader: Reader,
    pub(super) hands: Vec<LabelledHand>,
}
