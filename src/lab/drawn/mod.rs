//! Hands that the program draws.
