//! Scores syndromes against feature vectors without decoding.
//!
//! A syndrome's repetition checks say which members of each group differ. With their signs, a genuine probe's values
//! add up and an impostor's cancel, so the score is the sum over groups of the size of that sum. Four members have only
//! 16 patterns of signs; their sums are tabled once for a vector, and one shuffle then looks them up for 64 records.

use fearless_simd::{dispatch, i8x16, i8x64, prelude::*, u8x64, u16x32};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::blocks::{BLOCK, Block, Blocks, halves, look_up};
use crate::biometrics::palm::features::{FEATURE_SCALE, FeatureVector};
use crate::crypto::ldpc::{GROUPS, MEMBERS};
use crate::simd;

pub(super) type RepetitionChecks = Blocks<{ 2 * GROUPS }>;

/// The most vectors screened together. At 8 KiB each, their tables fill half of a 1 MiB second-level cache.
pub(super) const MOST_VECTORS: usize = 64;
/// Groups whose sizes are added in a byte before it is widened. An impostor's four come to 77 with a standard
/// deviation of 29, so only a probe that is plainly genuine saturates the byte.
const BUNDLE: usize = 4;
const BUNDLES: usize = GROUPS / BUNDLE;
const TABLES: usize = BUNDLE * MEMBERS / 4;
/// Blocks that are worth a thread of their own. Set by hand: a full batch against them takes about half a millisecond.
const BLOCKS_PER_TASK: usize = 64;

// Derived, not fitted. An impostor's group sum adds independent values, so it is normal and its size is half-normal.
/// The mean of a standard half-normal value, `sqrt(2 / pi)`, and its standard deviation, `sqrt(1 - 2 / pi)`.
const HALF_NORMAL_MEAN: f32 = 0.798;
const HALF_NORMAL_DEVIATION: f32 = 0.603;
/// The square roots of [`MEMBERS`] and [`GROUPS`], by which a sum of so many spreads wider than one value.
const ROOT_MEMBERS: f32 = 4.0;
const ROOT_GROUPS: f32 = 11.31;
const SUM_DEVIATION: f32 = FEATURE_SCALE * ROOT_MEMBERS;
const IMPOSTOR_MEAN: f32 = GROUPS as f32 * SUM_DEVIATION * HALF_NORMAL_MEAN;
const IMPOSTOR_DEVIATION: f32 = ROOT_GROUPS * SUM_DEVIATION * HALF_NORMAL_DEVIATION;

/// A record's best vector among those screened.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    pub(super) record: usize,
    pub(super) vector: usize,
    /// Standard deviations above an impostor's mean.
    pub(super) strength: f32,
}

#[derive(Clone)]
struct BundleTables([[u8; 16]; TABLES]);

/// The lookup tables of some vectors, by bundle and then by vector: the order in which the kernel reads them.
pub(super) struct Screen {
    tables: Vec<BundleTables>,
}

impl Screen {
    pub(super) fn new() -> Screen {
        Screen { tables: Vec::new() }
    }

    /// Takes up at most [`MOST_VECTORS`] vectors in place of the last ones.
    pub(super) fn load(&mut self, vectors: &[FeatureVector]) {
        self.tables.resize(BUNDLES * vectors.len(), BundleTables([[0; 16]; TABLES]));
        dispatch!(simd::level(), simd => tabulate(simd, vectors, &mut self.tables));
    }

    /// The records whose best vector is at least `floor` strong.
    pub(super) fn hits(&self, repetition: &RepetitionChecks, floor: f32) -> Vec<Hit> {
        let least = (IMPOSTOR_MEAN + floor * IMPOSTOR_DEVIATION) as u16;
        let task = |(task, blocks): (usize, &[Block<{ 2 * GROUPS }>])| {
            let first = task * BLOCKS_PER_TASK * BLOCK;
            dispatch!(simd::level(), simd => scan(simd, &self.tables, blocks, first, least))
        };
        let mut hits = if repetition.blocks().len() <= BLOCKS_PER_TASK {
            task((0, repetition.blocks()))
        } else {
            repetition.blocks().par_chunks(BLOCKS_PER_TASK).enumerate().flat_map_iter(task).collect()
        };
        hits.retain(|hit| hit.record < repetition.len());
        hits
    }
}

