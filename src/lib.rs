//! A front-desk time clock that knows people by their palm and stores only protected templates.
//!
//! Each part imports only parts that `docs/code.md` lists before it, and `tests/layers.rs` holds them to that.

pub mod app;
pub mod attendance;
pub mod biometrics;
mod commands;
pub mod crypto;
pub mod devices;
pub mod files;
pub mod imaging;
pub mod lab;
pub mod simd;
pub mod store;
pub mod synthetic;
pub mod timing;
pub mod ui;

pub use commands::main;
