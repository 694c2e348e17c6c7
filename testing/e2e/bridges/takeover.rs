//! A bridge that takes over a run whose first bridge went in mid-turn.

use std::fs;

use rustix::process::Signal;
use serde_json::json;
use turnlog_client::v1::{Decision, RunStatus};

use super::{Bridged, RECORDINGS, start_bridge};
use crate::cli::user::signal;
use crate::harness::{eventually, history, run, soon, text};

impl Bridged {
    /// A lease that lapses on a slow machine shuts nobody out until the run is claimed again. This bridge claims
    /// nothing while it has a run, and no other lives beside it, so the test alone decides when a takeover comes.
    async fn start_replaceable() -> Bridged {
        Bridged::start_with(&["--lease-ms", "2000", "--max-runs", "1"]).await
    }

    async fn replace_bridge(&mut self, how: Signal) {
        signal(&self.bridge, how);
        soon("the bridge to end", self.bridge.wait()).await.unwrap();
        self.bridge = start_bridge(&self.user, &self.workspace, &["--max-runs", "1"]).await;
    }

    /// What a run has said and done.
    async fn account(&self, run_id: &str) -> Vec<String> {
        let messages =
            history(&self.user.client, "s").await.into_iter().filter(|message| message.run_id == run_id);
        let mut lines: Vec<_> = messages
            .skip(1)
            .map(|message| format!("{:?} {:?} {}", message.kind(), message.status(), text(&message)))
            .collect();
        // Parallel results are in the order of their arrival, which the two recordings need not share.
        lines.sort();
        lines
    }
}

#[tokio::test]
async fn a_turn_that_was_cut_short_goes_on_and_its_prompt_is_not_sent_again() {
    for how in [Signal::KILL, Signal::TERM] {
        let mut bridged = Bridged::start_replaceable().await;
        let run_id = bridged.start_story().await;
        bridged.replace_bridge(how).await;

        assert_eq!(bridged.ending(&run_id).await.status(), RunStatus::Completed);
        assert_eq!(bridged.calls(), ["abort new keyless", "interrupted", &bridged.resumption("reminder")]);
        let story = "Once upon a time a small boat left the harbour. Once upon a time a small";
        assert_eq!(bridged.answers().await, [story, "Noted: Marigold."]);
    }
}

#[tokio::test]
async fn a_turn_that_was_finished_unseen_is_read_from_the_transcript_once_its_process_has_gone() {
    let output = fs::read_to_string(format!("{RECORDINGS}/tool.jsonl")).unwrap();
    let in_arguments = output.lines().position(|line| line.contains("input_json_delta")).unwrap() + 1;
    let before_result = output.lines().count() - 1;

    for (line_count, last_seen) in [(in_arguments, "toolCall"), (before_result, "toolResult")] {
        let mut bridged = Bridged::start_replaceable().await;
        let (client, hold) = (bridged.user.client.clone(), bridged.workspace.path().join("hold"));
        fs::write(&hold, "").unwrap();
        let run_id = bridged.send(&format!("tool:{line_count}"), json!({})).await;
        eventually(last_seen, async || bridged.user.export("s", "events").await.find(last_seen)).await;

        bridged.replace_bridge(Signal::KILL).await;
        let successor = format!("process {}", bridged.bridge.id().unwrap());
        let holder =
            async || run(&client, "s", &run_id).await.lease_holder.ends_with(&successor).then_some(());
        eventually("the takeover", holder).await;
        fs::remove_file(hold).unwrap();

        let reconciled = bridged.ending(&run_id).await;
        assert_eq!((reconciled.status(), bridged.calls().len()), (RunStatus::Completed, 2));
        let undisturbed = bridged.ask("tool").await;
        assert_eq!(bridged.account(&run_id).await, bridged.account(&undisturbed.run_id).await);
        assert_eq!(reconciled.usage.unwrap().total_tokens(), undisturbed.usage.unwrap().total_tokens());
    }
}

#[tokio::test]
async fn a_prompt_that_was_never_taken_is_sent() {
    let mut bridged = Bridged::start_replaceable().await;
    let run_id = bridged.send("unheard", json!({})).await;
    eventually("the process", async || bridged.workspace.path().join("heard").exists().then_some(())).await;
    bridged.replace_bridge(Signal::KILL).await;

    assert_eq!(bridged.ending(&run_id).await.status(), RunStatus::Completed);
    assert_eq!(bridged.answers().await, ["Noted: Marigold."]);
}

#[tokio::test]
async fn a_request_that_the_old_process_made_is_withdrawn() {
    let mut bridged = Bridged::start_replaceable().await;
    let run_id = bridged.send("asked", json!({})).await;
    eventually("the request", async || {
        run(&bridged.user.client, "s", &run_id).await.pending_interactions.pop()
    })
    .await;
    bridged.replace_bridge(Signal::KILL).await;

    assert_eq!(bridged.ending(&run_id).await.status(), RunStatus::Completed);
    let resolution =
        history(&bridged.user.client, "s").await.into_iter().find_map(|message| message.resolution);
    assert_eq!(resolution.unwrap().decision(), Decision::Canceled);
}

#[tokio::test]
async fn a_turn_that_no_transcript_tells_of_fails_with_its_parts() {
    let mut bridged = Bridged::start_replaceable().await;
    let run_id = bridged.send("unsaved", json!({})).await;
    eventually("the first words", async || (bridged.answers().await == ["Once upon a "]).then_some(())).await;
    bridged.replace_bridge(Signal::KILL).await;

    assert_eq!(bridged.ending(&run_id).await.error.unwrap().code, "turn_lost");
    assert_eq!(bridged.ask("resume-1").await.status(), RunStatus::Completed);
    assert_eq!(bridged.calls(), ["unsaved new keyless", "interrupted", &bridged.resumption("resume-1")]);
    assert_eq!(bridged.answers().await, ["Once upon a ", "Noted: Marigold."]);
}
