//! The site key and the keys derived from it.
