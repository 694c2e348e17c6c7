//! Reading a screenshot in the forms that tools print one.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use turnlog_core::limits;

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
const PREFIXES: [&[u8]; 2] = [b"base64:", b"data:image/png;base64,"];

/// The PNG in a file, or in standard input for `-`.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let input: Box<dyn Read> =
            if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = Vec::new();
        input.take(limits::REQUEST_BYTES.max as u64).read_to_end(&mut bytes)?;

        let png = decode(bytes).context("it is not a PNG, raw or in base64")?;
        limits::PART_BYTES.check("its size", png.len())?;
        anyhow::Ok(png)
    };
    read().with_context(|| format!("cannot take the screenshot from {}", path.display()))
}

/// Empties a pipe whose screenshot is not wanted, or the program that writes to it would fail.
pub fn discard(path: &Path) {
    if path == "-" && !io::stdin().is_terminal() {
        io::copy(&mut io::stdin(), &mut io::sink()).ok();
    }
}

fn decode(mut bytes: Vec<u8>) -> Option<Vec<u8>> {
    if bytes.starts_with(SIGNATURE) {
        return Some(bytes);
    }

    bytes.retain(|byte| !byte.is_ascii_whitespace() && *byte != b'=');
    let base64 = PREFIXES.iter().find_map(|prefix| bytes.strip_prefix(*prefix)).unwrap_or(&bytes);
    BASE64_STANDARD_NO_PAD.decode(base64).ok().filter(|png| png.starts_with(SIGNATURE))
}
