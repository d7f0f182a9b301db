//! Measures fingerprint accuracy.
