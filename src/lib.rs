//! A front-desk time clock that knows people by their palm and stores only protected templates.
//!
//! Data moves down this list and never back up: [`camera`] and [`picture`], [`hand`], [`features`], [`protect`],
//! [`search`], then [`store`]. [`desk`], [`vault`] and [`recognizer`] are the operations that both the [`kiosk`] and
//! the [`cli`] call. [`lab`] measures all of it.

pub mod attendance;
pub mod camera;
pub mod cli;
pub mod desk;
pub mod doctor;
pub mod features;
pub mod fingerprint;
pub mod folder;
pub mod hand;
pub mod home;
pub mod kiosk;
pub mod lab;
pub mod lanes;
pub mod model;
pub mod picture;
pub mod protect;
pub mod recognizer;
pub mod search;
pub mod settings;
pub mod store;
pub mod timing;
pub mod tui;
pub mod vault;
