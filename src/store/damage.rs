//! What a check found wrong.

use std::fmt;

/// Findings that are spelt out. The rest are counted.
const MOST_NAMED: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct Damage {
    count: usize,
    named: Vec<String>,
}

impl Damage {
    pub(super) fn add(&mut self, finding: impl FnOnce() -> String) {
        self.count += 1;
        self.named.extend((self.named.len() < MOST_NAMED).then(finding));
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.named.join("; "))?;
        if self.count > self.named.len() { write!(out, "; and {} more", self.count - self.named.len()) } else { Ok(()) }
    }
}
