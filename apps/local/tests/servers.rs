//! Real Postgres and NATS servers, started, stopped and killed.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail as the test does")]

use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, kill_process, kill_process_group};
use sqlx::{Connection, PgConnection};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use turnlog_local::{Error, Nats, NatsOptions, Postgres, Process, Signal, tethered};

/// Only its owner may enter it, as with root's home, and its name is one that a shell would trip over.
fn private_folder() -> TempDir {
    tempfile::Builder::new()
        .prefix("it's a $dir é")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
        .unwrap()
}

async fn ask(url: &str, query: &'static str) -> String {
    let mut connection = PgConnection::connect(url).await.unwrap();
    sqlx::query_scalar(query).fetch_one(&mut connection).await.unwrap()
}

async fn store_note(url: &str) {
    let mut connection = PgConnection::connect(url).await.unwrap();
    sqlx::query("CREATE TABLE notes AS SELECT 'kept' AS note").execute(&mut connection).await.unwrap();
}

async fn stored_note(url: &str) -> String {
    ask(url, "SELECT note FROM notes").await
}

async fn connect_nats(url: &str) -> Result<async_nats::Client, async_nats::ConnectError> {
    let (token, address) = url.trim_start_matches("nats://").split_once('@').unwrap();
    async_nats::ConnectOptions::with_token(token.to_owned()).connect(address).await
}

/// Waits until nothing but zombies is left in a process group.
async fn group_ends(group: u32) {
    let is_alive = || {
        let table = Command::new("ps").args(["-A", "-o", "pgid=", "-o", "stat="]).output().unwrap().stdout;
        let table = String::from_utf8(table).unwrap();
        assert!(!table.is_empty());
        let mut rows = table.lines().filter_map(|row| row.trim().split_once(' '));
        rows.any(|(id, state)| id == group.to_string() && !state.contains('Z'))
    };
    let wait = async {
        while is_alive() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait).await.unwrap();
}

#[tokio::test]
async fn postgres_is_private_durable_and_knows_unicode() {
    let folder = private_folder();
    let postgres = Postgres::start(&folder).await.unwrap();
    let password = fs::read_to_string(folder.path().join("password")).unwrap();

    let settings = "SELECT concat_ws(' ', current_setting('listen_addresses'), current_setting('fsync'),
                                     current_setting('server_encoding'), lower('É'))";
    assert_eq!(ask(postgres.url(), settings).await, "127.0.0.1 on UTF8 é");
    assert_eq!(fs::metadata(folder.path().join("password")).unwrap().permissions().mode() & 0o777, 0o600);

    let refusal = PgConnection::connect(&postgres.url().replace(password.trim(), "wrong")).await.unwrap_err();
    assert!(refusal.to_string().contains("password authentication failed"), "{refusal}");
}

#[tokio::test]
async fn postgres_keeps_its_data_and_url_through_a_crash_and_a_stop() {
    let folder = private_folder();
    let mut postgres = Postgres::start(&folder).await.unwrap();
    let url = postgres.url().to_owned();
    store_note(&url).await;

    postgres.kill().await;
    assert!(postgres.exited().await.to_string().contains("SIGKILL"));
    postgres.restart().await.unwrap();
    assert_eq!(stored_note(&url).await, "kept");

    let pid = postgres.pid();
    drop(postgres);
    group_ends(pid).await;
    let _postgres = Postgres::start(&folder).await.unwrap();
    assert_eq!(stored_note(&url).await, "kept");
}

#[tokio::test]
async fn data_of_a_major_that_is_not_installed_names_the_package() {
    let folder = private_folder();
    fs::create_dir(folder.path().join("data")).unwrap();
    fs::write(folder.path().join("data/PG_VERSION"), "99\n").unwrap();

    let error = Postgres::start(&folder).await.err().unwrap().to_string();

    assert!(error.starts_with("Postgres 99, which made this data, is not installed"), "{error}");
    assert!(error.contains("the PATH"), "{error}");
    assert!(error.contains("postgresql-99") || error.contains("postgresql@99"), "{error}");
}

