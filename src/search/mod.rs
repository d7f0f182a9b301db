//! Finds the enrolled hand that a probe belongs to.
