//! A user with a workspace and a scripted model, who runs `turnlog run` and `turnlog tasks`.

use std::fs;
use std::path::PathBuf;

use rustix::process::Signal;
use serde_json::json;
use tempfile::TempDir;
use tokio::process::{Child, Command};
use turnlog_client::v1::{AgentSpec, ApplyAgentRequest};
use turnlog_scripted_model::{Reply, Request, ScriptedModel};
use turnlog_testbed::{Cluster, Service};

use crate::cli::user::{Outcome, User, finish, signal};
use crate::harness::cluster;

/// A cluster that has an agent-runner.
pub async fn start() -> Cluster {
    cluster().replicas(Service::AgentRunner, 1).start().await.unwrap()
}

pub struct Desk {
    pub user: User,
    pub model: ScriptedModel,
    pub home: TempDir,
}

impl Desk {
    pub async fn new(cluster: &Cluster, replies: impl IntoIterator<Item = Reply>) -> Desk {
        let model = ScriptedModel::replying(replies).await.unwrap();
        let desk = Desk { user: User::new(cluster).await, model, home: TempDir::new().unwrap() };
        fs::create_dir(desk.path("")).unwrap();
        desk
    }

    /// A path in the workspace.
    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join("work").join(name)
    }

    pub fn write(&self, name: &str, content: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.path(name)).ok()
    }

    /// The command in the workspace, with no agent named.
    pub fn bare(&self, arguments: &[&str]) -> Command {
        self.seat(self.user.command(arguments))
    }

    pub fn seat(&self, mut command: Command) -> Command {
        command
            .current_dir(self.path(""))
            .env("XDG_DATA_HOME", self.home.path())
            .env("PATH", "/usr/bin:/bin");
        command
    }

    /// The command with an agent that is made on the spot.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.bare(arguments);
        command.args(["--base-url", &self.model.base_url(), "--model", "m"]);
        command
    }

    pub async fn run(&self, arguments: &[&str]) -> Outcome {
        finish(&mut self.command(arguments), b"").await
    }

    /// Stores the agent `stored`, which talks to the scripted model.
    pub async fn store_agent(&self, spec: serde_json::Value) {
        let spec: AgentSpec = serde_json::from_value(spec).unwrap();
        let (provider, model, base_url) = ("openai-chat".into(), "m".into(), self.model.base_url());
        let spec = Some(AgentSpec { provider, model, base_url, ..spec });
        self.user
            .client
            .admin()
            .apply_agent(ApplyAgentRequest { name: "stored".into(), spec })
            .await
            .unwrap();
    }

    /// The tool results in the last request to the model.
    pub fn results(&self) -> Vec<String> {
        self.model.requests().last().unwrap().tool_results().into_iter().map(|(_, text)| text).collect()
    }
}

pub fn says(text: &str) -> Reply {
    Reply::new().text(text)
}

pub fn writes(path: &str, content: &str) -> Reply {
    Reply::new().call(&format!("write-{path}"), "write", json!({"path": path, "content": content}))
}

pub fn runs(command: &str) -> Reply {
    Reply::new().call("shell", "shell", json!({"command": command}))
}

/// The last entry of a request's history, as JSON text.
pub fn last_message(request: &Request) -> String {
    request.history().last().unwrap().to_string()
}

pub fn press_ctrl_c(child: &Child) {
    signal(child, Signal::INT);
}
