//! Secrets, which reach no model, no event that the runner writes, and none of its logs.

use serde_json::json;
use turnlog_client::v1::PutSecretRequest;
use turnlog_scripted_model::Reply;
use turnlog_testbed::Service;

use super::stage::{KEY, PROVIDERS, Stage, call, cluster, lines, say};

#[tokio::test]
async fn a_secret_is_masked_across_deltas_and_cuts_and_in_errors() {
    let stage = Stage::on(cluster().env("RUST_LOG", "info,turnlog=trace")).await;
    let (head, tail) = KEY.split_at(12);
    // The second command's output is cut in the middle of the key.
    let print = format!("printf %s%s '{}' '{}'; printf %s '{}'", &KEY[..5], &KEY[5..10], &KEY[10..]);
    let around_cut = format!("head -c 16372 /dev/zero | tr '\\0' x; {print}; seq 9000");

    for provider in PROVIDERS {
        let replies = [
            Reply::new().reasoning(head).reasoning(tail).text(head).text(tail).call(
                "c1",
                "shell",
                json!({"command": print}),
            ),
            call("c2", "shell", json!({"command": around_cut})).call(
                "c3",
                "shell",
                json!({"command": format!("echo {KEY}")}),
            ),
            say(head).length(),
            say(head).stream_error(&format!("invalid_api_key {KEY}")),
        ];
        let spec = json!({"provider": provider, "tools": ["shell"], "policy": {"*": "TOOL_POLICY_ALLOW"}});
        let chat = stage.chat(spec, replies).await;
        chat.good_turn("Go").await;
        assert!(chat.turn("Again").await.error.unwrap().message.contains("[redacted]"));

        let results = chat.results().await;
        assert!(
            results[0] == "[redacted]"
                && results[1].contains("x[redacted][…")
                && results[2] == "[redacted]\n"
        );
        assert!(!serde_json::to_string(&chat.log().await).unwrap().contains(head));
        assert!(chat.requests().await.iter().all(|request| !request.body.contains(head)));
    }
    assert!(!stage.cluster.replica(Service::AgentRunner, 0).log().contains(head));
}

#[tokio::test]
async fn any_secret_of_the_tenant_in_a_users_message_or_the_prompt_does_not_reach_the_model() {
    let (stage, password) = (Stage::start().await, "pass\"word-é-42");
    let secret = PutSecretRequest { name: "unused".into(), value: password.into() };
    stage.client.admin().put_secret(secret).await.unwrap();

    let chat = stage.chat(json!({"systemPrompt": format!("Use {KEY}.")}), [say("Oh.")]).await;
    chat.good_turn(&format!("Mine is {password}!")).await;
    assert_eq!(lines(&chat.last_request().await), ["system: Use [redacted].", "user: Mine is [redacted]!"]);
}
