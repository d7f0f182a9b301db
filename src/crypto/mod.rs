//! Keys, sealing, frozen random draws, an LDPC code and gIoM hashing. Knows nothing of pictures, hands or SQL.

pub mod draws;
pub mod giom;
pub mod keys;
pub mod ldpc;
pub mod seal;
