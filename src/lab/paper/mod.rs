//! The hand paper's scheme as written, for measuring only.
