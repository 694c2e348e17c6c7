//! Dependencies between the workspace's packages run one way, as `docs/architecture.md` says.

use std::process::Command;

use serde_json::Value;

/// A package may use only those in the layers below its own. So no service uses another.
const LAYERS: &[&[&str]] = &[
    &["turnlog"],
    &["ingest", "reducer", "projector", "agent-runner"],
    &["journal"],
    &["host"],
    &["store", "bus"],
    &["testbed", "scripted-model"],
    &["prompt", "client", "local"],
    &["sources", "views", "tools"],
    &["redact"],
    &["core"],
    &["proto"],
];
/// These serve tests and benchmarks, and no part of the product is built with them.
const FOR_TESTS: [&str; 2] = ["testbed", "scripted-model"];

fn short_name(package: &Value) -> &str {
    package["name"].as_str().unwrap().trim_start_matches("turnlog-")
}

/// From 1 at the top. The programs outside `crates` and `services`, such as the benchmarks, are above them all.
fn layer(name: &str, folder: &Value) -> usize {
    let Some(index) = LAYERS.iter().position(|layer| layer.contains(&name)) else {
        let is_product = ["crates", "services"].iter().any(|parent| {
            folder.as_str().unwrap().trim_end_matches("/Cargo.toml").ends_with(&format!("/{parent}/{name}"))
        });
        assert!(!is_product, "{name} is in no layer");
        return 0;
    };
    index + 1
}

#[test]
fn each_package_uses_only_the_layers_below_it() {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();

    let mut use_count = 0;
    for package in metadata["packages"].as_array().unwrap() {
        let user = short_name(package);
        let user_layer = layer(user, &package["manifest_path"]);
        let dependencies = package["dependencies"].as_array().unwrap().iter();

        for dependency in dependencies.filter(|used| used["path"].is_string() && used["kind"] != "dev") {
            let used = short_name(dependency);
            assert!(
                layer(used, &dependency["path"]) > user_layer,
                "{user} uses {used}, which is not below it"
            );
            assert!(user_layer == 0 || !FOR_TESTS.contains(&used), "{user} uses {used}, which is for tests");
            use_count += 1;
        }
    }
    assert!(use_count > 0);
}
