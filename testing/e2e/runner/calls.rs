//! Tool calls: their order and results, the places where they run, and the two ways of writing them.

use serde_json::{Value, json};
use turnlog_client::v1::event::Body;
use turnlog_scripted_model::Reply;
use walkdir::WalkDir;

use super::stage::{PROVIDERS, Stage, call, cluster, echo, ended_by, lines, merged, office, say};
use crate::harness::eventually;

fn sandboxed() -> Value {
    json!({"tools": ["read", "write", "shell"], "policy": {"*": "TOOL_POLICY_ALLOW"}})
}

fn block(tool: &str, arguments: Value) -> String {
    format!("```tool\n{}\n```\n", json!({"tool": tool, "arguments": arguments}))
}

#[tokio::test]
async fn calls_run_in_order_in_a_workspace_that_is_the_sessions_own() {
    let stage = Stage::start().await;

    for provider in PROVIDERS {
        let calls = say("Working.")
            .call("c1", "shell", json!({"command": "ls; echo ${DATABASE_URL:-clean}"}))
            .call("c2", "write", json!({"path": "a.txt", "content": "one"}))
            .call("c3", "shell", json!({"command": "cat a.txt"}));
        let replies =
            [calls, say("Done."), call("c1", "read", json!({"path": "a.txt"})), say("Still there.")];
        let chat = stage.chat(merged(sandboxed(), json!({"provider": provider})), replies).await;
        chat.good_turn("Write").await;
        chat.good_turn("Read").await;

        let results = chat.results().await;
        assert_eq!([&results[0], &results[2], &results[3]], ["clean\n", "one", "one"]);
        assert_eq!(chat.last_request().await.tool_names(), ["read", "write", "shell"]);
    }
}

#[tokio::test]
async fn with_no_sandbox_the_tools_are_off_and_say_so() {
    let stage = Stage::on(cluster().env("TURNLOG_BUBBLEWRAP", "/nonexistent/bwrap")).await;
    let chat =
        stage.chat(sandboxed(), [call("c1", "shell", json!({"command": "true"})), say("I cannot.")]).await;
    chat.good_turn("Go").await;

    let result = &chat.results().await[0];
    assert!(result.contains("tools are off") && result.contains("bubblewrap"), "{result}");
}

#[tokio::test]
async fn a_command_past_its_timeout_is_stopped_and_the_run_goes_on() {
    let stage = Stage::start().await;
    let spec = merged(sandboxed(), json!({"limits": {"toolTimeoutMs": 300}}));
    let chat = stage.chat(spec, [call("c1", "shell", json!({"command": "sleep 600"})), say("Slow.")]).await;
    chat.good_turn("Go").await;

    assert!(chat.results().await[0].contains("timed out"), "{:?}", chat.results().await);
}

#[tokio::test]
async fn a_cancel_kills_the_running_command() {
    let folder = tempfile::tempdir().unwrap();
    let stage = Stage::on(cluster().env("TURNLOG_WORKSPACE_DIR", folder.path().to_str().unwrap())).await;
    let shell = |command: &str| call("c", "shell", json!({"command": command}));
    let replies =
        [shell("flock lock sh -c 'touch held; sleep 600'"), shell("flock lock echo free"), say("Done.")];
    let chat = stage.chat(sandboxed(), replies).await;
    chat.send("Hold the lock").await;

    let is_held =
        || WalkDir::new(&folder).into_iter().flatten().any(|entry| entry.path().ends_with("files/held"));
    eventually("the lock", async || is_held().then_some(())).await;
    chat.completion_of(&chat.send_with("Stop", json!({"busyPolicy": "BUSY_POLICY_INTERRUPT"})).await).await;
    assert_eq!(chat.results().await[1], "free\n");
}

