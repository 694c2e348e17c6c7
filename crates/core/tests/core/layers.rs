//! Dependencies between the workspace's packages run one way, as `docs/internals/architecture.md` says.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use serde_json::Value;

const SERVICES: &[&str] = &["ingest", "reducer", "projector", "agent-runner"];
const CLIENT_APPS: &[&str] = &["terminal", "bridges", "capture"];
/// These need a server's database or bus.
const SERVER_SIDE: &[&str] = &["journal", "access", "host", "quotas", "store", "bus"];

/// A package may use only those in the layers below its own.
const LAYERS: &[&[&str]] = &[
    &["turnlog"],
    SERVICES,
    &["access"],
    &["journal"],
    &["host"],
    &["quotas"],
    &["store", "bus"],
    CLIENT_APPS,
    &["command-line"],
    &["client", "local", "egress", "tools"],
    &["views", "responses"],
    &["model", "sources", "search"],
    &["history", "redact"],
    &["core"],
    &["proto"],
];

struct Package {
    /// Its folder's parent, such as `crates`.
    group: String,
    uses: BTreeSet<String>,
    uses_in_tests: BTreeSet<String>,
}

fn short_name(package: &Value) -> String {
    package["name"].as_str().unwrap().trim_start_matches("turnlog-").to_owned()
}

fn packages() -> BTreeMap<String, Package> {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();

    let packages = metadata["packages"].as_array().unwrap().iter().map(|package| {
        let used = |is_dev: bool| {
            let ours =
                package["dependencies"].as_array().unwrap().iter().filter(|used| used["path"].is_string());
            ours.filter(|used| (used["kind"] == "dev") == is_dev).map(short_name).collect()
        };
        let group = package["manifest_path"].as_str().unwrap().rsplit('/').nth(2).unwrap().to_owned();
        (short_name(package), Package { group, uses: used(false), uses_in_tests: used(true) })
    });
    packages.collect()
}

fn layer(name: &str) -> usize {
    LAYERS.iter().position(|layer| layer.contains(&name)).unwrap_or_else(|| panic!("{name} is in no layer"))
}

/// The test rigs are in no layer, so no part of the product can be built with them.
#[test]
fn each_package_uses_only_the_layers_below_it() {
    let packages = packages();
    assert!(packages["turnlog"].uses.contains("ingest"));

    for (name, package) in packages.iter().filter(|(_, package)| package.group != "testing") {
        let own = layer(name);
        for used in &package.uses {
            assert!(layer(used) > own, "{name} uses {used}, which is not below it");
        }
    }
}

#[test]
fn only_the_binary_imports_a_service() {
    for (name, package) in packages().iter().filter(|(name, _)| *name != "turnlog") {
        for used in package.uses.union(&package.uses_in_tests) {
            assert!(!SERVICES.contains(&used.as_str()), "{name} uses the service {used}");
        }
    }
}

#[test]
fn the_client_apps_use_nothing_of_the_server_and_no_service_uses_them() {
    let packages = packages();

    for name in CLIENT_APPS {
        assert!(SERVER_SIDE.iter().all(|used| !packages[*name].uses.contains(*used)), "{name}");
    }
    for name in SERVICES.iter().chain(SERVER_SIDE) {
        for used in packages.get(*name).iter().flat_map(|package| &package.uses) {
            assert_eq!(packages[used].group, "crates", "{name} uses {used}");
        }
    }
}