#[tokio::test]
async fn nats_needs_its_token_and_comes_back_at_the_same_url() {
    let folder = private_folder();
    let mut nats = Nats::start(&folder, NatsOptions { max_payload: Some(65_536) }).await.unwrap();
    let url = nats.url().to_owned();
    assert!(connect_nats(&url.replace("nats://", "nats://wrong")).await.is_err());

    nats.kill().await;
    assert!(connect_nats(&url).await.is_err());
    nats.restart().await.unwrap();

    let server = connect_nats(&url).await.unwrap().server_info();
    assert_eq!((server.host.as_str(), server.max_payload), ("127.0.0.1", 65_536));
}

#[tokio::test]
async fn a_server_moves_when_its_last_port_is_taken() {
    let folder = private_folder();
    let squatter = TcpListener::bind("127.0.0.1:0").unwrap();
    for name in ["postgres", "nats"] {
        fs::create_dir(folder.path().join(name)).unwrap();
        fs::write(folder.path().join(name).join("port"), squatter.local_addr().unwrap().port().to_string())
            .unwrap();
    }

    let (postgres, nats) = start_both(folder.path()).await;

    assert_eq!(ask(postgres.url(), "SELECT 'here'").await, "here");
    connect_nats(nats.url()).await.unwrap();
}

#[tokio::test]
async fn a_folder_in_use_is_refused_and_its_server_goes_on() {
    let folder = private_folder();
    let nats = Nats::start(&folder, NatsOptions::default()).await.unwrap();

    let error = Nats::start(&folder, NatsOptions::default()).await.err().unwrap();

    assert!(
        matches!(&error, Error::InUse { owner, .. } if *owner == std::process::id().to_string()),
        "{error}"
    );
    connect_nats(nats.url()).await.unwrap();
}

#[tokio::test]
async fn a_failed_start_quotes_the_log() {
    let options = NatsOptions { max_payload: Some(1 << 40) };

    let error = Nats::start(&private_folder(), options).await.err().unwrap().to_string();

    assert!(error.starts_with("NATS did not start") && error.contains("max_payload"), "{error}");
}

#[tokio::test]
async fn what_a_program_leaves_behind_ends_with_it() {
    let mut command = tethered("/bin/sh");
    command.args(["-c", "sleep 600 & exit 3"]);
    let process = Process::spawn(command).unwrap();

    assert_eq!(process.exited().await.code(), Some(3));
    group_ends(process.pid()).await;
}

#[tokio::test]
async fn servers_ignore_their_owners_ctrl_c_but_end_with_it_and_can_start_again_at_once() {
    let folder = private_folder();
    let mut owner = tokio::process::Command::new(std::env::current_exe().unwrap())
        .args(["--ignored", "--exact", "owning_process", "--nocapture"])
        .env("FOLDER", folder.path())
        .process_group(0)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(owner.stderr.take().unwrap()).lines();
    let mut next_line = async || lines.next_line().await.unwrap().unwrap();
    let pids: [u32; 2] = [next_line().await.parse().unwrap(), next_line().await.parse().unwrap()];
    let pid = |id: u32| Pid::from_raw(id.try_into().unwrap()).unwrap();

    kill_process_group(pid(owner.id().unwrap()), Signal::INT).unwrap();
    assert_eq!(next_line().await, "drained");

    // Even a server that cannot hear a signal must end.
    kill_process(pid(pids[1]), Signal::STOP).unwrap();
    owner.start_kill().unwrap();
    let (postgres, _nats) = start_both(folder.path()).await;

    assert_eq!(stored_note(postgres.url()).await, "kept");
    for pid in pids {
        group_ends(pid).await;
    }
}

#[tokio::test]
#[ignore = "the test above runs it, and kills it"]
async fn owning_process() {
    let mut ctrl_c = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::interrupt()).unwrap();
    let (postgres, nats) = start_both(Path::new(&std::env::var("FOLDER").unwrap())).await;
    eprintln!("{}\n{}", postgres.pid(), nats.pid());

    ctrl_c.recv().await;
    store_note(postgres.url()).await;
    connect_nats(nats.url()).await.unwrap();
    eprintln!("drained");

    postgres.exited().await;
}

async fn start_both(folder: &Path) -> (Postgres, Nats) {
    let nats = Nats::start(folder.join("nats"), NatsOptions::default());
    tokio::try_join!(Postgres::start(folder.join("postgres")), nats).unwrap()
}