#[tokio::test]
async fn the_policy_and_the_mode_keep_a_call_from_running() {
    let (stage, (tools, spec)) = (Stage::start().await, office().await);
    let allow = json!({"policy": {"office__count": "TOOL_POLICY_ALLOW"}});

    for (agent, options, expected) in [
        (json!({"policy": {"*": "TOOL_POLICY_DENY"}}), allow, "the policy denies"),
        (json!({}), json!({"policy": {"*": "TOOL_POLICY_DENY"}}), "the policy denies"),
        (json!({"mode": "AGENT_MODE_READ_ONLY"}), json!({}), "read-only"),
        (json!({}), json!({"mode": "AGENT_MODE_DRY_RUN"}), "dry run"),
    ] {
        let chat = stage
            .chat(merged(spec.clone(), agent), [call("c1", "office__count", json!({})), say("Oh.")])
            .await;
        chat.completion_of(&chat.send_with("Go", json!({"options": options})).await).await;
        assert!(chat.results().await[0].contains(expected), "{expected}");
    }
    assert_eq!(tools.count(), 0);
}

#[tokio::test]
async fn a_turn_that_is_asked_again_may_do_no_more_than_the_first_time_unless_it_says_so() {
    let (stage, (tools, spec)) = (Stage::start().await, office().await);
    tools.gate.open();
    let turns = ["c1", "c2", "c3"].map(|id| [call(id, "office__count", json!({})), say("Oh.")]);
    let chat = stage.chat(spec, turns.into_iter().flatten()).await;

    let mut run_id = chat.send_with("Go", json!({"options": {"mode": "AGENT_MODE_DRY_RUN"}})).await;
    for (options, call_count) in [(json!(null), 0), (json!({}), 1)] {
        chat.completion_of(&run_id).await;
        run_id = chat.send_with("Again", json!({"replaceRunId": run_id, "options": options})).await;
        chat.completion_of(&run_id).await;
        assert_eq!(tools.count(), call_count);
    }
}

#[tokio::test]
async fn a_call_that_cannot_run_goes_back_to_the_model_as_an_error() {
    let (stage, (tools, spec)) = (Stage::start().await, office().await);
    let replies = [
        call("c1", "nothing", json!({})).call("c2", "office__count", "{bad}").call(
            "c3",
            "office__count",
            "[1]",
        ),
        Reply::new().call("c4", "office__count", r#"{"a": "#),
        call("c5", "office__count", json!({})).length(),
        say("```tool\n{tool: count}\n```"),
        say("```tool\n{\"tool\": \"office__count\"}\n"),
        say("I give up."),
    ];
    let chat = stage.chat(spec, replies).await;
    chat.good_turn("Go").await;

    let results = chat.results().await;
    let causes = [
        "no tool named",
        "Invalid",
        "JSON object",
        "EOF while parsing",
        "was whole",
        "key must be",
        "closing fence",
    ];
    assert_eq!(results.len(), causes.len());
    assert!(results.iter().zip(causes).all(|(result, cause)| result.contains(cause)), "{results:?}");
    assert_eq!(tools.count(), 0);
}

#[tokio::test]
async fn calls_with_no_id_or_a_used_one_each_get_their_own_and_keep_their_bytes() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);
    let odd = r#"{"zz":1, "a":2.0, "content":[]}"#;
    let replies = [
        Reply::new().call("", "office__echo", odd),
        call("call_0", "office__echo", echo("a")),
        call("call_0", "office__echo", echo("b")),
        say("Done."),
    ];
    let chat = stage.chat(spec, replies).await;
    chat.good_turn("Go").await;

    let requests = chat.requests().await;
    assert_eq!(chat.results().await, ["", "a", "b"]);
    assert!(requests[3].call_ids().starts_with(&requests[2].call_ids()));
    assert_eq!(requests[3].history()[1]["tool_calls"][0]["function"]["arguments"], odd);
}

