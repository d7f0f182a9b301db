//! Which vector instructions the kernels run on.
//!
//! Every kernel is written once, with integers or with unfused floating-point operations in a fixed order, so all
//! levels give the same results.

use std::sync::OnceLock;

use fearless_simd::Level;

/// Set to `avx2` or `baseline` to hold the kernels below the best that the processor has, for measuring.
pub const CAP_VARIABLE: &str = "PALMCLOCK_SIMD";

/// The level chosen for this process.
pub(crate) fn level() -> Level {
    static CHOSEN: OnceLock<Level> = OnceLock::new();
    *CHOSEN.get_or_init(|| {
        let cap = std::env::var(CAP_VARIABLE).unwrap_or_default();
        let levels = supported();
        levels.iter().find(|(name, _)| name.eq_ignore_ascii_case(&cap)).unwrap_or(&levels[0]).1
    })
}

/// The name of [`level`].
pub fn name() -> &'static str {
    let chosen = std::mem::discriminant(&level());
    supported().iter().find(|(_, level)| std::mem::discriminant(level) == chosen).map_or("native", |(name, _)| name)
}

/// The levels that this processor can run, best first.
pub fn supported() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    let mut levels = Vec::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        levels.extend(best.as_avx512().map(|token| ("avx512", Level::Avx512(token))));
        levels.extend(best.as_avx2().map(|token| ("avx2", Level::Avx2(token))));
    }
    #[cfg(target_arch = "aarch64")]
    levels.extend(best.as_neon().map(|token| ("neon", Level::Neon(token))));
    if levels.is_empty() {
        levels.push(("native", best));
    }
    levels.push(("baseline", Level::baseline()));
    levels
}

/// The dot product, as `LANES` running sums that are added last: it vectorises, and still adds in one order everywhere.
/// The number of lanes decides how it rounds, so it is part of any format that depends on the result.
#[inline]
pub(crate) fn dot<const LANES: usize>(a: &[f32], b: &[f32]) -> f32 {
    assert!(a.len() == b.len() && a.len().is_multiple_of(LANES), "both vectors fill the same lanes");
    let mut sums = [0.0; LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        (0..LANES).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum()
}
