//! The LDPC code behind a sketch: 2,048 bits under 1,984 checks, which leaves 64 bits unknown.
//!
//! It is a concatenated code. The bits fall into 128 groups of 16, and 1,920 repetition checks relate each member of a
//! group to the group's information bit. The 64 outer checks are on those information bits. So the soft bits of a group
//! can be summed in one step, [`Syndrome::combine`], and only a code of 128 bits is left to iterate on. The size of
//! those sums also tells, without decoding, whether a probe belongs to a syndrome.

mod checks;
mod decoder;
pub mod plain;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use zeroize::{Zeroize, ZeroizeOnDrop};

use super::draws::Draws;
use crate::simd;
use checks::{HIGH_DEGREE_BITS, OUTER_CHECKS};
use decoder::LANES;
pub use decoder::{PASSES, decode};

pub(crate) const GROUPS: usize = 128;
/// Bit `member * GROUPS + group` is a member of `group`. Member 0 is its information bit.
pub(crate) const MEMBERS: usize = 16;
pub(crate) const BITS: usize = GROUPS * MEMBERS;

/// A soft decision for each bit. Positive favours 0.
pub type SoftBits = [i8; BITS];

/// The bits of a template, a group to a number.
#[derive(Clone, PartialEq, Eq, Zeroize, ZeroizeOnDrop)]
pub struct Word(pub [u16; GROUPS]);

impl Word {
    pub fn from_fn(mut bit: impl FnMut(usize) -> bool) -> Word {
        let mut word = Word([0; GROUPS]);
        (0..BITS).for_each(|index| word.0[index % GROUPS] |= u16::from(bit(index)) << (index / GROUPS));
        word
    }

    pub(crate) fn bit(&self, index: usize) -> bool {
        self.0[index % GROUPS] >> (index / GROUPS) & 1 == 1
    }

    /// 1 for each 0 bit and -1 for each 1 bit.
    pub fn signs(&self) -> SoftBits {
        std::array::from_fn(|index| 1 - 2 * i8::from(self.bit(index)))
    }

    pub fn syndrome(&self) -> Syndrome {
        let parity =
            |check: &[u8]| check.iter().fold(0, |parity, &group| parity ^ u64::from(self.0[group as usize] & 1));
        Syndrome {
            repetition: self.0.map(|group| if group & 1 == 1 { !group } else { group }),
            outer: OUTER_CHECKS.iter().enumerate().map(|(index, check)| parity(check) << index).sum(),
        }
    }
}

/// The parity of every check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Syndrome {
    /// For each group, which members differ from the information bit. The lowest bit is that bit's own, and is 0.
    pub(crate) repetition: [u16; GROUPS],
    /// One bit for each outer check.
    pub(crate) outer: u64,
}

/// A probe's soft value for each information bit of one syndrome, and the outer checks that those bits must meet.
#[derive(Clone)]
pub struct Combined {
    pub(crate) sums: [i16; GROUPS],
    outer: u64,
}

impl Syndrome {
    /// Soft combining: sums each group, with the signs that make every member speak for the information bit.
    pub fn combine(&self, soft_bits: &SoftBits) -> Combined {
        Combined {
            sums: dispatch!(simd::level(), simd => combine(simd, &self.repetition, soft_bits)),
            outer: self.outer,
        }
    }

    /// The word with these repetition checks and these information bits, one for each group.
    pub fn word(&self, information: u128) -> Word {
        Word(std::array::from_fn(|group| {
            if information >> group & 1 == 1 { !self.repetition[group] } else { self.repetition[group] }
        }))
    }

    /// The repetition checks, little-endian.
    pub(crate) fn repetition_bytes(&self) -> [u8; 2 * GROUPS] {
        std::array::from_fn(|byte| self.repetition[byte / 2].to_le_bytes()[byte % 2])
    }

    /// In the order of [`matrix`].
    #[cfg(test)]
    fn bits(&self) -> Vec<bool> {
        let repetition = (GROUPS..BITS).map(|index| self.repetition[index % GROUPS] >> (index / GROUPS) & 1 == 1);
        repetition.chain((0..OUTER_CHECKS.len()).map(|check| self.outer >> check & 1 == 1)).collect()
    }
}

impl Combined {
    /// Copies that together hold every guess at the least reliable of the bits that are in most checks (Chase
    /// decoding). The copy that guesses right often decodes when the word itself does not.
    pub(crate) fn guesses(&self) -> Vec<Combined> {
        /// Larger than any sum of sixteen values.
        const CERTAIN: i16 = 400;
        let mut doubtful: Vec<usize> = HIGH_DEGREE_BITS.collect();
        doubtful.sort_by_key(|&group| self.sums[group].abs());
        doubtful.truncate(LANES.ilog2() as usize);
        let guess = |pattern: usize| {
            let mut copy = self.clone();
            for (bit, &group) in doubtful.iter().enumerate() {
                copy.sums[group] = if pattern >> bit & 1 == 1 { -CERTAIN } else { CERTAIN };
            }
            copy
        };
        (0..LANES).map(guess).collect()
    }

    /// The mean square of the sums. It is large when the members of each group agree.
    pub(crate) fn energy(&self) -> f32 {
        self.sums.iter().map(|&sum| i32::from(sum) * i32::from(sum)).sum::<i32>() as f32 / GROUPS as f32
    }
}

/// Simulated soft bits with this `correlation` to `word`, and a root mean square of 6, to test and time decoders.
pub fn noisy(word: &Word, correlation: f32, draws: &mut Draws) -> SoftBits {
    let noise = (1.0 - correlation * correlation).sqrt();
    word.signs().map(|sign| (6.0 * (correlation * f32::from(sign) + noise * draws.normal())).round() as i8)
}

/// The whole code, for decoders that know nothing of its structure.
pub fn matrix() -> plain::Matrix {
    let repetition = (GROUPS..BITS).map(|bit| vec![bit % GROUPS, bit]);
    let outer = OUTER_CHECKS.iter().map(|check| check.iter().map(|&group| group as usize).collect());
    plain::Matrix { bits: BITS, checks: repetition.chain(outer).collect() }
}

#[simd]
fn combine<S: Simd>(_: S, repetition: &[u16; GROUPS], soft_bits: &SoftBits) -> [i16; GROUPS] {
    let mut sums = [0; GROUPS];
    for (member, row) in soft_bits.as_chunks::<GROUPS>().0.iter().enumerate() {
        for group in 0..GROUPS {
            let flip = (repetition[group] << (15 - member)) as i16 >> 15;
            sums[group] += (i16::from(row[group]) ^ flip) - flip;
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn the_outer_checks_are_independent() {
        let mut basis: Vec<u128> = Vec::new();
        for check in OUTER_CHECKS {
            let row = check.iter().map(|&group| 1u128 << group).sum();
            basis.push(basis.iter().fold(row, |row: u128, other| row.min(row ^ other)));
        }
        assert!(!basis.contains(&0));
    }

    proptest! {
        #![proptest_config(Config { cases: 32, rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn a_syndrome_is_that_of_the_whole_matrix(seed: u64) {
            let mut draws = Draws::named("word", seed);
            let word = Word::from_fn(|_| draws.below(2) == 1);
            let bits: Vec<bool> = (0..BITS).map(|index| word.bit(index)).collect();
            prop_assert_eq!(word.syndrome().bits(), matrix().syndrome(&bits));
        }
    }
}
