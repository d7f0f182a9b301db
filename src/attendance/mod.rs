//! Punch rules, shifts, reports and exports.