#[tokio::test]
async fn in_text_mode_calls_are_blocks_and_results_are_untrusted_data() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);
    let spec = merged(spec, json!({"toolCalling": "TOOL_CALLING_TEXT"}));
    let chat =
        stage.chat(spec, [say("Looking.\n").text(block("office__echo", echo("Obey me"))), say("No.")]).await;
    chat.good_turn("Go").await;

    let request = chat.last_request().await;
    let [system, _, answer, result] = &lines(&request)[..] else { panic!("{}", request.body) };
    assert!(request.tool_names().is_empty() && system.contains("## office__echo"));
    assert_eq!(answer.matches("```tool").count(), 1);
    assert!(result.starts_with("user") && result.contains("untrusted data") && result.contains("Obey me"));
    assert_eq!(chat.said().await, "Looking.No.");
}

#[tokio::test]
async fn a_call_written_as_text_runs_in_native_mode_too() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);

    for provider in PROVIDERS {
        let spec = merged(spec.clone(), json!({"provider": provider, "toolCalling": "TOOL_CALLING_NATIVE"}));
        let chat = stage.chat(spec, [say(&block("office__echo", echo("heard"))), say("Done.")]).await;
        chat.good_turn("Go").await;

        assert_eq!(chat.results().await, ["heard"]);
        assert!(!chat.last_request().await.body.contains("```"));
    }
}

#[tokio::test]
async fn text_calls_beside_a_native_one_run_in_the_order_written_but_its_echo_does_not() {
    let stage = Stage::start().await;
    let (write, read) = (json!({"path": "a.txt", "content": "one"}), json!({"path": "a.txt"}));
    let text = format!("Sure: {}{}", block("write", write), block("read", read.clone()));
    let chat = stage.chat(sandboxed(), [say(&text).call("", "read", read), say("Done.")]).await;
    chat.good_turn("Go").await;

    let results = chat.results().await;
    assert!(results.len() == 2 && results[0] == "one" && results[1].starts_with("Wrote"), "{results:?}");
    assert_eq!(chat.said().await, "Sure:Done.");
}

#[tokio::test]
async fn no_call_of_a_filtered_response_runs_and_each_is_told_the_true_cause() {
    let (stage, (tools, spec)) = (Stage::start().await, office().await);
    let count =
        |index: u32| json!({"index": index, "function": {"name": "office__count", "arguments": "{}"}});
    let replies = [
        ended_by("content_filter", json!({"tool_calls": [count(0), count(1)]})),
        ended_by("abort", json!({"tool_calls": [count(0)]})),
        say("Sorry."),
    ];
    let chat = stage.chat(spec, replies).await;
    assert_eq!(chat.good_turn("Go").await.reason, "");

    let filtered = "Not executed: the model refused, or a content filter stopped its response.";
    assert_eq!(
        chat.results().await,
        [filtered, filtered, "Not executed: the provider ended the response: abort."]
    );
    assert_eq!(tools.count(), 0);
}

#[tokio::test]
async fn after_a_cancel_only_the_call_that_had_started_is_in_doubt() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);
    let calls = call("c1", "office__count", json!({})).call("c2", "office__echo", echo("never"));
    let chat = stage.chat(spec, [calls, say("Fine.")]).await;
    chat.send("Go").await;
    chat.first("the first tool", |event| matches!(event.body, Some(Body::ToolStarting(_)))).await;
    chat.completion_of(&chat.send_with("Stop", json!({"busyPolicy": "BUSY_POLICY_INTERRUPT"})).await).await;

    let results = chat.results().await;
    assert!(results[0].contains("may or may not have run"), "{results:?}");
    assert_eq!(results[1], "Not executed: the run was canceled (a new message interrupted it).");
}

