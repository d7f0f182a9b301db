//! Recovers a template from its stored parity alone, with no probe.
//!
//! Seven thermometer bits hold three bits of information, so 880 parity bits say more than the 420 that a template
//! holds. Belief propagation finds it once each feature is a node that knows its eight possible codes.

use super::template::bit;
use super::{BITS_PER_FEATURE, Code, INTERVALS, Record, ThermometerTemplate};

const MAX_ITERATIONS: usize = 50;
/// Keeps `atanh` finite.
const SUREST: f64 = 1.0 - 1e-9;

impl Code {
    /// The enrolled template, confirmed by the record's hash, and the iterations that it took.
    pub fn recover(&self, record: &Record) -> Option<(ThermometerTemplate, usize)> {
        let checks = &self.matrix.checks;
        let mut messages: Vec<Vec<f64>> = checks.iter().map(|check| vec![0.0; check.len()]).collect();
        let mut evidence = vec![0.0; self.matrix.bits];
        for iteration in 1..=MAX_ITERATIONS {
            let beliefs: Vec<f64> = evidence.chunks(BITS_PER_FEATURE).flat_map(bit_beliefs).collect();
            evidence.fill(0.0);
            for ((check, messages), &odd) in checks.iter().zip(&mut messages).zip(&record.parity) {
                let soft: Vec<f64> =
                    check.iter().zip(&*messages).map(|(&bit, sent)| ((beliefs[bit] - sent) / 2.0).tanh()).collect();
                for (own, (&bit, message)) in check.iter().zip(messages).enumerate() {
                    let others: f64 = soft[..own].iter().chain(&soft[own + 1..]).product();
                    *message = 2.0 * if odd { -others } else { others }.clamp(-SUREST, SUREST).atanh();
                    evidence[bit] += *message;
                }
            }
            let guess = ThermometerTemplate(evidence.chunks(BITS_PER_FEATURE).map(likeliest_interval).collect());
            if record.confirms(&guess.bits()) {
                return Some((guess, iteration));
            }
        }
        None
    }
}

/// The likelihood of each interval, up to a factor, given the checks' LLRs for one feature's bits.
fn likelihoods(evidence: &[f64]) -> [f64; INTERVALS] {
    std::array::from_fn(|at| (0..BITS_PER_FEATURE).filter(|&n| bit(at, n)).map(|n| -evidence[n]).sum::<f64>().exp())
}

fn bit_beliefs(evidence: &[f64]) -> [f64; BITS_PER_FEATURE] {
    let likelihoods = likelihoods(evidence);
    let mass = |n, value| (0..INTERVALS).filter(|&at| bit(at, n) == value).map(|at| likelihoods[at]).sum::<f64>();
    std::array::from_fn(|n| mass(n, false).ln() - mass(n, true).ln())
}

fn likeliest_interval(evidence: &[f64]) -> u8 {
    (0..).zip(likelihoods(evidence)).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(interval, _)| interval)
}
