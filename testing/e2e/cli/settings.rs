//! Where a command finds its server and its key.

use std::fs;

use tokio::net::TcpSocket;

use super::user::{User, bare_command, finish};
use crate::harness::cluster;

#[tokio::test]
async fn the_dev_folder_is_the_fallback_and_its_keys_go_to_its_own_server_alone() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;

    let data_home = tempfile::tempdir().unwrap();
    let run = async |arguments: &[&str], variables: &[(&str, &str)], input: &str| {
        let mut command = bare_command(arguments);
        command.env("XDG_DATA_HOME", data_home.path()).envs(variables.iter().copied());
        finish(&mut command, input.as_bytes()).await
    };
    run(&["sessions", "list"], &[], "").await.fails_with(&["turnlog dev", "TURNLOG_URL"]);

    let folder = data_home.path().join("turnlog/dev");
    let (url, key, admin_key) = (&user.url, &user.key, cluster.admin_key());
    fs::create_dir_all(&folder).unwrap();
    let settings = format!("TURNLOG_URL={url}\nTURNLOG_API_KEY={key}\nTURNLOG_ADMIN_KEY={admin_key}\n");
    fs::write(folder.join("env"), settings).unwrap();

    let import = ["import", "-", "--session", "s"];
    let event = r#"{"eventId": "e", "runId": "r", "runStarted": {}}"#;
    assert_eq!(run(&import, &[("TURNLOG_URL", "")], event).await.success(), "s\n");
    assert_eq!(user.runs("s").await.len(), 1);

    for name in ["TURNLOG_URL", "TURNLOG_PROJECTOR_URL"] {
        run(&import, &[(name, url)], event).await.fails_with(&["no key", "TURNLOG_API_KEY"]);
        run(&["tenants", "create", "x"], &[(name, url)], "").await.fails_with(&["TURNLOG_ADMIN_KEY"]);
    }

    // The new tenant has no session `s` yet, so the same event is new again.
    let new_key = run(&["tenants", "create", "acme"], &[], "").await.success();
    let outcome = run(&import, &[("TURNLOG_API_KEY", new_key.trim_end())], event).await;
    assert!(outcome.stderr.contains("1 new event,"), "{outcome:?}");

    run(&["tenants", "create", "acme"], &[], "").await.fails_with(&["already_exists"]);
    run(&["tenants", "create", "b", "--admin-key", key], &[], "").await.fails_with(&["wrong_key"]);
}

#[tokio::test]
async fn an_unreachable_server_is_one_line_with_its_address() {
    // A port that is bound, so that nobody else has it, and does not listen.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());

    let commands = [
        &["import", "-"][..],
        &["export", "s", "-f", "events"],
        &["tail", "s"],
        &["sessions", "cancel", "s"],
    ];
    for arguments in commands {
        let mut command = bare_command(arguments);
        let outcome =
            finish(command.args(["--url", &url, "--api-key", "k"]).env("RUST_BACKTRACE", "1"), b"").await;

        outcome.fails_with(&[&format!("error: cannot reach {url}: Connection refused")]);
        assert_eq!((outcome.stderr.lines().count(), &*outcome.stdout), (1, ""), "{outcome:?}");
    }
}

#[tokio::test]
async fn help_has_examples_and_no_key() {
    for arguments in [&["sessions", "list", "--help"], &["tenants", "create", "--help"]] {
        let keys = [("TURNLOG_API_KEY", "secret"), ("TURNLOG_ADMIN_KEY", "secret")];
        let help = finish(bare_command(arguments).envs(keys), b"").await.success();
        assert!(help.contains("Examples:") && help.contains("_KEY") && !help.contains("secret"), "{help}");
    }
}
