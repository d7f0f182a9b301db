//! Least squares with a penalty on the weights, from more rows than are worth keeping.

use anyhow::{Context, Result};
use glam::Vec4;
use nalgebra::DMatrix;

use crate::biometrics::detect::palm::{FEATURES, Features, Regression};

/// Rows gathered before they are multiplied out.
const BATCH: usize = 512;
const COLUMNS: usize = FEATURES + 4;

pub(super) struct Ridge {
    /// The sums of products of features and targets.
    products: DMatrix<f64>,
    waiting: Vec<f32>,
    weight: f64,
}

impl Ridge {
    pub(super) fn new() -> Ridge {
        Ridge { products: DMatrix::zeros(COLUMNS, COLUMNS), waiting: Vec::new(), weight: 0.0 }
    }

    pub(super) fn add(&mut self, features: &Features, target: Vec4, weight: f32) {
        self.waiting.extend(features.iter().chain(&target.to_array()).map(|value| value * weight.sqrt()));
        self.weight += f64::from(weight);
        if self.waiting.len() == BATCH * COLUMNS {
            self.multiply_out();
        }
    }

    fn multiply_out(&mut self) {
        let rows = DMatrix::from_vec(COLUMNS, self.waiting.len() / COLUMNS, std::mem::take(&mut self.waiting));
        self.products += (&rows * rows.transpose()).cast::<f64>();
    }

    /// `penalty` is per row. The last feature, which is constant, is not penalised.
    pub(super) fn solve(mut self, penalty: f64) -> Result<Regression> {
        self.multiply_out();
        let mut square = self.products.view((0, 0), (FEATURES, FEATURES)).into_owned();
        for feature in 0..FEATURES - 1 {
            square[(feature, feature)] += penalty * self.weight;
        }
        let factors = square.cholesky().context("there are too few usable pictures")?;
        let weights = factors.solve(&self.products.view((0, FEATURES), (FEATURES, 4)));
        Ok(Regression(
            weights.row_iter().map(|row| Vec4::from(std::array::from_fn(|index| row[index] as f32))).collect(),
        ))
    }
}
