//! Tests of pictures, cameras, drawn hands, the paper's scheme and the set-up commands.

mod paper;
