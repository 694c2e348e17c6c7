//! Agents that hand work to others.

mod crashes;
mod refusals;

use serde_json::{Value, json};
use turnlog_client::v1::{CancelRequest, Decision, ListSessionsRequest, MessageKind, RunStatus, Usage};
use turnlog_scripted_model::{Gate, Reply, Request, ScriptedModel};

use super::budgets::assert_blocked;
use super::stage::{Chat, Stage, call, cluster, lines, merged, office, say};
use crate::harness::{eventually, http, soon, start_with, text};

fn task(id: &str, agent: &str, prompt: &str) -> Reply {
    call(id, agent, json!({"prompt": prompt}))
}

/// Applies an agent of this name whose model gives these replies.
async fn helper(stage: &Stage, name: &str, spec: Value, replies: impl IntoIterator<Item = Reply>) -> Chat {
    stage.named(name, spec, ScriptedModel::replying(replies).await.unwrap()).await
}

/// A helper as it is in the session of `lead`.
fn within(lead: &Chat, helper: Chat) -> Chat {
    Chat { id: lead.id.clone(), ..helper }
}

fn costing(reply: Reply) -> Reply {
    reply.usage(Usage { input_tokens: 100, output_tokens: 10, ..Usage::default() })
}

#[tokio::test]
async fn a_sub_agent_has_its_own_model_tools_and_context_and_its_caller_gets_only_its_answer() {
    let (cluster, tenant) = start_with(cluster()).await;
    let (stage, (tools, spec)) = (Stage::set(cluster, tenant.client).await, office().await);
    tools.gate.open();
    let spec = merged(spec, json!({"systemPrompt": "You count."}));
    // Its call has the same id as its caller's.
    let replies = [call("c1", "office__count", json!({})).text("Counting."), say("One.")].map(costing);
    let counter = helper(&stage, "counter", spec, replies).await;
    let replies = [task("c1", "counter", "Count them."), say("There is one."), say("Welcome.")].map(costing);
    let lead = stage.chat(json!({"agents": ["counter"]}), replies).await;

    assert_eq!(lead.good_turn("How many?").await.usage.unwrap().input_tokens, 400);
    lead.good_turn("Thanks").await;

    let (counter, last) = (within(&lead, counter), lead.last_request().await);
    assert_eq!(
        lines(&counter.last_request().await),
        ["system: You count.", "user: Count them.", "assistant: Counting.", "tool: count 1"]
    );
    assert_eq!(last.tool_names(), ["counter"]);
    assert_eq!(
        lines(&last),
        ["user: How many?", "assistant: ", "tool: One.", "assistant: There is one.", "user: Thanks"]
    );

    let history = lead.history().await;
    let nested = history.iter().filter(|entry| !entry.scope_id.is_empty()).map(text);
    assert!(nested.collect::<String>().ends_with("One."), "{history:?}");
    let listed =
        async || stage.client.sessions().list_sessions(ListSessionsRequest::default()).await.unwrap();
    assert_eq!(listed().await.into_inner().sessions.len(), 1);

    // A page shows no prompt of a sub-agent's as if its user had written it.
    for format in ["ai-sdk-messages", "ag-ui-messages"] {
        let url = format!("{}/v1/sessions/{}/export?format={format}", stage.cluster.projector_url(), lead.id);
        let messages: Vec<Value> =
            http().get(url).bearer_auth(&tenant.api_key).send().await.unwrap().json().await.unwrap();
        let of_user =
            messages.iter().filter(|message| message["role"] == "user" && message["subagentRunId"].is_null());
        assert_eq!(of_user.count(), 2, "{messages:#?}");
    }
}

#[tokio::test]
async fn a_sub_agents_approval_is_the_runs() {
    let (stage, (tools, spec)) = tokio::join!(Stage::start(), office());
    tools.gate.open();
    let spec = merged(spec, json!({"policy": {"office__count": "TOOL_POLICY_ASK"}}));
    let _clerk =
        helper(&stage, "clerk", spec, [call("c1", "office__count", json!({})), say("Refunded.")]).await;
    let lead = stage.chat(json!({"agents": ["clerk"]}), [task("c1", "clerk", "Refund."), say("Done.")]).await;

    let run_id = lead.send("Refund me").await;
    assert_eq!((&*lead.pending(&run_id).await.prompt, tools.count()), ("Run office__count {}?", 0));
    lead.resolve(&run_id, Decision::Approved, "").await;
    lead.completion_of(&run_id).await;
    assert_eq!((lead.results().await, tools.count()), (vec!["Refunded.".to_owned()], 1));
}

