//! Page tokens. No fuzzer guesses a checksum, so an input is also tried as the place in a token that has the right one.

use turnlog_core::{Reason, SessionKey};
use turnlog_host::{PagePosition, PageTokens};
use turnlog_store::{AuditPosition, MessagePosition, SessionPosition, UsageKey};

use crate::input::texts;

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let token = PageTokens::new("list", &()).after(Some(text.to_string()));

    for token in [&text, token.as_str()] {
        check_as::<u64>(token);
        check_as::<String>(token);
        check_as::<SessionKey>(token);
        check_as::<AuditPosition>(token);
        check_as::<MessagePosition>(token);
        check_as::<SessionPosition>(token);
        check_as::<UsageKey>(token);
    }
}

fn check_as<P: PagePosition>(token: &str) {
    let tokens = PageTokens::<P>::new("list", &());
    let place = match tokens.read(token) {
        Ok(Some(place)) => place,
        Ok(None) => return assert_eq!(token, ""),
        Err(fault) => return assert_eq!(fault.reason, Reason::InvalidCursor),
    };

    let lines = place.print();
    assert!(!lines.contains('\0'));
    assert_eq!(tokens.read(&tokens.after(Some(place))).unwrap().unwrap().print(), lines);

    assert!(tokens.read(&token[..token.len() - 1]).is_err(), "a cut token is taken");
    assert!(PageTokens::<P>::new("another list", &()).read(token).is_err());
    assert!(PageTokens::<P>::new("list", &"a question".to_owned()).read(token).is_err());
}

pub fn seeds() -> Vec<Vec<u8>> {
    let uuid = "0190a8c0-0000-7000-8000-000000000001";
    texts(&["7", "é", &format!("{uuid}\n7"), &format!("-7\n{uuid}"), "20000\nmodel\nsession"])
}
