//! The repair of half surrogate pairs in JSON.

use serde_json::Value;
use turnlog_core::json::{self, mend_surrogates};

use crate::input::texts;

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let mended = mend_surrogates(&text);
    assert_eq!(mended.len(), text.len());
    assert_eq!(mend_surrogates(&mended), mended);
    assert_eq!(json::check(&mended).is_ok(), json::check(&text).is_ok());

    if serde_json::from_str::<Value>(&text).is_ok() {
        assert_eq!(mended, text);
    } else if text.starts_with('"') && json::check(&text).is_ok() {
        serde_json::from_str::<String>(&mended).unwrap();
    }

    // The standard library repairs the same units in the same way.
    let units: Vec<u16> = input.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect();
    let escaped: String = units.iter().map(|unit| format!("\\u{unit:04X}")).collect();
    let read: String = serde_json::from_str(&mend_surrogates(&format!("\"{escaped}\""))).unwrap();
    assert_eq!(read, String::from_utf16_lossy(&units));
}

pub fn seeds() -> Vec<Vec<u8>> {
    texts(&[r#""a\ud83d""#, r#""\ude00\ud83d\ud83d\ude00\\ud83d""#, r#"{"é\n":["\uD83D\uDE00"]}"#, "ثثܐ"])
}
