//! Keeps templates sealed under the site key.
