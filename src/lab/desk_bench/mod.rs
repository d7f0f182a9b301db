//! Times the desk's work on a large store.
