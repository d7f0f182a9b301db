//! Linear discriminant analysis.

use anyhow::{Context, Result};
use nalgebra::{DMatrix, DVector};

// This was set by hand.

/// Added to the within-class variance of every pixel, as a share of the mean total variance. A few pictures a hand
/// leave the scatter singular, and the paper does not say what it did about that.
const RIDGE: f64 = 0.05;

/// A projection onto the directions that differ most between classes and least within them.
pub(super) struct Lda(DMatrix<f32>);

impl Lda {
    /// Each class holds at least one sample.
    pub(super) fn fit(classes: &[Vec<&[f32]>], features: usize) -> Result<Lda> {
        let dimension = classes[0][0].len();
        let columns = |samples: &[&[f32]]| DMatrix::from_fn(dimension, samples.len(), |n, k| f64::from(samples[k][n]));
        let total = scatter(columns(&classes.concat()));
        let ridge = DMatrix::identity(dimension, dimension) * (RIDGE * total.trace() / dimension as f64);
        let within = classes.iter().fold(ridge, |sum, class| sum + scatter(columns(class)));
        let whiten = within.cholesky().and_then(|factor| factor.l().try_inverse());
        let whiten = whiten.context("the pictures are all alike, so nothing can be fitted to them")?;
        // Total scatter has the directions that between-class scatter has, and goes on where few classes run out.
        let eigen = (&whiten * total * whiten.transpose()).symmetric_eigen();
        let mut order: Vec<usize> = (0..dimension).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        Ok(Lda((eigen.eigenvectors.select_columns(&order[..features]).transpose() * whiten).cast()))
    }

    pub(super) fn project(&self, sample: &[f32]) -> Vec<f32> {
        (&self.0 * DVector::from_column_slice(sample)).data.into()
    }
}

fn scatter(mut samples: DMatrix<f64>) -> DMatrix<f64> {
    let mean = samples.column_mean();
    samples.column_iter_mut().for_each(|mut sample| sample -= &mean);
    &samples * samples.transpose()
}
