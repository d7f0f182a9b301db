//! The protected record of one hand: what is sealed and stored in place of its template.

mod geometry;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use zeroize::{Zeroize, ZeroizeOnDrop, Zeroizing};

use crate::crypto::draws::Draws;
use crate::crypto::keys::{Key, fill_random};
use crate::crypto::ldpc::{GROUPS, Syndrome, Word};
use crate::crypto::seal::{NONCE_BYTES, Sealer};
pub(super) use geometry::GEOMETRY_CODE_BYTES;
pub(crate) use geometry::{GEOMETRY_DIRECTIONS, GeometryCode, GeometryHasher};

/// The version of the record's bytes and of all that shapes them: the palm square, the geometry measures, the
/// features, the whitening constants, the bit layout and the code.
pub const RECORD_FORMAT: u32 = 1;

const FINGER_KEY_LABEL: &str = "finger bits";
const SEALED_FINGERS_BYTES: usize = NONCE_BYTES + 4 * 16 + 16;

/// The bits of one hand. They exist for a moment at enrolment and after a decode, and are never stored.
#[derive(Clone, PartialEq, Eq, Zeroize, ZeroizeOnDrop)]
pub struct PalmTemplate {
    pub palm: Word,
    /// Index to little finger; a finger that enrolment did not see is `None`. The top bit is never used.
    pub fingers: [Option<u128>; 4],
}

/// The paper's `(p, w, H)`, and the finger bits under a key that only a decode gives.
#[derive(Clone)]
pub struct Sketch {
    pub syndrome: Syndrome,
    /// The seed of the random mask.
    mask: [u8; 32],
    hash: [u8; 32],
    fingers: [u8; SEALED_FINGERS_BYTES],
}

impl Sketch {
    /// The same template always gives the same syndrome, and a new mask and hash.
    pub(crate) fn new(template: &PalmTemplate) -> Sketch {
        let mut mask = [0; 32];
        fill_random(&mut mask);
        let masked = masked(&template.palm, &mask);
        let fingers = Zeroizing::new(template.fingers.map(|finger| finger.unwrap_or(u128::MAX).to_le_bytes()));
        let sealed = finger_sealer(&*masked).seal(&[], fingers.as_flattened());
        let fingers = sealed.try_into().expect("sealing adds a nonce and a tag");
        Sketch { syndrome: template.palm.syndrome(), mask, hash: Sha256::digest(&masked[..]).into(), fingers }
    }

    /// The enrolled template, if the hash confirms the information bits that the decoder found.
    pub(crate) fn open(&self, information: u128) -> Option<PalmTemplate> {
        let palm = self.syndrome.word(information);
        let masked = masked(&palm, &self.mask);
        if !bool::from(Sha256::digest(&masked[..]).as_slice().ct_eq(&self.hash)) {
            return None;
        }
        let fingers = finger_sealer(&*masked).open(&[], &self.fingers)?;
        let (fingers, _) = fingers.as_chunks();
        let finger = |index: usize| Some(u128::from_le_bytes(fingers[index])).filter(|&bits| bits != u128::MAX);
        Some(PalmTemplate { palm, fingers: std::array::from_fn(finger) })
    }
}

fn masked(word: &Word, mask: &[u8; 32]) -> Zeroizing<[u8; 2 * GROUPS]> {
    let mut bytes = Zeroizing::new(Draws::from_seed(mask).bytes());
    bytes.iter_mut().zip(word.0.iter().flat_map(|group| group.to_le_bytes())).for_each(|(byte, bits)| *byte ^= bits);
    bytes
}

fn finger_sealer(masked: &[u8]) -> Sealer {
    Sealer::new(&Key::from_secret(masked, FINGER_KEY_LABEL, &[]))
}

/// All that is kept of one hand.
#[derive(Clone)]
pub struct HandRecord {
    pub sketch: Sketch,
    /// `None` for a palm crop, or a hand whose outline could not be measured.
    pub(crate) geometry: Option<GeometryCode>,
}

impl HandRecord {
    /// Repetition checks, outer checks, mask, hash, sealed fingers and any geometry code; numbers are little-endian.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Sketch { syndrome, mask, hash, fingers } = &self.sketch;
        let geometry = self.geometry.as_ref().map_or(&[][..], |code| &code.0);
        [&syndrome.repetition_bytes()[..], &syndrome.outer.to_le_bytes(), mask, hash, fingers, geometry].concat()
    }

    pub fn from_bytes(format: u32, mut bytes: &[u8]) -> Result<HandRecord> {
        ensure!(format == RECORD_FORMAT, "it has format {format}, which needs a newer palmclock");
        let rest = &mut bytes;
        let repetition: [u8; 2 * GROUPS] = take(rest)?;
        let repetition =
            std::array::from_fn(|group| u16::from_le_bytes([repetition[2 * group], repetition[2 * group + 1]]));
        let syndrome = Syndrome { repetition, outer: u64::from_le_bytes(take(rest)?) };
        let sketch = Sketch { syndrome, mask: take(rest)?, hash: take(rest)?, fingers: take(rest)? };
        let geometry = if rest.is_empty() { None } else { Some(GeometryCode(take(rest)?)) };
        ensure!(rest.is_empty(), "it is too long");
        Ok(HandRecord { sketch, geometry })
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk().context("it is too short")?;
    *bytes = rest;
    Ok(*first)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn only_the_enrolled_information_bits_open_a_stored_record(seed: u64, fingers: [Option<u64>; 4], wrong in 0..GROUPS) {
            let mut draws = Draws::named("sketch test", seed);
            let template = PalmTemplate { palm: Word::from_fn(|_| draws.below(2) == 1), fingers: fingers.map(|f| f.map(u128::from)) };
            let geometry = seed.is_multiple_of(2).then(|| GeometryCode(draws.bytes()));
            let stored = HandRecord { sketch: Sketch::new(&template), geometry: geometry.clone() }.to_bytes();
            let record = HandRecord::from_bytes(RECORD_FORMAT, &stored).unwrap();
            let information: u128 = (0..GROUPS).map(|group| u128::from(template.palm.bit(group)) << group).sum();
            prop_assert!(record.geometry == geometry);
            prop_assert!(record.sketch.open(information) == Some(template.clone()));
            prop_assert!(record.sketch.open(information ^ 1 << wrong).is_none());
            prop_assert!(HandRecord::from_bytes(RECORD_FORMAT, &stored[..stored.len() - 1 - wrong % 63]).is_err());

            let reissued = Sketch::new(&template);
            prop_assert!(reissued.syndrome == record.sketch.syndrome && reissued.hash != record.sketch.hash);
        }
    }
}
