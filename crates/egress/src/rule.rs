//! Which addresses a tenant's agents may reach. This is pure: it looks nothing up.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use reqwest::Url;

const LOOPBACK: &str = "a loopback address";
const PRIVATE: &str = "a private address";
const LINK_LOCAL: &str = "a link-local address";
const SPECIAL: &str = "an address that is not public";

/// What IANA's special-purpose registry does not call globally reachable, and multicast.
const NOT_PUBLIC_V4: &[(Ipv4Net, &str)] = &[
    (v4([0, 0, 0, 0], 8), SPECIAL),
    (v4([10, 0, 0, 0], 8), PRIVATE),
    (v4([100, 64, 0, 0], 10), PRIVATE),
    (v4([127, 0, 0, 0], 8), LOOPBACK),
    // Azure's machines reach their host here, though the address lies in a public range.
    (v4([168, 63, 129, 16], 32), SPECIAL),
    (v4([169, 254, 0, 0], 16), LINK_LOCAL),
    (v4([172, 16, 0, 0], 12), PRIVATE),
    (v4([192, 0, 0, 0], 24), SPECIAL),
    (v4([192, 0, 2, 0], 24), SPECIAL),
    (v4([192, 88, 99, 0], 24), SPECIAL),
    (v4([192, 168, 0, 0], 16), PRIVATE),
    (v4([198, 18, 0, 0], 15), SPECIAL),
    (v4([198, 51, 100, 0], 24), SPECIAL),
    (v4([203, 0, 113, 0], 24), SPECIAL),
    (v4([224, 0, 0, 0], 3), SPECIAL),
];

/// No IPv6 address outside this network is public.
const GLOBAL_UNICAST: Ipv6Net = v6(0x2000, 0, 3);
const NOT_PUBLIC_V6: &[(Ipv6Net, &str)] = &[
    (Ipv6Net::new_assert(Ipv6Addr::LOCALHOST, 128), LOOPBACK),
    (v6(0xfc00, 0, 7), PRIVATE),
    (v6(0xfe80, 0, 10), LINK_LOCAL),
    // Teredo, which is among these, and 6to4 are tunnels to any IPv4 address.
    (v6(0x2001, 0, 23), SPECIAL),
    (v6(0x2002, 0, 16), SPECIAL),
    (v6(0x2001, 0xdb8, 32), SPECIAL),
    (v6(0x3fff, 0, 20), SPECIAL),
];
/// A network with only IPv6 reaches all of IPv4 through these.
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 96);

const fn v4([a, b, c, d]: [u8; 4], prefix_bits: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, d), prefix_bits)
}

const fn v6(first: u16, second: u16, prefix_bits: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(first, second, 0, 0, 0, 0, 0, 0), prefix_bits)
}

/// Public addresses, and whatever else the operator allows. By default that is nothing.
#[derive(Clone, Debug, Default)]
pub struct Rule {
    allows_all: bool,
    networks: Vec<IpNet>,
    hosts: Vec<String>,
}

/// An address that the rule does not allow. It does not say what a name resolved to, which is the operator's
/// business.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{host} leads to {kind}, which Turnlog may not reach unless the operator lists it in TURNLOG_EGRESS_ALLOW"
)]
pub struct Refused {
    host: String,
    kind: &'static str,
}

impl Rule {
    /// The rule that refuses nothing.
    pub fn all() -> Rule {
        Rule { allows_all: true, ..Rule::default() }
    }

    pub(super) fn allows_all(&self) -> bool {
        self.allows_all
    }

    /// Judges a URL as far as that needs no look-up, and gives the name that remains to be judged, if any.
    ///
    /// The URL has been parsed as the client parses it, so every spelling of an IP address is the usual one.
    pub fn check_url<'a>(&self, url: &'a Url) -> Result<Option<&'a str>, Refused> {
        let Some(host) = url.host_str().filter(|host| !self.allows_host(host)) else { return Ok(None) };

        match host.trim_matches(['[', ']']).parse() {
            Ok(address) => self.check(host, address).map(|()| None),
            Err(_) => Ok(Some(host)),
        }
    }

    /// Those of a host's addresses that may be reached. It is refused if it has some, and none may.
    pub fn filter(&self, host: &str, mut addresses: Vec<IpAddr>) -> Result<Vec<IpAddr>, Refused> {
        let first_refusal = addresses.iter().find_map(|address| self.check(host, *address).err());
        addresses.retain(|address| self.check(host, *address).is_ok());

        first_refusal.filter(|_| addresses.is_empty()).map_or(Ok(addresses), Err)
    }

    fn check(&self, host: &str, address: IpAddr) -> Result<(), Refused> {
        let address = unwrapped(address);
        let is_listed =
            self.allows_host(host) || self.networks.iter().any(|network| network.contains(&address));

        match kind_unless_public(address) {
            Some(kind) if !is_listed => Err(Refused { host: host.to_owned(), kind }),
            _ => Ok(()),
        }
    }

    fn allows_host(&self, host: &str) -> bool {
        self.allows_all
            || self.hosts.iter().any(|listed| listed.eq_ignore_ascii_case(host.trim_end_matches('.')))
    }
}

impl FromStr for Rule {
    type Err = String;

