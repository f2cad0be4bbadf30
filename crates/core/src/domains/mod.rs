//! What is known of values besides their verdicts.

pub(crate) mod known_bits;
pub(crate) mod undefined;
