//! `turnlog dev`, from a fresh folder to a SIGKILL and back.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;

use rustix::process::Signal;
use tokio::process::{Child, Command};
use turnlog_client::Client;

use crate::cli::user::{signal, wait};
use crate::harness::events::Producer;
use crate::harness::{TURNLOG, eventually, log, soon};

fn dev(folder: &Path) -> Command {
    let mut command = Command::new(TURNLOG);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default()).kill_on_drop(true);
    command.args(["dev", "--listen", "127.0.0.1:0", "--data-dir"]).arg(folder).stdout(Stdio::piped());
    command
}

async fn start(folder: &Path) -> (Child, BTreeMap<String, String>) {
    let mut server = dev(folder).spawn().unwrap();
    soon(
        "the server to say that it is ready",
        tokio::io::AsyncReadExt::read_u8(server.stdout.as_mut().unwrap()),
    )
    .await
    .unwrap();

    let text = std::fs::read_to_string(folder.join("env")).unwrap();
    let variables = text
        .lines()
        .map(|line| line.split_once('=').unwrap())
        .map(|(name, value)| (name.into(), value.into()));
    (server, variables.collect())
}

fn client(variables: &BTreeMap<String, String>) -> Client {
    Client::builder(&variables["TURNLOG_URL"], &variables["TURNLOG_API_KEY"]).build().unwrap()
}

async fn is_listening(url: &str) -> bool {
    let port = reqwest::Url::parse(url).unwrap().port().unwrap();
    tokio::net::TcpStream::connect(("127.0.0.1", port)).await.is_ok()
}

#[tokio::test]
async fn dev_keeps_its_data_and_keys_and_leaves_no_server_behind() {
    let folder = tempfile::tempdir().unwrap();
    let (mut server, before) = start(folder.path()).await;
    assert!(before.keys().eq([
        "DATABASE_URL",
        "NATS_URL",
        "TURNLOG_ADMIN_KEY",
        "TURNLOG_API_KEY",
        "TURNLOG_URL"
    ]));
    client(&before).append("s", Producer::new("r").turn("a", "b")).await.unwrap();

    let second = wait(dev(folder.path()).stderr(Stdio::piped()).spawn().unwrap()).await;
    assert!(second.stderr.contains("in use") && folder.path().join("env").exists());

    server.kill().await.unwrap();
    for name in ["DATABASE_URL", "NATS_URL"] {
        eventually(name, async || (!is_listening(&before[name]).await).then_some(())).await;
    }

    let (mut server, after) = start(folder.path()).await;
    assert_eq!(after["TURNLOG_API_KEY"], before["TURNLOG_API_KEY"]);
    assert_eq!(log(&client(&after), "s").await.len(), 7);

    signal(&server, Signal::TERM);
    assert!(soon("the server to stop", server.wait()).await.unwrap().success());
    assert!(!is_listening(&after["DATABASE_URL"]).await && !folder.path().join("env").exists());
}
