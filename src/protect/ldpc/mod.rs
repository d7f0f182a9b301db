//! The error-correcting code behind a sketch.
