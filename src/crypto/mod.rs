//! Keys, sealing, frozen random draws, an LDPC code and gIoM hashing. Knows nothing of pictures, hands or SQL.

pub mod draws;
pub(crate) mod giom;
pub mod keys;
pub mod ldpc;
pub(crate) mod seal;
