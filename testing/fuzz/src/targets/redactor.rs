//! The redactor. An input is two secrets and a text, parted by U+0000. In the text, `$1` and `$2` are the secrets.

use serde_json::Value;
use turnlog_core::json;
use turnlog_redact::{MASK, MIN_SECRET_BYTES, Redactor, is_masked_text};

use crate::input::{deltas, texts};

/// No spelling of such a secret is long enough to be searched for by itself.
const MAX_COMPARED_BYTES: usize = 40;

pub fn check(input: &[u8]) {
    let input = String::from_utf8_lossy(&input[..input.len().min(300)]);
    let [first, second, text] = input.splitn(3, '\0').collect::<Vec<_>>()[..] else { return };
    let text = text.replace("$1", first).replace("$2", second);
    let redactor = Redactor::new([first, second]);

    let assert_hidden = |masked: &str| {
        for secret in [first.trim(), second.trim()].iter().filter(|secret| secret.len() >= MIN_SECRET_BYTES) {
            assert!(!masked.split(MASK).any(|shown| shown.contains(secret)), "{secret:?} is in {masked:?}");
        }
    };

    let masked = redactor.redact(&text);
    assert_hidden(&masked);
    if redactor.occurrences(&text).is_empty() {
        assert_eq!(masked, text);
    }
    assert!(is_masked_text(&masked, &text) || first.contains('\n') || second.contains('\n'));

    let mut stream = redactor.stream();
    let streamed =
        deltas(&text).iter().map(|delta| stream.push(delta)).collect::<String>() + &stream.finish();
    assert_hidden(&streamed);
    // A stream does not wait for the lines of a secret that have prefixes, and a long one may overlap itself.
    if [first, second].iter().all(|secret| !secret.contains('\n') && secret.len() <= MAX_COMPARED_BYTES) {
        assert_eq!(streamed, masked);
    }

    assert!(json::check(&redactor.redact_json(&text)).is_ok() || json::check(&text).is_err());
    let escaped: String = text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect();
    let masked: Value = serde_json::from_str(&redactor.redact_json(&format!("\"{escaped}\""))).unwrap();
    assert_hidden(masked.as_str().unwrap());
}

pub fn seeds() -> Vec<Vec<u8>> {
    texts(&[
        "sk-12345678\x0012345678-ab\0Use $1-ab, $2 and sk-123[… 9 bytes cut …]5678 or sk-12",
        "pass\"wörd\\1\x00123456789\0{\"a\": \"pass\\\"w\\u00f6rd\\\\1\", \"b\": $2}",
        "-----KEY-----\r\nMIIBVgIBADANBgkq\r\nAb3=\0abababab\0$1$2ab\nMIIBVgIBADANBgkq",
    ])
}
