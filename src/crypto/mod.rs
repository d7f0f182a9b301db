//! Turns features into records that give nothing away. Knows nothing of pictures or SQL.

pub mod draws;
pub mod giom;
pub mod keys;
pub mod ldpc;
pub mod seal;
pub mod sketch;
