//! The settings of one site.
