//! A rule that matches no tool is refused, or fails the run before anything is done.

use prost::Message;
use serde_json::{Value, json};
use turnlog_client::v1::{AgentSpec, ApplyAgentRequest, Run, SendMessageRequest};
use turnlog_scripted_model::Gate;

use crate::harness::{connect, soon};
use crate::runner::stage::{Stage, call, merged, office, say};

fn rules(tool: &str) -> Value {
    json!({"policy": {"*": "TOOL_POLICY_ALLOW", tool: "TOOL_POLICY_DENY"}})
}

fn assert_invalid(run: Run, advice: &str) {
    let error = run.error.unwrap();
    assert!(error.code == "invalid_agent" && error.message.contains(advice), "{error:?}");
}

#[tokio::test]
async fn an_agent_or_a_message_with_such_a_rule_is_refused_and_the_nearest_tool_is_named() {
    let stage = Stage::start().await;
    let servers = json!([{"name": "shop", "url": "http://127.0.0.1:1/mcp"}]);
    let spec =
        json!({"provider": "anthropic", "model": "m", "tools": ["read", "shell"], "mcpServers": servers});
    let apply = async |spec: Value| {
        let request = ApplyAgentRequest { name: "a".into(), spec: serde_json::from_value(spec).unwrap() };
        stage.client.admin().apply_agent(request).await
    };
    let send = async |options: Value| {
        let message = json!({"sessionId": "s", "agent": "a", "parts": [{"text": "Hi"}], "options": options});
        stage
            .client
            .control()
            .send_message(serde_json::from_value::<SendMessageRequest>(message).unwrap())
            .await
    };
    apply(merged(spec.clone(), rules("shop__refund"))).await.unwrap();

    for (tool, advice) in [
        ("Shell", r#"the nearest is "shell""#),
        ("raed", r#"the nearest is "read""#),
        ("refund", r#""shop__refund""#),
        ("shp__refund", r#""shop__refund""#),
        ("shop__*", "matches no tool"),
        ("exec", "matches no tool"),
    ] {
        let of_agent = apply(merged(spec.clone(), rules(tool))).await.unwrap_err();
        let of_message = send(rules(tool)).await.unwrap_err();
        assert!(of_agent.message().contains(advice), "{of_agent:?}");
        assert_eq!(of_message.message(), of_agent.message());
    }
    assert!(stage.client.find_session("s").await.unwrap().is_none());

    send(merged(rules("locate"), json!({"clientTools": [{"name": "locate"}]}))).await.unwrap();
    // Only an outside worker knows its tools.
    apply(rules("Bash")).await.unwrap();
}

#[tokio::test]
async fn a_rule_for_a_tool_that_its_server_does_not_list_fails_the_run_before_the_model_is_asked() {
    let (stage, (_tools, spec)) = (Stage::start().await, office().await);
    let chat = stage.chat(merged(spec.clone(), rules("office__cuont")), [say("Hi")]).await;
    assert_invalid(chat.turn("Go").await, r#"the nearest is "office__count""#);

    chat.become_agent(spec).await;
    let run_id = chat.send_with("Go", json!({"options": rules("office__send_mail")})).await;
    assert_invalid(chat.end_of(&run_id).await, r#"the nearest is "office__send_mail_"#);
    assert!(chat.model.requests().is_empty());
}

#[tokio::test]
async fn an_agent_that_is_already_stored_with_such_a_rule_runs_no_tool() {
    let (stage, (tools, spec)) = (Stage::start().await, office().await);
    tools.gate.open();
    let chat = stage.chat(spec, [call("c1", "office__count", json!({})), say("Done.")]).await;

    // Encoded messages merge when they are joined.
    let mistaken: AgentSpec = serde_json::from_value(rules("count")).unwrap();
    let merge = sqlx::query("UPDATE agents SET spec = spec || $1").bind(mistaken.encode_to_vec());
    merge.execute(&mut connect(&stage.cluster).await).await.unwrap();

    assert_invalid(chat.turn("Go").await, r#"the nearest is "office__count""#);
    assert_eq!((tools.count(), chat.model.requests().len()), (0, 0));
}

#[tokio::test]
async fn a_steering_message_that_restricts_the_agent_gets_a_run_of_its_own_under_its_rules() {
    let (stage, (tools, spec), gate) = (Stage::start().await, office().await, Gate::new());
    tools.gate.open();
    let replies = [say("One").gate(&gate), call("c1", "office__count", json!({})), say("Done.")];
    let chat = stage.chat(spec, replies).await;
    let first = chat.send("Go").await;
    soon("the gate", gate.reached(1)).await;

    let steering = json!({"busyPolicy": "BUSY_POLICY_STEER", "options": {"mode": "AGENT_MODE_READ_ONLY"}});
    let second = chat.send_with("Only look", steering).await;
    gate.open();
    chat.completion_of(&first).await;
    assert_eq!(tools.count(), 0);

    chat.completion_of(&second).await;
    assert_eq!(chat.results().await, ["Not executed: this run is read-only."]);
}
