//! Measurement: drawn hands, accuracy, speed, protection, and the paper's baseline.

pub mod audit;
pub mod bench;
pub mod dataset;
pub mod desk_bench;
pub mod drawn;
pub mod fingers;
pub mod fit;
pub mod hands;
pub mod page;
pub mod paper;
pub mod stages;
pub mod stats;
