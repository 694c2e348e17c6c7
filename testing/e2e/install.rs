//! A release archive, unpacked outside the checkout and used as docs/guides/install.md says.

use std::path::Path;
use std::process::Stdio;

use rustix::process::Signal;
use tokio::process::Command;

use crate::cli::user::{finish, read_until, signal, wait};
use crate::harness::TURNLOG;

/// A shell in a home that holds nothing but the archive.
fn shell(home: &Path, script: &str) -> Command {
    let path = format!("{}/.local/bin:{}", home.display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("bash");
    shell.args(["-euc", script]).current_dir(home).env_clear().env("HOME", home).env("PATH", path);
    shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    shell
}

/// The block of commands in the manual that holds `phrase`.
fn in_manual(phrase: &str) -> &'static str {
    let blocks = include_str!("../../docs/guides/install.md").split("```sh\n").skip(1);
    blocks.filter_map(|rest| rest.split("```").next()).find(|block| block.contains(phrase)).unwrap()
}

#[tokio::test]
async fn the_archive_installs_a_program_that_needs_no_checkout() {
    let home = tempfile::tempdir().unwrap();
    let run = async |script: &str| finish(&mut shell(home.path(), script), b"").await.success();

    let mut package = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/package"));
    let packaged = package
        .arg(home.path())
        .env("TURNLOG_PROGRAM", TURNLOG)
        .env("TURNLOG_ARCHIVE_ONLY", "1")
        .output()
        .await
        .unwrap();
    assert!(packaged.status.success(), "{}", String::from_utf8_lossy(&packaged.stderr));
    run(in_manual("tar --extract")).await;

    let mut dev = shell(home.path(), "exec ~/.local/bin/turnlog dev --listen 127.0.0.1:0");
    let mut server = dev.stderr(Stdio::inherit()).spawn().unwrap();
    read_until(&mut server.stdout, "/env\n").await;

    let printed = run(&format!("cd turnlog-*/\n{}", in_manual("turnlog import"))).await;
    assert!(printed.starts_with("demo\n") && printed.contains("\n## Turn 1\n"), "{printed}");
    let console = run(r#". .local/share/turnlog/dev/env; curl -fsS "$TURNLOG_URL/console/main.js""#).await;
    assert!(console.contains("import "), "{console}");

    let notices = run("cat turnlog-*/THIRD-PARTY-NOTICES").await;
    assert!(notices.contains("======== tokio 1.") && notices.contains("Tokio Contributors"));
    let is_bare = |section: &&str| section.trim().lines().count() == 1;
    assert_eq!(notices.split("\n======== ").skip(1).find(is_bare), None);

    let package = run("ls turnlog-*/clients/typescript").await;
    assert!(package.contains("src\n") && !package.contains("node_modules"), "{package}");

    let complete = "source turnlog-*/completions/turnlog.bash
        COMP_WORDS=(turnlog export s --format mark) COMP_CWORD=4
        _turnlog turnlog mark --format; echo ${COMPREPLY[*]}";
    assert_eq!(run(complete).await, "markdown\n");

    signal(&server, Signal::TERM);
    wait(server).await.success();
}
