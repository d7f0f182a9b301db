//! Every operation, with its checks, its transaction and its audit entry.

pub mod desk;
pub mod doctor;
pub mod fingers;
pub mod home;
pub mod model;
pub mod recognizer;
pub mod settings;
pub mod vault;
