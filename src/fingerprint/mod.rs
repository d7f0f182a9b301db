//! Minutiae, cylinders and their comparison.
