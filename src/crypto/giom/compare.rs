//! Counts the indices that codes share.

use fearless_simd::{dispatch, prelude::*, u8x64};
use fearless_simd_macros::simd;

use crate::simd;

/// Counts the places in which `code` holds the same index as each of `codes`, which lie end to end.
/// Fastest when a code's length is a multiple of 64.
pub(crate) fn equal_indices_each(code: &[u8], codes: &[u8], counts: &mut [u16]) {
    assert_eq!(codes.len(), code.len() * counts.len(), "there is one count for each code");
    dispatch!(simd::level(), simd => count_each(simd, code, codes, counts));
}

#[simd]
fn count_each<S: Simd>(simd: S, code: &[u8], codes: &[u8], counts: &mut [u16]) {
    let (blocks, rest) = code.as_chunks::<64>();
    for (other, count) in codes.chunks_exact(code.len()).zip(counts) {
        let (other_blocks, other_rest) = other.as_chunks::<64>();
        let mut equal = rest.iter().zip(other_rest).map(|(a, b)| u32::from(a == b)).sum::<u32>();
        for (a, b) in blocks.iter().zip(other_blocks) {
            equal += u8x64::from_slice(simd, a).simd_eq(u8x64::from_slice(simd, b)).to_bitmask().count_ones();
        }
        *count = equal as u16;
    }
}
