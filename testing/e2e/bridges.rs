//! The bridge to Claude Code, with a stand-in that replays its recordings. `scripts/interop` runs opencode.

#[cfg(target_os = "linux")]
mod takeover;

use std::fs::{self, File};
use std::{io, thread};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Child;
use turnlog_client::v1::{ClearContextRequest, Role, Run, RunStatus, SendMessageRequest};
use turnlog_testbed::Cluster;

use crate::cli::user::{User, read_until};
use crate::harness::{cluster, eventually, history, run, text};

pub const STAND_IN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testing/e2e/bridges/claude");
pub const RECORDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testing/recordings/claude-code");

struct Bridged {
    user: User,
    workspace: TempDir,
    bridge: Child,
    _cluster: Cluster,
}

impl Bridged {
    async fn start() -> Bridged {
        Bridged::start_with(&[]).await
    }

    async fn start_with(options: &[&str]) -> Bridged {
        let cluster = cluster().start().await.unwrap();
        let (user, workspace) = (User::new(&cluster).await, TempDir::new().unwrap());
        let bridge = start_bridge(&user, &workspace, options).await;
        Bridged { user, workspace, bridge, _cluster: cluster }
    }

    async fn send(&self, prompt: &str, options: Value) -> String {
        let request =
            json!({"sessionId": "s", "agent": "claude", "parts": [{"text": prompt}], "options": options});
        let request: SendMessageRequest = serde_json::from_value(request).unwrap();
        self.user.client.control().send_message(request).await.unwrap().into_inner().run_id
    }

    async fn ask(&self, prompt: &str) -> Run {
        self.ending(&self.send(prompt, json!({})).await).await
    }

    /// Starts an answer that never ends by itself.
    async fn start_story(&self) -> String {
        let run_id = self.send("abort", json!({})).await;
        eventually("the first words", async || (self.answers().await == ["Once upon a "]).then_some(()))
            .await;
        run_id
    }

    async fn ending(&self, run_id: &str) -> Run {
        let ended =
            async || Some(run(&self.user.client, "s", run_id).await).filter(|run| run.status().is_terminal());
        eventually("the run's end", ended).await
    }

    async fn answers(&self) -> Vec<String> {
        let history = history(&self.user.client, "s").await;
        let answers = history.iter().filter(|message| message.role() == Role::Assistant).map(text);
        answers.filter(|answer| !answer.is_empty()).collect()
    }

    fn calls(&self) -> Vec<String> {
        let calls = fs::read_to_string(self.workspace.path().join("calls")).unwrap_or_default();
        calls.lines().map(str::to_owned).collect()
    }

    /// The call that would give this prompt to the first native session.
    fn resumption(&self, prompt: &str) -> String {
        let sessions = fs::read_to_string(self.workspace.path().join("sessions")).unwrap();
        format!("{prompt} {} keyless", sessions.lines().next().unwrap())
    }
}

impl Drop for Bridged {
    /// The services' logs do not tell what the bridge and the stand-in made of a run.
    fn drop(&mut self) {
        if !thread::panicking() {
            return;
        }
        // Its notes end only when it does.
        self.bridge.start_kill().ok();
        let pipe = self.bridge.stderr.take().and_then(|stderr| stderr.into_owned_fd().ok());
        let notes = pipe.and_then(|pipe| io::read_to_string(File::from(pipe)).ok()).unwrap_or_default();
        eprintln!("---- bridge ----\n{notes}\n---- stand-in ----\n{}", self.calls().join("\n"));
    }
}

async fn start_bridge(user: &User, workspace: &TempDir, options: &[&str]) -> Child {
    let mut command = user.command(&["bridge", "claude-code", "--agent", "claude", "--program", STAND_IN]);
    command.args(options).env("RECORDINGS", RECORDINGS).current_dir(workspace);
    command.env("CLAUDE_CONFIG_DIR", workspace.path().join("home"));

    let mut bridge = command.spawn().unwrap();
    read_until(&mut bridge.stderr, "answers for the agent claude\n").await;
    bridge
}

#[tokio::test]
async fn each_turn_resumes_the_last_until_the_context_is_cleared() {
    let bridged = Bridged::start().await;
    assert_eq!(bridged.ask("resume-1").await.status(), RunStatus::Completed);
    assert_eq!(bridged.ask("resume-2").await.status(), RunStatus::Completed);
    assert_eq!(bridged.answers().await, ["Noted: Marigold.", "Your boat is called Marigold."]);

    let clear = ClearContextRequest { session_id: "s".into(), ..Default::default() };
    bridged.user.client.control().clear_context(clear).await.unwrap();
    assert_eq!(bridged.ask("subagent-background").await.status(), RunStatus::Completed);

    let resumed = bridged.resumption("resume-2");
    assert_eq!(bridged.calls(), ["resume-1 new keyless", &resumed, "subagent-background new keyless"]);
}

#[tokio::test]
async fn a_denial_reaches_claude_with_its_reason() {
    let bridged = Bridged::start().await;
    let run_id = bridged.send("ask", json!({})).await;
    let asked = async || run(&bridged.user.client, "s", &run_id).await.pending_interactions.pop();
    assert_eq!(eventually("the request", asked).await.prompt, "rm notes");

    bridged.user.run(&["sessions", "answer", "s", "--reject", "--text", "Keep them."]).await.success();
    assert_eq!(bridged.ending(&run_id).await.status(), RunStatus::Completed);

    let reply: Value = serde_json::from_str(&bridged.calls()[1]).unwrap();
    assert_eq!(reply["response"]["request_id"], "q");
    assert_eq!(reply["response"]["response"], json!({"behavior": "deny", "message": "Keep them."}));
}

#[tokio::test]
async fn a_cancel_interrupts_claude_before_the_next_turn_begins() {
    let bridged = Bridged::start().await;
    bridged.start_story().await;
    bridged.user.run(&["sessions", "cancel", "s"]).await.success();

    assert_eq!(bridged.ask("resume-1").await.status(), RunStatus::Completed);
    assert_eq!(bridged.calls(), ["abort new keyless", "interrupted", &bridged.resumption("resume-1")]);
    assert_eq!(bridged.answers().await, ["Once upon a ", "Noted: Marigold."]);
}

#[tokio::test]
async fn a_run_that_cannot_be_done_fails_with_the_cause() {
    let bridged = Bridged::start().await;
    let crashed = bridged.ask("crash").await.error.unwrap();
    assert_eq!(crashed.message, "claude gave no result (exit status: 3): out of memory");
    assert_eq!(bridged.ask("error-400").await.status(), RunStatus::Failed);

    let read_only = bridged.send("tool", json!({"mode": "AGENT_MODE_READ_ONLY"})).await;
    assert_eq!(bridged.ending(&read_only).await.error.unwrap().code, "unsupported");
    assert_eq!(bridged.calls().len(), 2);

    let missing = ["bridge", "claude-code", "--agent", "claude", "--program", "/no/claude"];
    bridged.user.run(&missing).await.fails_with(&["cannot run /no/claude"]);
    let no_opencode = ["bridge", "opencode", "--agent", "coder", "--opencode-url", &bridged.user.url];
    bridged.user.run(&no_opencode).await.fails_with(&["cannot use opencode at", &bridged.user.url]);
}