    /// Reads `all`, or networks, addresses and host names, separated by commas.
    fn from_str(list: &str) -> Result<Rule, String> {
        let mut rule = Rule::default();

        for entry in list.split(',').map(str::trim).filter(|entry| !entry.is_empty()) {
            if entry == "all" {
                rule.allows_all = true;
            } else if let Ok(network) = entry.parse().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)) {
                rule.networks.push(network);
            } else if is_host_name(entry) {
                rule.hosts.push(entry.trim_end_matches('.').to_owned());
            } else {
                return Err(format!(
                    "{entry:?} is not `all`, a network such as 10.0.0.0/8, an address, or a host name with no port"
                ));
            }
        }
        Ok(rule)
    }
}

/// Text that a URL parser reads as an IP address, such as `10.1`, is not a host name.
fn is_host_name(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        && Url::parse(&format!("http://{text}")).is_ok_and(|url| url.domain().is_some())
}

/// The IPv4 address that an IPv6 one only stands for, or else the same.
fn unwrapped(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(address) if NAT64.contains(&address) => {
            Ipv4Addr::from_bits(address.to_bits() as u32).into()
        }
        address => address.to_canonical(),
    }
}

fn kind_unless_public(address: IpAddr) -> Option<&'static str> {
    match address {
        IpAddr::V4(address) => {
            NOT_PUBLIC_V4.iter().find_map(|(network, kind)| network.contains(&address).then_some(*kind))
        }
        IpAddr::V6(address) => NOT_PUBLIC_V6
            .iter()
            .find_map(|(network, kind)| network.contains(&address).then_some(*kind))
            .or((!GLOBAL_UNICAST.contains(&address)).then_some(SPECIAL)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the rule calls a URL's host, if it refuses it.
    fn refused_as(allowed: &str, host: &str) -> Option<&'static str> {
        let url = Url::parse(&format!("http://{host}/v1")).unwrap();
        allowed.parse::<Rule>().unwrap().check_url(&url).err().map(|refused| refused.kind)
    }

    fn addresses(list: &str) -> Vec<IpAddr> {
        list.split_whitespace().map(|address| address.parse().unwrap()).collect()
    }

    #[test]
    fn what_is_not_public_is_refused_in_any_spelling() {
        for (kind, hosts) in [
            (
                LOOPBACK,
                "127.0.0.1 127.255.0.9:80 127.1 2130706433 0x7f000001 0177.0.0.1 127.0.0.1. １２７.0.0.1",
            ),
            (
                LOOPBACK,
                "%31%32%37.0.0.1 example.com@127.0.0.1 [::1] [0:0::0:1] [::ffff:127.0.0.1] [::ffff:7f00:1]",
            ),
            (PRIVATE, "10.0.0.0 172.16.0.1 172.31.255.255 192.168.1.1 100.64.0.1 100.127.255.255 [fd00::1]"),
            (PRIVATE, "[::ffff:10.0.0.1] [64:ff9b::10.0.0.1]"),
            (LINK_LOCAL, "169.254.0.1 0xa9fe0001 [fe80::1] [64:ff9b::a9fe:1]"),
            (
                SPECIAL,
                "0 0.0.0.0 0.1.2.3 192.0.0.8 198.19.0.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255",
            ),
            (
                SPECIAL,
                "[::] [::10.0.0.1] [::ffff:0:10.0.0.1] [64:ff9b:1::1] [2002:a00:1::] [2001::1] [fec0::1]",
            ),
            (SPECIAL, "[ff02::1] [2001:db8::1] [100::1]"),
        ] {
            for host in hosts.split(' ') {
                assert_eq!(refused_as("", host), Some(kind), "{host}");
                assert_eq!(refused_as("all", host), None, "{host}");
            }
        }
    }

    #[test]
    fn the_public_neighbours_of_those_networks_are_allowed() {
        let hosts = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 128.0.0.0 172.15.255.255 172.32.0.0 \
            223.255.255.255 [2001:200::1] [2600::1] [::ffff:11.0.0.1] [64:ff9b::11.0.0.1]";
        for host in hosts.split(' ') {
            assert_eq!(refused_as("", host), None, "{host}");
        }
    }

    #[test]
    fn a_list_allows_its_networks_and_addresses_alone() {
        let allowed = "10.1.0.0/16, 192.168.0.7,fd00::/8";
        for host in ["10.1.2.3", "[::ffff:10.1.2.3]", "192.168.0.7", "[fd00::5]"] {
            assert_eq!(refused_as(allowed, host), None, "{host}");
        }
        for host in ["10.2.0.1", "192.168.0.8", "[fc00::5]"] {
            assert_eq!(refused_as(allowed, host), Some(PRIVATE), "{host}");
        }
    }

    #[test]
    fn a_name_keeps_only_its_allowed_addresses_unless_it_is_listed() {
        let rule: Rule = "Models.internal".parse().unwrap();
        let (mixed, inside) = (addresses("10.0.0.1 11.0.0.1 ::1"), addresses("10.0.0.1"));

        assert_eq!(rule.filter("a.example", mixed), Ok(addresses("11.0.0.1")));
        assert_eq!(rule.filter("models.internal.", inside.clone()), Ok(inside.clone()));
        for host in ["x.models.internal", "models.internal.example"] {
            let message = rule.filter(host, inside.clone()).unwrap_err().to_string();
            assert!(message.starts_with(host) && !message.contains("10.0.0.1"), "{message}");
        }
    }

    #[test]
    fn an_entry_that_could_never_match_is_an_error() {
        for entry in ["localhost:8080", "http://localhost", "*.internal", "10.0.0.0/33", "10.1"] {
            assert!(entry.parse::<Rule>().unwrap_err().contains(entry));
        }
    }
}
