//! Measurement: accuracy, speed, protection, and the paper's baseline.

mod audit;
pub mod bench;
pub(crate) mod commands;
pub mod dataset;
pub mod desk_bench;
pub mod fingers;
mod fit;
mod hands;
mod page;
pub mod paper;
pub mod stats;
