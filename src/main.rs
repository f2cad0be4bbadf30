//! The `wavelens` command.

fn main() {}
