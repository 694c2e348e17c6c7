//! Servers that refuse a request for a reason that nobody has listed. No such refusal is permanent.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::future::join_all;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use turnlog_client::v1::{Message, MessageKind, Run, RunStatus, TaskStatus};
use turnlog_scripted_model::{Reply, Request, ScriptedModel};

use super::stage::{Chat, PROVIDERS, Stage, echo, ended_by, lines, merged, office, say};
use crate::harness::{parse, text};

const TURNS: usize = 4;
/// Each turn has one piece of each kind, named as in `question-2`.
const KINDS: [&str; 6] = ["question", "file", "thought", "arguments", "result", "answer"];
/// Those of a turn that goes well, and the plainer ones.
const MAX_REQUESTS_PER_TURN: usize = 2 + 7;

/// A model that thinks, calls a tool and answers in each turn, unless `refuses` holds for a request.
async fn picky(refuses: impl Fn(&Request) -> bool + Send + Sync + 'static) -> ScriptedModel {
    let script = move |request: &Request| {
        let turn = (0..=TURNS).rfind(|turn| request.body.contains(&format!("question-{turn}"))).unwrap_or(0);
        if refuses(request) {
            Reply::http_error(400, "Something about this request is not to our liking.")
        } else if request.call_ids().contains(&format!("call{turn}").as_str()) {
            say(&format!("answer-{turn}"))
        } else {
            // The model spells the result with an escape, so that only the tool's output has it plainly.
            let arguments =
                merged(echo("RESULT"), json!({"_meta": {"note": format!("arguments-{turn}")}})).to_string();
            let arguments = arguments.replace("RESULT", &format!("\\u0072esult-{turn}"));
            Reply::new().reasoning(format!("thought-{turn}")).call(
                &format!("call{turn}"),
                "office__echo",
                arguments,
            )
        }
    };
    ScriptedModel::with(script).await.unwrap()
}

async fn ask(chat: &Chat, turn: usize) -> Run {
    let content = BASE64_STANDARD.encode(format!("file-{turn}"));
    let file = json!({"artifact": {"name": "a.txt", "mediaType": "text/plain", "content": content}});
    let parts = json!({"parts": [{"text": format!("question-{turn}")}, file]});
    chat.end_of(&chat.send_with("", parts).await).await
}

async fn shown(chat: &Chat, kind: MessageKind) -> Vec<String> {
    let messages = chat.history().await;
    let words =
        |message: &Message| message.error.as_ref().map_or(text(message), |error| error.message.clone());
    messages.iter().filter(|message| message.kind() == kind).map(words).collect()
}

/// Plays a session against a server that refuses one piece of it.
async fn play(stage: &Stage, spec: &Value, seed: u64) {
    let mut random = StdRng::seed_from_u64(seed);
    let (kind, bad_turn) = (KINDS[seed as usize % KINDS.len()], random.random_range(1..TURNS - 1));
    let (provider, piece) =
        (PROVIDERS[random.random_range(0..PROVIDERS.len())], format!("{kind}-{bad_turn}"));
    let case = format!("seed {seed}: {piece} on {provider}");

    let model = picky(move |request| request.body.contains(&piece)).await;
    let chat = stage.chat_with(merged(spec.clone(), json!({"provider": provider})), model).await;
    let is_own = matches!(kind, "question" | "arguments");

    for turn in 0..TURNS {
        let (count_before, run) = (chat.model.requests().len(), ask(&chat, turn).await);
        let is_taken_back = is_own && turn == bad_turn;
        assert_eq!(
            (run.status() == RunStatus::Failed, run.rewind_seq > 0),
            (is_taken_back, is_taken_back),
            "{case}: {run:?}"
        );
        assert!(chat.model.requests().len() - count_before <= MAX_REQUESTS_PER_TURN, "{case}");
    }

    // Nothing else was lost, and people have been told of whatever was.
    let last = chat.last_request().await.body;
    for (other_kind, turn) in KINDS.iter().flat_map(|kind| (0..TURNS - 1).map(move |turn| (*kind, turn))) {
        let is_gone = turn == bad_turn && (is_own || other_kind == kind);
        assert!(
            other_kind == "thought" || last.contains(&format!("{other_kind}-{turn}")) != is_gone,
            "{case}: {other_kind}-{turn} in {last}"
        );
    }
    let mut told = [shown(&chat, MessageKind::Error).await, shown(&chat, MessageKind::Status).await];
    told[1].retain(|notice| kind != "file" || notice != "The model was not shown the file a.txt.");
    assert_eq!(
        told.each_ref().map(Vec::len),
        [is_own, !is_own && kind != "thought"].map(usize::from),
        "{case}: {told:?}"
    );
    assert_eq!(chat.said().await.contains(&format!("answer-{bad_turn}")), !is_own, "{case}");
}

#[tokio::test]
async fn whichever_piece_a_server_refuses_the_session_goes_on_and_loses_no_other() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);
    // With all at once, a busy machine is slower to list the tools than the runner is patient.
    for first_seed in [0, 6, 12] {
        join_all((first_seed..first_seed + 6).map(|seed| play(&stage, &spec, seed))).await;
    }
}

