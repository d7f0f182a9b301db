//! Enrolment and identification against the store.
