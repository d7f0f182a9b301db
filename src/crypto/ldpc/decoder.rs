//! Layered belief propagation on the outer code, with one word in each vector lane.

use fearless_simd::{Level, dispatch, i16x32, prelude::*};
use fearless_simd_macros::simd;

use super::checks::OUTER_CHECKS;
use super::{Combined, GROUPS};
use crate::simd;

/// Words decoded at once.
pub(super) const LANES: usize = 32;
/// The most passes over the checks: as many as the hand paper's baseline is given.
pub const PASSES: usize = 20;

const WIDEST_CHECK: usize = 7;
/// Beliefs are combined sums times this. It makes a log-likelihood ratio of one about 40 for a probe at the limit of
/// decoding, where the scale matters.
const GAIN: i16 = 4;
/// `ln(1 + exp(-x))` is taken as a line that falls by `x / 4` from this height to zero. A little under `ln 2`, in the
/// units of beliefs, decoded most words in simulation.
const CORRECTION: i16 = 20;
/// No message is surer than this, so that beliefs and their sums fit 16 bits.
const LARGEST_MESSAGE: i16 = 800;

/// For each word, the information bits that meet its checks, if the decoder found any.
pub fn decode(words: &[Combined]) -> Vec<Option<u128>> {
    decode_on(simd::level(), words)
}

fn decode_on(level: Level, words: &[Combined]) -> Vec<Option<u128>> {
    let batch = |words: &[Combined]| dispatch!(level, simd => decode_lanes(simd, words)).into_iter().take(words.len());
    words.chunks(LANES).flat_map(batch).collect()
}

#[simd]
fn decode_lanes<S: Simd>(simd: S, words: &[Combined]) -> [Option<u128>; LANES] {
    let zero = i16x32::splat(simd, 0);
    let mut beliefs = [zero; GROUPS];
    // All ones in the lanes whose check is odd.
    let mut odd = [zero; OUTER_CHECKS.len()];
    for (lane, word) in words.iter().enumerate() {
        beliefs.iter_mut().zip(word.sums).for_each(|(belief, sum)| belief[lane] = sum * GAIN);
        odd.iter_mut().enumerate().for_each(|(check, odd)| odd[lane] = -((word.outer >> check & 1) as i16));
    }

    let mut messages = [[zero; WIDEST_CHECK]; OUTER_CHECKS.len()];
    let mut found = [None; LANES];
    let mut waiting = (1u64 << words.len()) - 1;
    for _ in 0..PASSES {
        for ((check, messages), &odd) in OUTER_CHECKS.iter().zip(&mut messages).zip(&odd) {
            update(check, odd, messages, &mut beliefs);
        }
        let mut unmet = zero;
        for (check, &odd) in OUTER_CHECKS.iter().zip(&odd) {
            unmet |= check.iter().fold(
                odd,
                #[inline(always)]
                |parity, &group| parity ^ beliefs[group as usize],
            );
        }
        let done = unmet.simd_ge(0).to_bitmask() & waiting;
        for lane in (0..LANES).filter(|lane| done >> lane & 1 == 1) {
            found[lane] = Some((0..GROUPS).map(|group| u128::from(beliefs[group][lane] < 0) << group).sum());
        }
        waiting &= !done;
        if waiting == 0 {
            break;
        }
    }
    found
}

/// Sends each bit of one check what the others say about it.
#[inline(always)]
fn update<S: Simd>(
    check: &[u8],
    odd: i16x32<S>,
    messages: &mut [i16x32<S>; WIDEST_CHECK],
    beliefs: &mut [i16x32<S>; GROUPS],
) {
    let last = check.len() - 1;
    let mut parity = odd;
    let mut reliability = *messages;
    for (edge, &group) in check.iter().enumerate() {
        let belief = &mut beliefs[group as usize];
        *belief -= messages[edge];
        parity ^= *belief;
        reliability[edge] = belief.abs().min(LARGEST_MESSAGE);
    }
    // `others[edge]` first holds the bits before `edge` taken together, then those after it too.
    let mut others = reliability;
    others[1] = reliability[0];
    for edge in 2..=last {
        others[edge] = box_plus(others[edge - 1], reliability[edge - 1]);
    }
    let mut after = reliability[last];
    for edge in (1..last).rev() {
        others[edge] = box_plus(others[edge], after);
        after = box_plus(after, reliability[edge]);
    }
    others[0] = after;
    for (edge, &group) in check.iter().enumerate() {
        let belief = &mut beliefs[group as usize];
        let flip = (parity ^ *belief) >> 15;
        messages[edge] = (others[edge] ^ flip) - flip;
        *belief += messages[edge];
    }
}

/// The reliability of the parity of two bits, given that of each.
#[inline(always)]
fn box_plus<S: Simd>(a: i16x32<S>, b: i16x32<S>) -> i16x32<S> {
    let (low, high) = (a.min(b), a.max(b));
    let (sum, gap) = ((high + low).min(4 * CORRECTION), (high - low).min(4 * CORRECTION));
    low - ((sum - gap) >> 2)
}

#[cfg(test)]
mod tests {
    use super::super::{SoftBits, Word, matrix};
    use super::*;
    use crate::crypto::draws::Draws;

    /// A word, and a probe with this correlation to it.
    fn noisy(seed: u64, correlation: f32) -> (Word, SoftBits) {
        let mut draws = Draws::named("decoder test", seed);
        let word = Word::from_fn(|_| draws.below(2) == 1);
        let soft_bits = super::super::noisy(&word, correlation, &mut draws);
        (word, soft_bits)
    }

    #[test]
    fn corrects_as_well_as_the_plain_decoder_on_the_whole_matrix() {
        let matrix = matrix();
        let (mut fast, mut plain) = (0, 0);
        for (word, soft_bits) in (0..200).map(|seed| noisy(seed, 0.28)) {
            let syndrome = word.syndrome();
            fast += usize::from(
                decode(&[syndrome.combine(&soft_bits)])[0].is_some_and(|found| syndrome.word(found) == word),
            );
            let found = matrix.decode(&soft_bits.map(|value| f32::from(value) * 0.1), &syndrome.bits(), PASSES);
            plain += usize::from(found.is_some_and(|bits| Word::from_fn(|index| bits[index]) == word));
        }
        assert!((80..180).contains(&plain), "the test must sit at the limit of decoding, not at {plain} of 200");
        assert!(fast + 6 >= plain, "{fast} against {plain}");
    }

    #[test]
    fn lanes_and_levels_do_not_change_a_result() {
        let words: Vec<Combined> = (0..75)
            .map(|seed| noisy(seed, seed as f32 / 100.0))
            .map(|(word, soft_bits)| word.syndrome().combine(&soft_bits))
            .collect();
        let alone: Vec<_> = words.chunks(1).flat_map(decode).collect();
        assert!(alone[..15].iter().all(Option::is_none) && alone[40..].iter().all(Option::is_some));
        for (name, level) in simd::supported() {
            assert_eq!(decode_on(level, &words), alone, "{name}");
        }
    }
}
