//! Records laid on their side, so that one vector holds the same byte of 64 of them.

use fearless_simd::{prelude::*, u8x16, u8x64};

/// Records in a block.
pub(super) const BLOCK: usize = 64;

/// Boxed, so that a growing list copies none of them.
#[derive(Clone)]
pub(super) struct Block<const BYTES: usize>(pub Box<[[u8; BLOCK]; BYTES]>);

/// A list of records of `BYTES` bytes each.
#[derive(Clone, Default)]
pub(super) struct Blocks<const BYTES: usize> {
    blocks: Vec<Block<BYTES>>,
    len: usize,
}

impl<const BYTES: usize> Blocks<BYTES> {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The last may be only partly filled.
    pub(super) fn blocks(&self) -> &[Block<BYTES>] {
        &self.blocks
    }

    pub(super) fn push(&mut self, record: &[u8; BYTES]) {
        if self.len.is_multiple_of(BLOCK) {
            self.blocks.push(Block(Box::new([[0; BLOCK]; BYTES])));
        }
        self.set(self.len, record);
        self.len += 1;
    }

    /// Removes a record by moving the last into its place.
    pub(super) fn swap_remove(&mut self, index: usize) {
        self.len -= 1;
        let last = self.blocks[self.len / BLOCK].0.each_ref().map(|row| row[self.len % BLOCK]);
        self.set(index, &last);
        self.set(self.len, &[0; BYTES]);
        self.blocks.truncate(self.len.div_ceil(BLOCK));
    }

    fn set(&mut self, index: usize, record: &[u8; BYTES]) {
        self.blocks[index / BLOCK].0.iter_mut().zip(record).for_each(|(row, &byte)| row[index % BLOCK] = byte);
    }
}

/// The low and the high half of each byte.
#[inline(always)]
pub(super) fn halves<S: Simd>(simd: S, row: &[u8; BLOCK]) -> [u8x64<S>; 2] {
    let bytes = u8x64::load_array_ref(simd, row);
    [bytes & 15, bytes >> 4]
}

/// The entry of `table` at each of 64 indices.
#[inline(always)]
pub(super) fn look_up<S: Simd>(simd: S, table: &[u8; 16], indices: u8x64<S>) -> u8x64<S> {
    u8x64::block_splat(u8x16::load_array_ref(simd, table)).swizzle_dyn_within_blocks(indices)
}
