//! Measures the protection of stored records.
