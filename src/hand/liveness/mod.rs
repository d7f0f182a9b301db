//! Tells a moving hand from a picture of one.