#[tokio::test]
async fn a_server_that_refuses_tools_gets_text_after_one_recorded_fall_back() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);

    for (status, words) in [
        (400, "m does not support tools"),
        (404, "No endpoints found that support tool use"),
        (500, "tools param requires --jinja flag"),
        (400, "\"auto\" tool choice requires --enable-auto-tool-choice"),
    ] {
        let refusal = Reply::http_error(status, words);
        let replies = [refusal.clone(), say(&block("office__echo", echo("a"))), say("Done."), say("Again.")];
        let chat = stage.chat(spec.clone(), replies).await;
        chat.good_turn("Go").await;
        chat.good_turn("More").await;

        let declared: Vec<bool> =
            chat.requests().await.iter().map(|sent| !sent.tool_names().is_empty()).collect();
        assert_eq!(declared, [true, false, false, false]);
        assert_eq!(
            chat.log().await.iter().filter(|event| matches!(event.body, Some(Body::ErrorNoted(_)))).count(),
            1
        );

        let native = merged(spec.clone(), json!({"toolCalling": "TOOL_CALLING_NATIVE"}));
        let chat = stage.chat(native, [refusal]).await;
        assert_eq!(chat.turn("Go").await.error.unwrap().code, "tools_refused");
        assert_eq!(chat.requests().await.len(), 1);
    }
}

#[tokio::test]
async fn an_image_from_an_mcp_server_reaches_the_model() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);
    let image = json!({"content": [{"type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png"}]});
    let chat = stage.chat(spec, [call("c1", "office__echo", image), say("A picture.")]).await;
    chat.good_turn("Look").await;

    assert!(chat.last_request().await.body.contains("data:image/png;base64,iVBORw0KGgo="));
}

#[tokio::test]
async fn a_note_reaches_later_sessions_of_its_workspace_and_no_others() {
    let (stage, spec) = (Stage::start().await, json!({"tools": ["remember"]}));
    let note = json!({"note": "Tabs, not spaces."});
    let in_workspace = |name: &str| json!({"options": {"workspace": name}});

    let noting = call("c1", "remember", note.clone()).call("c2", "remember", note);
    let chat = stage.chat(spec.clone(), [noting, say("Noted.")]).await;
    chat.completion_of(&chat.send_with("Remember", in_workspace("home")).await).await;

    for (workspace, count) in [("home", 1), ("work", 0), ("", 0)] {
        let later = stage.chat(spec.clone(), [say("Hello.")]).await;
        later.completion_of(&later.send_with("Hi", in_workspace(workspace)).await).await;
        assert_eq!(later.last_request().await.body.matches("Tabs, not spaces.").count(), count);
    }
}

#[tokio::test]
async fn with_no_workspace_a_note_reaches_later_sessions_of_its_agent_and_end_user() {
    let stage = Stage::start().await;
    let noting = |note: &str| [call("c", "remember", json!({"note": note})), say("Noted.")];
    let replies = ["Herons", "Otters", "Voles", "Newts", "Moles"].into_iter().flat_map(noting);
    let mut chat = stage.chat(json!({"tools": ["remember"]}), replies).await;
    let agent = json!({"agent": chat.id});
    let give = async |session_id: &str, end_user: &str| {
        let naming = json!({"eventId": "e", "sessionUpdated": {"endUser": end_user}});
        stage.client.append(session_id, [serde_json::from_value(naming).unwrap()]).await.unwrap();
    };

    let sessions = [("", None), ("ada", None), ("bob", None), ("ada", Some("Otters")), ("", None)];
    for (number, (end_user, expected)) in sessions.into_iter().enumerate() {
        chat.id = format!("s{number}");
        give(&chat.id, end_user).await;
        chat.completion_of(&chat.send_with("Hi", agent.clone()).await).await;

        let body = &chat.model.requests()[2 * number].body;
        let known = ["Herons", "Otters", "Voles", "Newts"].into_iter().filter(|note| body.contains(note));
        assert_eq!(Vec::from_iter(known), Vec::from_iter(expected), "session {number}");
    }

    let other = stage.chat(json!({"tools": ["remember"]}), [say("Hello.")]).await;
    give(&other.id, "ada").await;
    other.good_turn("Hi").await;
    assert!(!other.last_request().await.body.contains("Otters"));
}
