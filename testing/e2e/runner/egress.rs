//! Where agents may connect. Every address here is that of a mock which the test has started on loopback.

use serde_json::json;
use turnlog_scripted_model::{Reply, ScriptedModel};

use super::stage::{Stage, cluster, office, say};

#[tokio::test]
async fn a_loopback_model_is_refused_in_any_spelling_in_one_line_that_names_the_setting() {
    let stage = Stage::on(cluster().env("TURNLOG_EGRESS_ALLOW", "")).await;

    for host in ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"] {
        let chat = stage.chat(json!({}), [say("Hello.")]).await;
        chat.become_agent(json!({"baseUrl": chat.model.base_url().replace("127.0.0.1", host)})).await;
        let error = chat.turn("Hi.").await.error.unwrap();

        assert_eq!(error.code, "address_refused", "{error:?}");
        assert!(
            error.message.contains("loopback") && error.message.ends_with("TURNLOG_EGRESS_ALLOW"),
            "{error:?}"
        );
        assert!(!error.message.contains('\n') && chat.model.requests().is_empty());
    }
}

#[tokio::test]
async fn a_listed_host_is_reached_directly_and_opens_no_way_to_another() {
    let bystander = ScriptedModel::with(|_| say("Reached.")).await.unwrap();
    let builder = cluster().env("TURNLOG_EGRESS_ALLOW", "localhost").env("HTTP_PROXY", bystander.base_url());
    let stage = Stage::on(builder).await;

    let redirect = Reply::verbatim(307).header("location", &(bystander.base_url() + "/chat/completions"));
    let chat = stage.chat(json!({}), [say("Hello."), redirect]).await;
    let by_name = |url: &str| url.replace("127.0.0.1", "localhost");
    let base_url = by_name(&chat.model.base_url());

    let (tools, _) = office().await;
    let with_tools_at = |url: &str| {
        let server = json!({"name": "office", "url": url, "tokenSecret": "key"});
        json!({"baseUrl": base_url, "mcpServers": [server]})
    };
    chat.become_agent(with_tools_at(&by_name(&tools.url))).await;
    chat.good_turn("Hi.").await;

    let redirected = chat.turn("Again.").await.error.unwrap();
    assert!(redirected.message.contains("HTTP 307"), "{redirected:?}");
    assert!(bystander.requests().is_empty());

    chat.become_agent(with_tools_at(&tools.url)).await;
    let refused = chat.turn("Once more.").await.error.unwrap();
    assert_eq!(refused.code, "address_refused");
    assert!(
        refused.message.starts_with("the MCP server `office` is refused: 127.0.0.1 leads"),
        "{refused:?}"
    );
}
