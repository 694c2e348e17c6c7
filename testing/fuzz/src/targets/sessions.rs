//! `decide`, `fold` and every view, on any commands.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::commands::play;

pub fn check(input: &[u8]) {
    play(input).check();
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut random = StdRng::seed_from_u64(0);
    (1..=30).map(|size| (0..size * 50).map(|_| random.random()).collect()).collect()
}
