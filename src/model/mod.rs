//! Installs the landmark model.
