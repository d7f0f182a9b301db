//! Every operation, with its checks, its transaction and its audit entry. Nothing else writes to the store.

pub mod backup;
pub mod desk;
pub mod doctor;
pub mod fingers;
pub mod home;
pub mod model;
pub mod recognizer;
pub mod settings;
mod shelf;
pub mod upkeep;
pub mod vault;
