//! A print as gIoM codes, one for each cylinder, and how two such are compared.

use zeroize::Zeroizing;

use super::cylinder::Layout;
use super::greedy::{self, Pairs};
use super::print::Print;
use crate::crypto::giom::{Projection, Shape, equal_indices_each};

/// Everything that decides a print's codes and their score, apart from the key.
#[derive(Clone, Copy)]
pub struct Setting {
    pub layout: Layout,
    pub(crate) m: usize,
    pub(crate) q: usize,
    pub(crate) pairs: Pairs,
    projection: fn(&[u8; 32], Shape) -> Projection,
}

impl Setting {
    /// The gIoM paper's, for measuring.
    pub(crate) const PAPER: Setting =
        Setting { layout: Layout::PAPER, m: 700, q: 100, pairs: Pairs::PAPER, projection: Projection::gaussian };

    /// What is stored. It never settles for four pairs, which two small prints of impostors find too easily.
    pub const DEFAULT: Setting = Setting {
        layout: Layout::CENTRED,
        m: 512,
        q: 16,
        pairs: Pairs { least: 7, most: 12 },
        projection: Projection::hadamard,
    };

    pub fn keyed(self, key: &[u8; 32]) -> Hasher {
        let shape = Shape { dimension: self.layout.dimension(), m: self.m, q: self.q };
        Hasher { setting: self, projection: (self.projection)(key, shape) }
    }

    /// How alike two prints are, from 0 to 1: the share of equal indices in their best pairs of codes.
    pub fn similarity(&self, a: &Codes, b: &Codes) -> f32 {
        let columns = b.0.len() / self.m;
        let mut table = vec![0; a.0.len() / self.m * columns];
        for (code, row) in a.0.chunks_exact(self.m).zip(table.chunks_exact_mut(columns.max(1))) {
            equal_indices_each(code, &b.0, row);
        }
        greedy::similarity(&table, columns, self.pairs) / self.m as f32
    }
}

/// A setting under one key.
pub struct Hasher {
    pub(crate) setting: Setting,
    pub(crate) projection: Projection,
}

impl Hasher {
    pub fn hash(&self, print: &Print) -> Codes {
        Codes(self.projection.hash(self.setting.layout.cylinders(print).cells()).into())
    }
}

/// The codes of one print, end to end. They hold no position, angle or quality.
#[derive(Clone)]
pub struct Codes(pub Zeroizing<Vec<u8>>);