#[simd]
fn tabulate<S: Simd>(simd: S, vectors: &[FeatureVector], tables: &mut [BundleTables]) {
    // In lane `16 * g + pattern`: all ones if that pattern turns the member, and the index of group `g`.
    let turns: [[i8; 64]; 4] = std::array::from_fn(|member| std::array::from_fn(|lane| -((lane >> member & 1) as i8)));
    let spread: [u8; 64] = std::array::from_fn(|lane| (lane / 16) as u8);
    for (bundle, tables) in tables.chunks_exact_mut(vectors.len().max(1)).enumerate() {
        let (run, offset) = (bundle * BUNDLE / 16 * 16, bundle * BUNDLE % 16);
        let groups = u8x64::load_array_ref(simd, &spread) + offset as u8;
        for (vector, tables) in vectors.iter().zip(tables) {
            let (rows, _) = vector.0.as_chunks::<GROUPS>();
            let (quarters, _) = tables.0.as_flattened_mut().as_chunks_mut::<64>();
            for (members, quarter) in rows.as_chunks::<4>().0.iter().zip(quarters) {
                let mut sums = i8x64::splat(simd, 0);
                for (row, turns) in members.iter().zip(&turns) {
                    let values = i8x64::block_splat(i8x16::from_slice(simd, &row[run..run + 16]));
                    let turns = i8x64::load_array_ref(simd, turns);
                    sums += (values.swizzle_dyn_within_blocks(groups) ^ turns) - turns;
                }
                sums.cast_unsigned().store_array(quarter);
            }
        }
    }
}

#[simd]
fn scan<S: Simd>(
    simd: S,
    tables: &[BundleTables],
    blocks: &[Block<{ 2 * GROUPS }>],
    first: usize,
    least: u16,
) -> Vec<Hit> {
    let vectors = tables.len() / BUNDLES;
    let mut hits = Vec::new();
    let zero = [u16x32::splat(simd, 0); 2];
    let scores = &mut [zero; MOST_VECTORS][..vectors];
    for (index, block) in blocks.iter().enumerate() {
        scores.fill(zero);
        for (rows, tables) in block.0.as_chunks::<{ 2 * BUNDLE }>().0.iter().zip(tables.chunks_exact(vectors)) {
            let mut patterns = [[u8x64::splat(simd, 0); 2]; 2 * BUNDLE];
            for (patterns, row) in patterns.iter_mut().zip(rows) {
                *patterns = halves(simd, row);
            }
            for (score, tables) in scores.iter_mut().zip(tables) {
                let mut sizes = u8x64::splat(simd, 0);
                for group in 0..BUNDLE {
                    let mut sum = i8x64::splat(simd, 0);
                    for quarter in 0..4 {
                        let pattern = patterns[2 * group + quarter / 2][quarter % 2];
                        sum = sum
                            .saturating_add(look_up(simd, &tables.0[quarter * BUNDLE + group], pattern).cast_signed());
                    }
                    sizes = sizes.saturating_add(sum.unsigned_abs());
                }
                // Even and odd records are kept apart, which needs no shuffle.
                let pairs: u16x32<S> = sizes.bitcast();
                *score = [score[0] + (pairs & 255), score[1] + (pairs >> 8)];
            }
        }
        for half in 0..2 {
            let best = scores.iter().fold(
                zero[0],
                #[inline(always)]
                |best, score| best.max(score[half]),
            );
            let mut lanes = best.simd_ge(least).to_bitmask();
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize;
                lanes &= lanes - 1;
                hits.push(Hit {
                    record: first + index * BLOCK + 2 * lane + half,
                    vector: scores.iter().position(|score| score[half][lane] == best[lane]).unwrap_or(0),
                    strength: (f32::from(best[lane]) - IMPOSTOR_MEAN) / IMPOSTOR_DEVIATION,
                });
            }
        }
    }
    hits
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crypto::draws::Draws;
    use crate::crypto::ldpc::Word;

    #[test]
    fn every_level_scores_as_combining_does() {
        let mut draws = Draws::named("screen test", 0);
        // Values small enough that nothing saturates, so the sums must be exact.
        let vectors: Vec<FeatureVector> =
            (0..5).map(|_| FeatureVector(std::array::from_fn(|_| draws.below(7) as i8 - 3))).collect();
        let syndromes: Vec<_> = (0..128).map(|_| Word::from_fn(|_| draws.below(2) == 1).syndrome()).collect();
        let mut repetition = RepetitionChecks::default();
        syndromes.iter().for_each(|syndrome| repetition.push(&syndrome.repetition_bytes()));
        for (name, level) in simd::supported() {
            let mut tables = vec![BundleTables([[0; 16]; TABLES]); BUNDLES * vectors.len()];
            dispatch!(level, simd => tabulate(simd, &vectors, &mut tables));
            let hits = dispatch!(level, simd => scan(simd, &tables, repetition.blocks(), 0, 0));
            assert_eq!(hits.len(), syndromes.len());
            for hit in hits {
                let score = |vector: &FeatureVector| {
                    syndromes[hit.record].combine(&vector.0).sums.iter().map(|sum| sum.abs()).sum::<i16>()
                };
                let best = vectors.iter().map(score).max().unwrap();
                assert_eq!(score(&vectors[hit.vector]), best, "{name}");
                assert_eq!(hit.strength, (f32::from(best) - IMPOSTOR_MEAN) / IMPOSTOR_DEVIATION, "{name}");
            }
        }
    }
}
