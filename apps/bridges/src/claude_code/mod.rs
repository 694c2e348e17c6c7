//! The bridge to Claude Code: one `claude` process for each run, which resumes the session of the last.

mod home;
mod process;
mod reconcile;
mod takeover;
mod wire;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use home::Home;
use process::Process;
use takeover::Remainder;
use tokio::process::Command;
use turnlog_proto::time::to_micros;
use turnlog_sources::Reader;
use wire::{PermissionRequest, Row};

use crate::prompt::{self, AgentSettings, Piece};
use crate::turn::UserAction;
use crate::{BridgedRun, Claims, Stop, continuation};

const PROTOCOL: [&str; 6] = [
    "--print",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--include-partial-messages",
    "--permission-prompt-tool=stdio",
];

/// Answer by running the `claude` command
#[derive(Args)]
pub struct ClaudeCode {
    #[command(flatten)]
    pub(super) claims: Claims,

    /// The folder that it works in
    #[arg(long, default_value = ".", value_name = "DIR")]
    workspace: PathBuf,

    /// The command
    #[arg(long, default_value = "claude", value_name = "PATH")]
    program: PathBuf,

    /// Further arguments for the command
    #[arg(last = true)]
    arguments: Vec<OsString>,
}

impl ClaudeCode {
    pub(super) async fn check(&self) -> Result<()> {
        let program = self.program.display();
        ensure!(self.workspace.is_dir(), "the workspace {} is no folder", self.workspace.display());

        let version = self.command().arg("--version").output().await;
        let status = version.with_context(|| format!("cannot run {program}"))?.status;
        ensure!(status.success(), "`{program} --version` ended with {status}");
        Ok(())
    }

    pub(super) async fn answer(&self, turn: &mut BridgedRun) -> Result<(), Stop> {
        let run_key = format!(
            "{}\n{}\n{:?}",
            turn.job.claimed().session_id,
            turn.job.run().run_id,
            turn.job.run().start_time.map(to_micros)
        );
        let home = Home::find(&self.workspace, &run_key).map_err(takeover::unusable)?;
        if !turn.references.is_empty() && !home.has_seen_run() {
            return Err(takeover::lost("it had another folder for Claude Code"));
        }

        let outcome = self.work(&home, turn).await;
        if !matches!(outcome, Err(Stop::Draining | Stop::TakenOver)) {
            home.forget_run();
        }
        outcome
    }

    async fn work(&self, home: &Home, turn: &mut BridgedRun) -> Result<(), Stop> {
        let settings = AgentSettings::of(turn.job.claimed())?;
        let lock = takeover::lock(home, turn).await?;
        let (input_id, parts) = turn.inputs.first().cloned().unwrap_or_default();
        let message_id = uuid::Uuid::new_v4().to_string();

        let (session_id, pieces) = match takeover::reconcile(home, turn).await? {
            Remainder::Everything => {
                let session_id = continuation::earlier_session(&turn.job, turn.backend).await?;
                (session_id, prompt::pieces(turn.job.client(), &parts).await?)
            }
            Remainder::TheRest(session_id) => {
                turn.write(takeover::reminder(&message_id, &turn.job.run().run_id)).await?;
                (Some(session_id), vec![Piece::Text(takeover::REMINDER.to_owned())])
            }
            Remainder::Nothing => return Ok(()),
        };
        turn.commit(&input_id, session_id.as_deref(), Some(&message_id)).await?;

        let mut command = self.command();
        command.args(PROTOCOL);
        command.arg(session_id.map_or(format!("--session-id={message_id}"), |id| format!("--resume={id}")));
        command.args(settings.model.map(|model| format!("--model={model}")));
        command.args(settings.system_prompt.map(|text| format!("--append-system-prompt={text}")));
        command.args(&self.arguments);
        let mut process = Process::start(command, &lock)?;
        process.send(&wire::prompt(&message_id, pieces));

        let outcome = follow(&mut process, turn, &input_id).await;
        process.stop(outcome.is_err()).await;
        outcome
    }

    fn command(&self) -> Command {
        // A relative path would be looked for in the workspace.
        let is_path = self.program.components().count() > 1;
        let absolute = std::path::absolute(&self.program).ok().filter(|_| is_path);
        let mut command = Command::new(absolute.as_ref().unwrap_or(&self.program));

        // With the tenant's key, the model's commands could approve their own requests.
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"TURNLOG_"))
        {
            command.env_remove(name);
        }
        command.current_dir(&self.workspace).kill_on_drop(true);
        command
    }
}

/// Relays the output until the run ends. Steering is not taken, and so starts a run of its own.
async fn follow(process: &mut Process, turn: &mut BridgedRun, input_id: &str) -> Result<(), Stop> {
    let unreadable = |fault| Stop::backend_failed(format!("the output of claude is unreadable: {fault}"));
    let mut reader = Reader::new(Some(turn.backend)).map_err(unreadable)?;
    let mut permissions: BTreeMap<String, PermissionRequest> = BTreeMap::new();

    while !turn.has_ended {
        let lines = tokio::select! {
            biased;
            request = turn.request() => {
                if let UserAction::Answer(answer) = request?
                    && let Some(permission) = permissions.remove(&answer.interaction_id)
                {
                    process.send(&permission.reply(&answer));
                }
                continue;
            }
            lines = process.lines() => lines,
        };
        let Some(lines) = lines else { return Err(process.failure().await) };

        let mut outputs = Vec::new();
        for line in lines {
            match Row::of(&line) {
                Row::Began(session_id) => turn.commit(input_id, Some(&session_id), None).await?,
                Row::Asked(permission) => {
                    turn.relay(std::mem::take(&mut outputs)).await?;
                    turn.write([permission.to_event(&turn.job.run().run_id)]).await?;
                    permissions.insert(permission.request_id.clone(), permission);
                }
                Row::Other => {}
            }
            outputs.extend(reader.push(&line).map_err(unreadable)?);
        }
        turn.relay(outputs).await?;
    }
    Ok(())
}
