//! The landmark networks.
