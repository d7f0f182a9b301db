//! Fits the geometry's transform: linear discriminant analysis of the measures.

use anyhow::{Context, Result, ensure};
use nalgebra::{DMatrix, DVector};

use crate::biometrics::detect::GEOMETRY_MEASURES as MEASURES;
use crate::biometrics::detect::geometry::{Measures, Population};

// The numbers here were set by hand.

/// The share of each measure's variance within a hand that is added as noise of its own, so that the transform does not
/// lean on fine balances between measures.
const OWN_NOISE: f32 = 0.1;
/// Rounds of dropping unbelievable measures and filling in the missing.
const ROUNDS: usize = 4;
/// A hand with more pictures than this counts no more for them.
const MOST_WEIGHT: f32 = 6.0;

/// `hands` holds the measures of each picture of each hand.
pub(super) fn fit(hands: &[Vec<Measures>]) -> Result<Population> {
    ensure!(
        hands.iter().filter(|hand| hand.len() > 1).count() > MEASURES,
        "geometry needs more than {MEASURES} hands with two pictures or more"
    );
    let identity = DMatrix::identity(MEASURES, MEASURES);
    let mean = DVector::from_fn(MEASURES, |index, _| {
        let known: Vec<_> = hands.iter().flatten().filter_map(|measures| measures.0[index]).collect();
        known.iter().sum::<f32>() / known.len() as f32
    });
    let mut population = Population { mean, covariance: &identity * 0.02, transform: identity.clone() };
    let mut within = identity.clone();
    for _ in 0..ROUNDS {
        let (mut total, mut inside) = (Scatter::new(), Scatter::new());
        for hand in hands {
            let pictures: Vec<_> = hand.iter().filter_map(|measures| population.centred(measures)).collect();
            let count = pictures.len() as f32;
            let centre = pictures.iter().fold(DVector::zeros(MEASURES), |sum, picture| sum + picture / count);
            for picture in &pictures {
                total.add(picture, 1.0 / count);
                if count > 1.0 {
                    inside.add(
                        &((picture - &centre) * (count / (count - 1.0)).sqrt()),
                        (count - 1.0).min(MOST_WEIGHT) / count,
                    );
                }
            }
        }
        let noise = DMatrix::from_diagonal(&inside.covariance().diagonal()) * OWN_NOISE;
        population.mean += total.mean();
        (population.covariance, within) = (total.covariance() + &noise, inside.covariance() + noise);
    }
    let whitening =
        within.cholesky().and_then(|factors| factors.l().try_inverse()).context("the measures do not vary")?;
    let spread = (&whitening * &population.covariance * whitening.transpose()).symmetric_eigen();
    let mut order: Vec<_> = (0..MEASURES).collect();
    order.sort_by(|&a, &b| spread.eigenvalues[b].total_cmp(&spread.eigenvalues[a]));
    // An axis along which hands differ no more than pictures of one hand do would only add noise to a distance.
    let worth = spread.eigenvalues.map(|variance| (1.0 - 1.0 / variance).max(0.01).sqrt());
    population.transform =
        (DMatrix::from_diagonal(&worth) * spread.eigenvectors.transpose() * whitening).select_rows(&order);
    Ok(population)
}

struct Scatter {
    sum: DVector<f32>,
    products: DMatrix<f32>,
    weight: f32,
}

impl Scatter {
    fn new() -> Scatter {
        Scatter { sum: DVector::zeros(MEASURES), products: DMatrix::zeros(MEASURES, MEASURES), weight: 0.0 }
    }

    fn add(&mut self, values: &DVector<f32>, weight: f32) {
        self.sum += values * weight;
        self.products += values * values.transpose() * weight;
        self.weight += weight;
    }

    fn mean(&self) -> DVector<f32> {
        &self.sum / self.weight
    }

    fn covariance(&self) -> DMatrix<f32> {
        &self.products / self.weight - self.mean() * self.mean().transpose()
    }
}
