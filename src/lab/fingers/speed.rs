//! How long hashing and comparing take, on one thread.

use std::hint::black_box;
use std::time::Instant;

use serde::Serialize;

use crate::biometrics::finger::{Minutia, Print, STANDARD_DPI, Setting, input, wrap};
use crate::crypto::draws::Draws;
use crate::synthetic::finger::DrawnFinger;

/// Medians, at the default setting.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Speed {
    /// From minutiae to codes, with making the projection from its key.
    pub hash_ms: f64,
    pub compare_ms: f64,
}

impl Speed {
    pub fn of(prints: &[Print]) -> Speed {
        let hash = |print: &Print| Setting::DEFAULT.keyed(black_box(&[1; 32])).hash(print);
        let codes: Vec<_> = prints.iter().map(hash).collect();
        Speed {
            hash_ms: median_ms(prints.iter(), hash),
            compare_ms: pair_ms(&codes, |a, b| Setting::DEFAULT.similarity(a, b)),
        }
    }
}

/// Minutiae found in three impressions each of ten drawn fingers.
///
/// Their angles are disturbed, because a perfect whorl fits itself at every turn, which makes bozorth3 far slower
/// than it is on real prints.
pub fn drawn_prints() -> anyhow::Result<Vec<Print>> {
    let mut draws = Draws::named("timed prints", 0);
    let print = |number: u64| {
        let found = input::of_picture(&DrawnFinger::new(number / 3).picture(number), STANDARD_DPI)?;
        let turned = |minutia: &Minutia| Minutia { angle: wrap(minutia.angle + draws.between(-0.8, 0.8)), ..*minutia };
        Ok(Print::new(found.minutiae().iter().map(turned).collect()))
    };
    (0..30).map(print).collect()
}

/// The median time of `compare` over all pairs, so that another matcher can be timed in the same way.
pub fn pair_ms<T, R>(items: &[T], compare: impl Fn(&T, &T) -> R) -> f64 {
    median_ms(super::pairs(items.len()), |(a, b)| compare(&items[a], &items[b]))
}

fn median_ms<T, R>(inputs: impl Iterator<Item = T>, work: impl Fn(T) -> R) -> f64 {
    let time = |input| {
        let start = Instant::now();
        black_box(work(input));
        start.elapsed().as_secs_f64() * 1e3
    };
    let mut times: Vec<f64> = inputs.map(time).collect();
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 2).copied().unwrap_or(f64::NAN)
}
