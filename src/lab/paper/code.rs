//! The paper's LDPC codes and the records made with them.

use sha2::{Digest, Sha256};

use super::{BITS_PER_FEATURE, FEATURES, Llrs, ThermometerTemplate};
use crate::crypto::draws::Draws;
use crate::crypto::ldpc::plain::Matrix;

pub const ITERATIONS: usize = 20;
const COLUMN_WEIGHT: usize = 3;
/// The simulated probes of a correction curve slip by up to this many intervals, a bit error rate of about 0.35.
const WIDEST_SLIP: f32 = 4.5;
/// The bit error rates that one point of a correction curve covers.
const CURVE_STEP: f32 = 0.02;

/// Parity bits for a template of 980.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parity {
    Bits880 = 880,
    Bits890 = 890,
}

pub struct Code {
    pub matrix: Matrix,
}

/// The paper's `(p, w, H)`.
#[derive(Clone)]
pub struct Record {
    pub(crate) parity: Vec<bool>,
    mask: Vec<bool>,
    hash: [u8; 32],
}

impl Record {
    /// Whether `bits` are the enrolled ones.
    pub(super) fn confirms(&self, bits: &[bool]) -> bool {
        masked_hash(bits, &self.mask) == self.hash
    }
}

fn masked_hash(bits: &[bool], mask: &[bool]) -> [u8; 32] {
    Sha256::digest(bits.iter().zip(mask).map(|(bit, mask)| u8::from(bit ^ mask)).collect::<Vec<_>>()).into()
}

impl Code {
    /// The paper gives only its matrices' weights, so this one is drawn to match: three ones a column, rows as even as
    /// can be, and no two columns sharing two rows. For other than [`FEATURES`] features it keeps the same rate.
    pub fn new(parity: Parity, features: usize) -> Code {
        let bits = features * BITS_PER_FEATURE;
        let mut checks = vec![Vec::new(); parity as usize * features / FEATURES];
        let mut draws = Draws::named("paper code", parity as u64);
        let mut order: Vec<usize> = (0..checks.len()).collect();
        for bit in 0..bits {
            draws.shuffle(&mut order);
            let mut neighbours = Vec::new();
            for _ in 0..COLUMN_WEIGHT {
                let apart = order.iter().filter(|&&check| checks[check].iter().all(|bit| !neighbours.contains(bit)));
                if let Some(&check) = apart.min_by_key(|&&check| checks[check].len()) {
                    checks[check].push(bit);
                    neighbours.extend_from_slice(&checks[check]);
                }
            }
        }
        Code { matrix: Matrix { bits, checks } }
    }

    pub fn protect(&self, template: &ThermometerTemplate, draws: &mut Draws) -> Record {
        let bits = template.bits();
        let mask: Vec<bool> = bits.iter().map(|_| draws.below(2) == 1).collect();
        Record { parity: self.matrix.syndrome(&bits), hash: masked_hash(&bits, &mask), mask }
    }

    /// The paper's whole test of one candidate: decode, then compare hashes. `llrs` come from
    /// [`ThermometerTemplate::llrs`].
    pub fn accepts(&self, record: &Record, llrs: &[f32]) -> bool {
        self.matrix.decode(llrs, &record.parity, ITERATIONS).is_some_and(|bits| record.confirms(&bits))
    }

    /// The paper's Figure 8: each bit error rate with the share of probes corrected, from `trials` simulated ones.
    pub fn correction_curve(&self, llrs: Llrs, trials: usize) -> Vec<(f64, f64)> {
        let mut draws = Draws::named("paper correction", 0);
        let mut steps = std::collections::BTreeMap::<u32, (u32, u32)>::new();
        for trial in 0..trials {
            let enrolled = ThermometerTemplate::random(self.matrix.bits / BITS_PER_FEATURE, &mut draws);
            let probe = enrolled.noisy(WIDEST_SLIP * trial as f32 / trials as f32, &mut draws);
            let (corrected, tried) =
                steps.entry((enrolled.error_rate(&probe) / CURVE_STEP).round() as u32).or_default();
            *corrected += u32::from(self.accepts(&self.protect(&enrolled, &mut draws), &probe.llrs(llrs)));
            *tried += 1;
        }
        let point = |(step, (corrected, tried))| {
            (f64::from(step) * f64::from(CURVE_STEP), f64::from(corrected) / f64::from(tried))
        };
        steps.into_iter().map(point).collect()
    }
}
