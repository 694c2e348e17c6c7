//! Runs the target that `TURNLOG_FUZZ_TARGET` names, after writing its seeds into the folder `TURNLOG_FUZZ_SEEDS`.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use turnlog_fuzz::{TARGETS, Target, mutate};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("TURNLOG_FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).expect("TURNLOG_FUZZ_TARGET names a target")
});

fn write_seeds() {
    let Some(folder) = env::var_os("TURNLOG_FUZZ_SEEDS") else { return };
    for (number, seed) in (TARGET.seeds)().iter().enumerate() {
        fs::write(Path::new(&folder).join(format!("seed-{number}")), seed)
            .expect("the folder can be written");
    }
}

fuzz_target!(init: write_seeds(), |input: &[u8]| (TARGET.check)(input));

fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
    match mutate::records(&buffer[..size], seed).filter(|changed| changed.len() <= max_size) {
        Some(changed) => {
            buffer[..changed.len()].copy_from_slice(changed.as_bytes());
            changed.len()
        }
        None => fuzzer_mutate(buffer, size, max_size),
    }
});
