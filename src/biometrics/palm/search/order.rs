//! Orders records by how well their geometry codes fit a probe.

use fearless_simd::{dispatch, prelude::*, u16x32};
use fearless_simd_macros::simd;

use super::blocks::{BLOCK, Block, Blocks, halves, look_up};
use crate::biometrics::palm::record::{GEOMETRY_CODE_BYTES, GEOMETRY_DIRECTIONS};
use crate::simd;

pub(super) type Codes = Blocks<GEOMETRY_CODE_BYTES>;

/// For each code, the sum of the probe's `projected` values at its indices. Higher is closer.
pub(super) fn closeness(codes: &Codes, projected: &[f32]) -> Vec<u16> {
    // Seven bits each, so that two add within a byte. Set by hand to span -2.8 to 3.5 standard deviations.
    let entry = |value: f32| (value * 20.0 + 56.0).clamp(0.0, 127.0) as u8;
    let tables: Vec<[u8; GEOMETRY_DIRECTIONS]> = projected.as_chunks().0.iter().map(|group| group.map(entry)).collect();
    let mut sums = vec![0; codes.blocks().len() * BLOCK];
    dispatch!(simd::level(), simd => add_up(simd, codes.blocks(), tables.as_chunks().0, sums.as_chunks_mut().0));
    sums.truncate(codes.len());
    sums
}

/// The places of the `count` highest values, in no order.
pub(super) fn closest(closeness: &[u16], count: usize) -> Vec<usize> {
    const BIN: usize = 8;
    let mut bins = vec![0; (u16::MAX as usize + 1) / BIN];
    closeness.iter().for_each(|&value| bins[value as usize / BIN] += 1);
    let mut above = 0;
    let last_bin = bins.iter().rposition(|&held| {
        above += held;
        above >= count
    });
    let least = (last_bin.unwrap_or(0) * BIN) as u16;
    let mut places: Vec<usize> = (0..closeness.len()).filter(|&place| closeness[place] >= least).collect();
    if places.len() > count {
        places.select_nth_unstable_by_key(count, |&place| (std::cmp::Reverse(closeness[place]), place));
        places.truncate(count);
    }
    places
}

#[simd]
fn add_up<S: Simd>(
    simd: S,
    blocks: &[Block<GEOMETRY_CODE_BYTES>],
    tables: &[[[u8; 16]; 2]],
    sums: &mut [[u16; BLOCK]],
) {
    for (block, sums) in blocks.iter().zip(sums) {
        let (mut first, mut second) = (u16x32::splat(simd, 0), u16x32::splat(simd, 0));
        for (row, tables) in block.0.iter().zip(tables) {
            let [low, high] = halves(simd, row);
            let wide = (look_up(simd, &tables[0], low) + look_up(simd, &tables[1], high)).widen();
            (first, second) = (first + wide.0, second + wide.1);
        }
        first.store_slice(&mut sums[..BLOCK / 2]);
        second.store_slice(&mut sums[BLOCK / 2..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::biometrics::palm::record::GeometryHasher;
    use crate::crypto::draws::Draws;

    #[test]
    fn a_hand_measured_again_is_among_the_closest_after_removals() {
        let mut draws = Draws::named("order test", 0);
        let hasher = GeometryHasher::new(&[7; 32], 35);
        let mut hands: Vec<Vec<f32>> = (0..500).map(|_| draws.normals().take(35).map(|x| 2.0 * x).collect()).collect();
        let mut codes = Codes::default();
        hands.iter().for_each(|hand| codes.push(&hasher.hash(hand).0));
        for place in (0..300).step_by(3) {
            hands.swap_remove(place);
            codes.swap_remove(place);
        }
        for (place, hand) in hands.iter().enumerate() {
            let again: Vec<f32> = hand.iter().map(|measure| measure + 0.7 * draws.normal()).collect();
            let nearest = closest(&closeness(&codes, &hasher.project(&again)), 3);
            assert!(nearest.len() == 3 && nearest.contains(&place), "hand {place}");
        }
    }
}