#[tokio::test]
async fn a_server_that_comes_to_refuse_what_it_once_took_costs_one_turn() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);
    let has_turned = Arc::new(AtomicBool::new(false));
    let refuses = {
        let has_turned = has_turned.clone();
        move |request: &Request| has_turned.load(Ordering::Relaxed) && request.body.contains("question-0")
    };
    let chat = stage.chat_with(spec, picky(refuses).await).await;

    let mut statuses = Vec::new();
    for turn in 0..=TURNS {
        has_turned.store(turn >= 2, Ordering::Relaxed);
        statuses.push(ask(&chat, turn).await.status() == RunStatus::Completed);
    }
    assert_eq!(statuses, [true, true, false, true, true]);
    assert!(shown(&chat, MessageKind::Error).await[0].contains("not to our liking"));
    assert!(shown(&chat, MessageKind::Status).await[0].contains("the earlier turns"));
}

#[tokio::test]
async fn a_refusal_that_is_about_the_account_takes_nothing_back() {
    let stage = Stage::start().await;
    let refusals =
        [Reply::http_error(400, "Your credit balance is too low."), Reply::http_error(402, "Pay.")];
    let chat = stage.chat(json!({}), [say("Hello.")].into_iter().chain(refusals)).await;

    for (count, words) in (1..).zip(["Hi", "Again", "Once more"]) {
        assert_eq!((chat.turn(words).await.rewind_seq, chat.model.requests().len()), (0, count));
    }
}

#[tokio::test]
async fn a_turn_that_anthropic_stops_is_taken_back_with_its_reason_and_runs_no_tool() {
    let (stage, (tools, spec)) = (Stage::start().await, office().await);
    let stopped = json!({
        "type": "message",
        "content": [{"type": "tool_use", "id": "c", "name": "office__count", "input": {}}],
        "stop_reason": "refusal",
        "stop_details": {"type": "refusal", "category": "cyber", "explanation": "It may do harm."},
    });
    let stopped = Reply::verbatim(200).header("content-type", "application/json").raw(stopped.to_string());
    let chat = stage
        .chat(merged(spec, json!({"provider": "anthropic"})), [say("Hello."), stopped, say("Sure.")])
        .await;

    chat.good_turn("Hi").await;
    let refused = chat.turn("Forbidden").await;
    chat.good_turn("Harmless").await;

    assert!(
        refused.task_status() == TaskStatus::Failed && refused.reason.contains("cyber: It may do harm."),
        "{refused:?}"
    );
    assert_eq!((shown(&chat, MessageKind::Error).await, tools.count()), (vec![refused.reason], 0));
    assert!(!chat.last_request().await.body.contains("Forbidden"));
}

#[tokio::test]
async fn the_model_is_not_sent_a_turn_that_the_user_took_back() {
    let stage = Stage::start().await;
    let chat = stage.chat(json!({}), ["One.", "Two.", "Three."].map(say)).await;
    chat.good_turn("a").await;
    let run_id = chat.good_turn("b").await.run_id;

    chat.client.rewind(parse(json!({"sessionId": chat.id, "runId": run_id}))).await.unwrap();
    chat.good_turn("c").await;
    assert_eq!(lines(&chat.last_request().await), ["user: a", "assistant: One.", "user: c"]);
}

#[tokio::test]
async fn however_a_server_objects_to_a_tools_output_the_next_message_works() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);
    let in_stream = || {
        let error = json!({"error": {"message": "Inappropriate content.", "code": "data_inspection_failed"}});
        Reply::verbatim(200).header("content-type", "text/event-stream").raw(format!("data: {error}\n\n"))
    };
    let objections = [
        ("in the stream", in_stream as fn() -> Reply),
        ("500", || Reply::http_error(500, "failed to parse input")),
        ("404", || Reply::http_error(404, "No endpoints found that support this input")),
        ("413", || Reply::http_error(413, "No")),
        ("a filter", || ended_by("content_filter", json!({"content": "Well"}))),
    ];

    for (name, objection) in objections {
        let script = move |request: &Request| match &request.body {
            body if body.contains("result-1") => objection(),
            body if body.contains("question-1")
                && !body.contains("question-2")
                && request.call_ids().is_empty() =>
            {
                Reply::new().call(
                    "c",
                    "office__echo",
                    echo("RESULT").to_string().replace("RESULT", "\\u0072esult-1"),
                )
            }
            _ => say("Fine."),
        };
        let spec = merged(spec.clone(), json!({"limits": {"maxRetries": 0}}));
        let chat = stage.chat_with(spec, ScriptedModel::with(script).await.unwrap()).await;
        chat.good_turn("question-0").await;
        chat.turn("question-1").await;

        let next = chat.turn("question-2").await;
        assert!(next.status() == RunStatus::Completed && next.reason.is_empty(), "{name}: {next:?}");
        assert!(chat.model.requests().pop().unwrap().body.contains("question-2"), "{name}");
    }
}
