//! Regions of a hand as real vectors.