#[tokio::test]
async fn what_a_sub_agent_spends_counts_toward_its_callers_limit() {
    let (stage, (tools, spec)) = tokio::join!(Stage::start(), office());
    tools.gate.open();
    let endless =
        |request: &Request| costing(call(&format!("c{}", request.index), "office__count", json!({})));
    let spender = stage.named("spender", spec, ScriptedModel::with(endless).await.unwrap()).await;
    let spec = json!({"agents": ["spender"], "limits": {"maxTokens": 400}});
    let lead = stage.chat(spec, [costing(task("c1", "spender", "Go on."))]).await;

    assert_blocked(&lead.turn("Go").await, "max_tokens");
    assert_eq!([lead.model.requests().len(), spender.model.requests().len()], [1, 3]);
}

#[tokio::test]
async fn a_cancel_reaches_a_sub_agent_and_the_next_turn_works() {
    let stage = Stage::start().await;
    let thinker = helper(&stage, "thinker", json!({}), [say("Hmm ").text("well ").stall()]).await;
    let lead =
        stage.chat(json!({"agents": ["thinker"]}), [task("c1", "thinker", "Think."), say("Hello.")]).await;

    let run_id = lead.send("Go").await;
    lead.streamed("Hmm").await;
    let cancel = CancelRequest { session_id: lead.id.clone(), ..CancelRequest::default() };
    stage.client.control().cancel(cancel).await.unwrap();
    assert_eq!(lead.end_of(&run_id).await.status(), RunStatus::Canceled);

    lead.good_turn("Hi").await;
    assert!(!lead.last_request().await.body.contains("Hmm"));
    assert_eq!(thinker.model.requests().len(), 1);
}

#[tokio::test]
async fn a_sub_agent_has_no_right_that_its_callers_mode_denies() {
    let (stage, (tools, spec)) = tokio::join!(Stage::start(), office());
    tools.gate.open();

    for (mode, told) in [("AGENT_MODE_READ_ONLY", "read-only"), ("AGENT_MODE_DRY_RUN", "dry run")] {
        let clerk =
            helper(&stage, "clerk", spec.clone(), [call("c1", "office__count", json!({})), say("No.")]).await;
        let _middle =
            helper(&stage, "middle", json!({"agents": ["clerk"]}), [task("c1", "clerk", "Do."), say("No.")])
                .await;
        let lead =
            stage.chat(json!({"agents": ["middle"]}), [task("c1", "middle", "Do."), say("Done.")]).await;
        lead.completion_of(&lead.send_with("Go", json!({"options": {"mode": mode}})).await).await;

        let result = within(&lead, clerk).results().await.remove(0);
        assert!(result.to_lowercase().contains(told) && tools.count() == 0, "{result}");
    }
}

#[tokio::test]
async fn sub_agents_that_only_read_work_at_once_and_one_that_fails_fails_only_its_call() {
    let (stage, gate) = (Stage::start().await, Gate::new());
    let typed = json!({"outputSchema": r#"{"type": "array"}"#});
    let _slow = helper(&stage, "slow", typed, [Reply::new().gate(&gate).text("Two."), say("[2]")]).await;
    let _broken = helper(&stage, "broken", json!({}), [Reply::http_error(401, "Wrong key")]).await;
    let calls = task("c1", "slow", "Look.").call("c2", "broken", json!({"prompt": "Look too."}));
    let lead = stage.chat(json!({"agents": ["slow", "broken"]}), [calls, say("Done.")]).await;

    let run_id = lead.send("Go").await;
    soon("the first", gate.reached(1)).await;
    eventually("the second's end", async || {
        lead.history().await.into_iter().find(|entry| entry.kind() == MessageKind::ToolResult)
    })
    .await;
    gate.open();
    lead.completion_of(&run_id).await;

    let results = lead.results().await;
    assert!(results[0] == "[2]" && results[1].starts_with("The agent did not finish"), "{results:?}");
}

#[tokio::test]
async fn the_terminal_runs_the_tools_that_a_sub_agent_leaves_to_the_client() {
    let ((cluster, tenant), folder) = (start_with(cluster()).await, tempfile::tempdir().unwrap());
    let stage = Stage::set(cluster, tenant.client).await;
    std::fs::write(folder.path().join("a.txt"), "A heron.").unwrap();
    let spec = json!({"tools": ["read"], "toolPlace": "TOOL_PLACE_CLIENT"});
    let reader =
        helper(&stage, "reader", spec, [call("c1", "read", json!({"path": "a.txt"})), say("Read.")]).await;
    let _lead = helper(
        &stage,
        "lead",
        json!({"agents": ["reader"]}),
        [task("c1", "reader", "Read it."), say("Done.")],
    )
    .await;

    let words = ["run", "Go", "--agent", "lead", "--workspace", folder.path().to_str().unwrap()];
    let mut command = crate::data::command(&stage.cluster, &tenant.api_key, &words);
    crate::cli::user::finish(command.env("HOME", folder.path()), b"").await.success();
    assert!(reader.model.requests()[1].tool_results()[0].1.contains("A heron."));
}
