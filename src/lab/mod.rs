//! Measurement: accuracy, speed, protection, and the paper's baseline.

pub mod audit;
pub mod bench;
pub mod commands;
pub mod dataset;
pub mod desk_bench;
pub mod fingers;
pub mod fit;
pub mod hands;
pub mod page;
pub mod paper;
pub mod stats;
