//! Generalised Index-of-Max hashing.
