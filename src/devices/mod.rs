//! Cameras and fingerprint readers.

pub mod camera;
pub(crate) mod finger_reader;
