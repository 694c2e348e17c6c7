//! The command tools, run directly and in the sandbox. These tests need bubblewrap.

use std::path::Path;
use std::time::Duration;

use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use turnlog_tools::{Commands, Output, Sandbox, SandboxLimits};

use crate::Scratch;

async fn sandboxed() -> Scratch {
    let limits = SandboxLimits { file_bytes: 4_096, ..SandboxLimits::default() };
    Scratch::new(Commands::Sandboxed(Sandbox::probe(Path::new("bwrap"), limits).await.unwrap()))
}

async fn both_places() -> [Scratch; 2] {
    [Scratch::new(Commands::Direct), sandboxed().await]
}

/// Leaves a child in the background that holds the named pipe `alive` open for as long as it lives.
const START_CHILD: &str = "exec 3>alive; sleep 600 & echo up >&3; exec 3>&-";

async fn watch_child(scratch: &Scratch) -> pipe::Receiver {
    scratch.succeeds("exec", json!({"program": "mkfifo", "args": ["alive"]})).await;
    pipe::OpenOptions::new().open_receiver(scratch.path("alive")).unwrap()
}

async fn until_child_is_dead(mut alive: pipe::Receiver) {
    let mut said = String::new();
    tokio::time::timeout(Duration::from_secs(60), alive.read_to_string(&mut said)).await.unwrap().unwrap();
    assert_eq!(said, "up\n");
}

#[tokio::test]
async fn a_command_gives_its_output_in_order_and_its_exit_code() {
    for scratch in both_places().await {
        let output =
            scratch.run("shell", json!({"command": "echo a; echo b >&2; cat; printf c; exit 3"})).await;
        assert_eq!(output, Output::error("a\nb\nc\n[exit code 3]"));

        let literal = scratch.succeeds("exec", json!({"program": "echo", "args": ["$HOME; *"]})).await;
        assert_eq!(literal, "$HOME; *\n");
        scratch.fails("exec", json!({"program": "no-such-program"}), "No such file").await;
    }
}

#[tokio::test]
async fn long_output_keeps_both_ends() {
    for scratch in both_places().await {
        let text = scratch.succeeds("shell", json!({"command": "seq 100000"})).await;
        assert!(text.starts_with("1\n2\n") && text.ends_with("\n100000\n"), "{text}");
        assert!(text.contains("[… 588695 bytes cut …]"), "{text}");
    }
}

#[tokio::test]
async fn a_command_that_times_out_dies_with_its_children() {
    for scratch in both_places().await {
        let alive = watch_child(&scratch).await;
        let command = format!("{START_CHILD}; echo so far; wait");

        let output = scratch.run("shell", json!({"command": command, "timeout_seconds": 3})).await;

        assert_eq!(output, Output::error("so far\n[timed out after 3s, and was killed]"));
        until_child_is_dead(alive).await;
    }
}

#[tokio::test]
async fn a_background_child_ends_with_its_command() {
    for scratch in both_places().await {
        let alive = watch_child(&scratch).await;
        assert_eq!(scratch.succeeds("shell", json!({"command": START_CHILD})).await, "[no output]");
        until_child_is_dead(alive).await;
    }
}

#[tokio::test]
async fn dropping_a_call_kills_its_children() {
    for scratch in both_places().await {
        let alive = watch_child(&scratch).await;
        let call = scratch.run("shell", json!({"command": format!("{START_CHILD}; wait")}));

        let ended = tokio::select! {
            output = call => Some(output),
            _ = alive.readable() => None,
        };

        assert_eq!(ended, None);
        until_child_is_dead(alive).await;
    }
}

#[tokio::test]
async fn the_sandbox_shares_the_workspace_and_nothing_else() {
    let scratch = sandboxed().await;
    let shell = async |command: &str| scratch.succeeds("shell", json!({"command": command})).await;

    assert_eq!(shell("echo made > file; pwd").await, "/workspace\n");
    assert_eq!(scratch.succeeds("read", json!({"path": "/workspace/file"})).await, "made\n");

    let outside = scratch.folder.path().join("outside");
    scratch.fails("exec", json!({"program": "cat", "args": [outside]}), "No such file").await;
    assert_eq!(shell("for d in / /usr /dev /tmp; do test -w $d && echo $d; done").await, "/tmp\n");

    assert_eq!(shell("env | cut -d= -f1 | sort | xargs").await, "HOME LANG PATH PWD\n");
    assert_eq!(shell("whoami; id -gn; cat /etc/passwd /etc/group | wc -l").await, "sandbox\nsandbox\n2\n");
    assert_eq!(shell("grep CapEff /proc/self/status").await, "CapEff:\t0000000000000000\n");

    let host_network = std::fs::read_link("/proc/self/ns/net").unwrap();
    assert_ne!(Path::new(shell("readlink /proc/self/ns/net").await.trim()), host_network);
}

#[tokio::test]
async fn the_sandbox_holds_a_command_to_its_limits() {
    let scratch = sandboxed().await;
    scratch.fails("shell", json!({"command": "seq 100000 > big"}), "File size limit").await;
    assert_eq!(scratch.get("big").len(), 4_096);

    let limits = scratch.succeeds("shell", json!({"command": "ulimit -d; ulimit -t; ulimit -n"})).await;
    assert_eq!(limits, "2097152\n1800\n1024\n");
}

#[tokio::test]
async fn the_probe_says_why_there_is_no_sandbox() {
    let probe = async |program| {
        Sandbox::probe(Path::new(program), SandboxLimits::default()).await.unwrap_err().to_string()
    };

    assert!(probe("no-such-bwrap").await.contains("install the bubblewrap package"));
    assert!(probe("false").await.contains("`false` ended with exit status: 1"));
}

#[tokio::test]
async fn a_timeout_may_be_as_long_as_its_limit_and_no_longer() {
    let scratch = Scratch::new(Commands::Direct);
    let note = |seconds: u32| json!({"command": format!("echo {seconds} >>ran"), "timeout_seconds": seconds});

    scratch.fails("shell", note(1_801), "max_timeout, which is 1800").await;
    scratch.succeeds("shell", note(1_800)).await;
    assert_eq!(scratch.get("ran"), "1800\n");
}
