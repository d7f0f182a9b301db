//! Error rates and their confidence bounds.
