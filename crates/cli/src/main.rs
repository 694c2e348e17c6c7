//! The `turnlog` command.

fn main() {}
