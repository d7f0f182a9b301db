//! Cameras and fingerprint readers.

pub mod camera;
pub mod finger_reader;
