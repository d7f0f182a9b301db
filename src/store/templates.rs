//! Sealed templates in the store.
