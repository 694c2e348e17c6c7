//! The egress rule, which looks nothing up. An input is the operator's list on one line, and then a URL's host.

use std::net::IpAddr;

use reqwest::Url;
use turnlog_egress::Rule;

use crate::input::texts;

pub fn check(input: &[u8]) {
    let input = String::from_utf8_lossy(input);
    let (list, host) = input.split_once('\n').unwrap_or(("", &input));
    let rule = list.parse::<Rule>();
    let entries: Result<Vec<Rule>, _> = list.split(',').map(str::parse).collect();
    assert_eq!(rule.is_ok(), entries.is_ok());

    let Ok(url) = Url::parse(&format!("http://{host}")) else { return };
    match Rule::default().check_url(&url) {
        Ok(Some(name)) => assert_eq!(url.domain(), Some(name), "an address is left to the resolver"),
        Ok(None) => assert!(!is_inside(url.host_str().unwrap().trim_matches(['[', ']']).parse().unwrap())),
        Err(_) => assert_eq!(url.domain(), None),
    }

    // A list allows what its entries do, and no more.
    let (Ok(rule), Ok(entries)) = (rule, entries) else { return };
    assert_eq!(rule.check_url(&url).is_ok(), entries.iter().any(|entry| entry.check_url(&url).is_ok()));
}

/// What the standard library knows not to be public. The rule has its own tables.
fn is_inside(address: IpAddr) -> bool {
    let address = address.to_canonical();
    let is_local = match address {
        IpAddr::V4(v4) => v4.is_private() || v4.is_link_local() || v4.is_broadcast() || v4.is_documentation(),
        IpAddr::V6(v6) => v6.is_unique_local() || v6.is_unicast_link_local(),
    };
    is_local || address.is_loopback() || address.is_unspecified() || address.is_multicast()
}

pub fn seeds() -> Vec<Vec<u8>> {
    texts(&[
        "10.0.0.0/8, localhost.\n0x7f.1:80/a",
        "::1,all\n[::ffff:127.0.0.1]",
        "fc00::/7\nu@[64:ff9b::7f00:1]",
        "é.test",
    ])
}
