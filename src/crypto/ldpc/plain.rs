//! Textbook belief propagation on any sparse matrix: the reference that the fast decoder is tested against.

/// A sparse parity-check matrix.
#[derive(Clone, Debug)]
pub struct Matrix {
    pub bits: usize,
    /// The bits in each check.
    pub checks: Vec<Vec<usize>>,
}

impl Matrix {
    /// The parity of each check.
    pub(crate) fn syndrome(&self, word: &[bool]) -> Vec<bool> {
        self.checks.iter().map(|check| check.iter().fold(false, |parity, &bit| parity ^ word[bit])).collect()
    }

    /// Looks for the likeliest word with this syndrome, by sum-product passes over one check after another.
    /// A positive log-likelihood ratio favours `false`.
    pub(crate) fn decode(&self, llrs: &[f32], syndrome: &[bool], passes: usize) -> Option<Vec<bool>> {
        let mut beliefs = llrs.to_vec();
        let mut messages: Vec<Vec<f32>> = self.checks.iter().map(|check| vec![0.0; check.len()]).collect();
        let mut soft = Vec::new();
        for _ in 0..passes {
            for ((check, messages), &odd) in self.checks.iter().zip(&mut messages).zip(syndrome) {
                soft.clear();
                for (&bit, message) in check.iter().zip(&*messages) {
                    beliefs[bit] -= message;
                    soft.push((beliefs[bit] / 2.0).tanh());
                }
                for (own, (&bit, message)) in check.iter().zip(messages).enumerate() {
                    let others: f32 = soft[..own].iter().chain(&soft[own + 1..]).product();
                    *message = 2.0 * if odd { -others } else { others }.clamp(-SUREST, SUREST).atanh();
                    beliefs[bit] += *message;
                }
            }
            let word: Vec<bool> = beliefs.iter().map(|&belief| belief < 0.0).collect();
            if self.syndrome(&word) == syndrome {
                return Some(word);
            }
        }
        None
    }
}

/// Keeps `atanh` finite in single precision.
const SUREST: f32 = 0.999_999;
