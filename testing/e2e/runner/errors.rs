//! Model requests that fail.

use prost::Message;
use serde_json::json;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{AgentSpec, MessageKind, Run};
use turnlog_proto::time::to_micros;
use turnlog_scripted_model::{Gate, Reply};

use super::stage::{PROVIDERS, Stage, call, lines, merged, office, say};
use crate::harness::{connect, eventually};

#[track_caller]
fn assert_failed(run: &Run, code: &str, cause: &str) {
    let error = run.error.as_ref().unwrap_or_else(|| panic!("{run:?}"));
    assert!(
        error.code == code && error.message.contains(cause) && !error.message.contains('\n'),
        "{error:?}"
    );
}

#[tokio::test]
async fn a_wrong_key_or_an_unknown_model_fails_at_once_and_the_question_waits_for_the_next_request() {
    let stage = Stage::start().await;

    for (status, words, code) in [
        (401, "Incorrect API key\nprovided", "model_key_refused"),
        (404, "The model `m` does not exist", "unknown_model"),
    ] {
        let chat = stage.chat(json!({}), [Reply::http_error(status, words), say("Hello.")]).await;
        assert_failed(&chat.turn("First").await, code, &words.replace('\n', " "));
        assert_eq!(chat.history().await.iter().filter(|entry| entry.kind() == MessageKind::Error).count(), 1);

        chat.good_turn("Second").await;
        assert_eq!(lines(&chat.last_request().await), ["user: First", "user: Second"]);
    }
}

#[tokio::test]
async fn an_agent_that_cannot_start_names_the_cause_and_the_session_stays_usable() {
    let (stage, (tools, _)) = (Stage::start().await, office().await);
    // A port that is bound and not listened on refuses connections, and no other test can take it.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap().to_string();

    for (spec, code, cause) in [
        (
            json!({"baseUrl": format!("http://{address}"), "limits": {"maxRetries": 1}}),
            "model_unreachable",
            &*address,
        ),
        (json!({"apiKeySecret": "missing"}), "not_found", "no secret \"missing\""),
        (json!({"mcpServers": [{"name": "office", "url": tools.url}]}), "mcp_unavailable", "401"),
    ] {
        let chat = stage.chat(spec, [say("Hello.")]).await;
        assert_failed(&chat.turn("First").await, code, cause);

        chat.become_agent(json!({})).await;
        chat.good_turn("Second").await;
        assert_eq!(lines(&chat.last_request().await), ["user: First", "user: Second"]);
    }
}

#[tokio::test]
async fn an_agent_with_a_tool_of_a_later_release_fails_before_the_model_is_asked() {
    let stage = Stage::start().await;
    let chat = stage.chat(json!({}), [say("Hello.")]).await;

    // Encoded messages merge when they are joined.
    let later = AgentSpec { tools: vec!["browse".into()], ..AgentSpec::default() };
    let merge = sqlx::query("UPDATE agents SET spec = spec || $1").bind(later.encode_to_vec());
    merge.execute(&mut connect(&stage.cluster).await).await.unwrap();

    assert_failed(&chat.turn("Hi").await, "invalid_agent", "no built-in tool named \"browse\"");
    assert_eq!(chat.model.requests().len(), 0);
}

#[tokio::test]
async fn a_retry_after_a_broken_stream_doubles_no_text_and_runs_no_half_call() {
    let (stage, (tools, spec)) = (Stage::start().await, office().await);
    let begun = Reply::new().reasoning("Hmm.").text("Hello").call("c1", "office__count", "{}");

    for provider in PROVIDERS {
        let broken = [begun.clone().cut(), begun.clone().stream_error("Overloaded")];
        let replies = broken.into_iter().chain([say("Hello"), say("Bye")]);
        let chat = stage.chat(merged(spec.clone(), json!({"provider": provider})), replies).await;
        chat.good_turn("Hi").await;
        assert_eq!(chat.said().await, "Hello");

        chat.good_turn("Go").await;
        let requests = chat.requests().await;
        assert_eq!([&requests[1].body, &requests[2].body], [&requests[0].body; 2]);
        assert!(requests[3].body.matches("Hello").count() == 1 && !requests[3].body.contains("Hmm."));
    }
    assert_eq!(tools.count(), 0);
}

#[tokio::test]
async fn retries_are_bounded_and_the_last_attempts_text_stays() {
    let stage = Stage::start().await;
    let chat = stage
        .chat(json!({"limits": {"maxRetries": 2}}), vec![say("Hel").stream_error("Overloaded"); 9])
        .await;

    assert_failed(&chat.turn("Hi").await, "model_unavailable", "Overloaded");
    assert_eq!((chat.requests().await.len(), chat.said().await), (3, "Hel".to_owned()));
}

#[tokio::test]
async fn retry_after_is_honoured_unless_it_is_too_long() {
    let stage = Stage::start().await;
    let busy = |seconds| Reply::http_error(429, "Slow down").header("retry-after", seconds);
    let chat = stage.chat(json!({}), [busy("2"), say("Hello."), busy("86400")]).await;
    chat.good_turn("Hi").await;

    let log = chat.log().await;
    let requests = log.iter().filter(|event| matches!(event.body, Some(Body::ModelRequested(_))));
    let times_us: Vec<i64> = requests.map(|event| to_micros(event.commit_time.unwrap())).collect();
    assert!(times_us[1] - times_us[0] >= 2_000_000);
    assert_failed(&chat.turn("More").await, "model_unavailable", "Slow down");
}

#[tokio::test]
async fn a_stalled_stream_times_out() {
    let stage = Stage::start().await;
    let chat =
        stage.chat(json!({"limits": {"stallTimeoutMs": 300, "maxRetries": 0}}), [say("Hel").stall()]).await;
    assert_failed(&chat.turn("Hi").await, "model_unavailable", "stalled");
}

#[tokio::test]
async fn a_slow_model_does_not_make_its_run_idle() {
    let (stage, gate) = (Stage::start().await, Gate::new());
    let chat = stage.chat(json!({"limits": {"idleTimeoutMs": 3_000}}), [say("Hel").gate(&gate)]).await;
    let run_id = chat.send("Hi").await;
    chat.streamed("Hel").await;

    let deadline_s = async || chat.run(&run_id).await.wait.unwrap().deadline_time.unwrap().seconds;
    let first_s = deadline_s().await;
    eventually("the deadline to move on", async || (deadline_s().await > first_s + 4).then_some(())).await;
    gate.open();
    chat.completion_of(&run_id).await;
}

#[tokio::test]
async fn a_failure_after_a_tool_has_run_keeps_the_call_in_model_history() {
    let (stage, (tools, spec)) = (Stage::start().await, office().await);
    tools.gate.open();
    let chat = stage
        .chat(spec, [call("c1", "office__count", json!({})), Reply::http_error(402, "No"), say("Yes")])
        .await;

    assert_failed(&chat.turn("Go").await, "model_error", "No");
    chat.good_turn("Well?").await;
    assert_eq!(chat.results().await, ["count 1"]);
}
