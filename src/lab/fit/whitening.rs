//! Fits [`Whitening`]: principal components for what palms share, then a ZCA filter for what is left.

use anyhow::{Result, ensure};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::Set;
use crate::biometrics::detect::Region;
use crate::biometrics::palm::Purpose;
use crate::biometrics::palm::features::whitening::{
    CELLS, COARSE_VALUES, FILTER_REACH, FILTER_SIDE, PATTERNS, Whitening, coarse,
};
use crate::biometrics::palm::features::{self, CHANNELS, Lines, Patch};
use crate::crypto::draws::Draws;
use crate::timing::Timings;

// The numbers here were set by hand.

/// Pictures taken from each hand. More would let single hands show in the result.
const PICTURES_A_HAND: usize = 3;
const FEWEST_HANDS: usize = 50;
/// Added to every variance before whitening, as a share of their mean, so that noise is not raised to full strength.
/// More leaves neighbouring bits alike, which a thief with the key could use; less loses genuine probes.
const SHRINKAGE: f32 = 0.06;

pub(crate) fn whitening(sets: &[Set]) -> Result<Whitening> {
    let hands: usize = sets.iter().map(|set| set.hands.len()).sum();
    ensure!(hands >= FEWEST_HANDS, "fitting needs at least {FEWEST_HANDS} hands, and has {hands}");
    let mut maps = Vec::new();
    for set in sets {
        maps.extend(coarse_maps(set)?);
    }
    let maps = DMatrix::from_vec(COARSE_VALUES, maps.len() / COARSE_VALUES, maps);
    let patterns = leading_components(&maps);
    let rest = &maps - &patterns * (patterns.transpose() * &maps);
    Ok(Whitening { patterns: patterns.as_slice().to_vec(), filter: zca_filter(&rest) })
}

/// The coarse map of some pictures of each hand and of their mirror images, end to end.
fn coarse_maps(set: &Set) -> Result<Vec<f32>> {
    let chosen = set.hands.iter().flat_map(|hand| {
        let all: Vec<_> = hand.enroll.iter().chain(&hand.probe).collect();
        let step = all.len().div_ceil(PICTURES_A_HAND).max(1);
        all.into_iter().step_by(step)
    });
    let maps = chosen.collect::<Vec<_>>().into_par_iter().map(|path| {
        let (picture, reading) = set.reader.read_file(path, Purpose::Enrol, &mut Timings::default())?;
        let palm = reading.hand.map_or_else(|| features::whole(&picture), |hand| hand.palm);
        let both = [palm, Region { across: -palm.across, ..palm }].into_iter().filter(|_| reading.sample.is_ok());
        Ok(both.flat_map(|palm| coarse(&Lines::of(&Patch::cut(&picture, &palm)).channels)).collect::<Vec<_>>())
    });
    Ok(maps.collect::<Result<Vec<_>>>()?.concat())
}

/// An orthonormal basis of the leading components, by subspace iteration. The mean is not taken out first, so it is
/// among them.
fn leading_components(maps: &DMatrix<f32>) -> DMatrix<f32> {
    const ITERATIONS: usize = 16;
    let mut basis = DMatrix::from_iterator(
        COARSE_VALUES,
        PATTERNS,
        Draws::named("components", 0).normals().take(COARSE_VALUES * PATTERNS),
    );
    let transposed = maps.transpose();
    for _ in 0..ITERATIONS {
        basis = (maps * (&transposed * basis)).qr().q();
    }
    basis
}

/// The middle rows of the inverse square root of the covariance of neighbourhoods.
fn zca_filter(maps: &DMatrix<f32>) -> Vec<f32> {
    // Wider than the filter, so that its edge is not the covariance's edge.
    const SIDE: usize = FILTER_SIDE + 2;
    const VALUES: usize = CHANNELS * SIDE * SIDE;
    /// Cells outside the palm square.
    const RIM: usize = 2;
    let corners = || (RIM..=CELLS - RIM - SIDE).step_by(2);
    let mut covariance = DMatrix::<f32>::zeros(VALUES, VALUES);
    for map in maps.column_iter() {
        let neighbourhood = |(top, left): (usize, usize)| {
            (0..VALUES).map(move |i| map[(i / (SIDE * SIDE) * CELLS + top + i / SIDE % SIDE) * CELLS + left + i % SIDE])
        };
        let places: Vec<_> = corners().flat_map(|top| corners().map(move |left| (top, left))).collect();
        let patches = DMatrix::from_iterator(VALUES, places.len(), places.into_iter().flat_map(neighbourhood));
        covariance += &patches * patches.transpose() / (patches.ncols() * maps.ncols()) as f32;
    }
    let eigen = covariance.symmetric_eigen();
    let floor = SHRINKAGE * eigen.eigenvalues.mean();
    let gains: DVector<f32> = eigen.eigenvalues.map(|variance| 1.0 / (variance.max(0.0) + floor).sqrt());
    let zca = &eigen.eigenvectors * DMatrix::from_diagonal(&gains) * eigen.eigenvectors.transpose();

    let index = |channel: usize, y: usize, x: usize| (channel * SIDE + y + 1) * SIDE + x + 1;
    let mut filter = Vec::new();
    for (output, input) in (0..CHANNELS).flat_map(|output| (0..CHANNELS).map(move |input| (output, input))) {
        let row = zca.row(index(output, FILTER_REACH, FILTER_REACH));
        filter
            .extend((0..FILTER_SIDE * FILTER_SIDE).map(|tap| row[index(input, tap / FILTER_SIDE, tap % FILTER_SIDE)]));
    }
    filter
}
