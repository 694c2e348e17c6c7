//! Statistics, and sums of usage by end user, agent and label.

use std::collections::BTreeMap;

use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::Client;
use turnlog_client::v1::part::Content;
use turnlog_client::v1::{ListSessionsRequest, Session, Statistic, UsageSum};
use turnlog_scripted_model::Reply;
use turnlog_testbed::Service;

use super::runs::three_runs;
use super::{tool_call, write};
use crate::data::{assert_sound, operate, run};
use crate::harness::{log, parse, start};
use crate::metrics::value;
use crate::runner::stage::{Stage, call, echo, office, say};

const RECORDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testing/recordings");

async fn statistics(client: &Client, subject: &str, mut request: Value) -> Vec<Statistic> {
    (request["subject"], request["pageSize"]) = (json!(format!("STATISTICS_SUBJECT_{subject}")), json!(1));
    client.statistics(parse(request)).try_collect().await.unwrap()
}

#[tokio::test]
async fn tools_models_and_agents_are_counted_by_day_and_the_same_after_a_rebuild() {
    let (cluster, tenant) = start().await;
    let client = &tenant.client;
    three_runs(client).await;

    let request = |id: &str| json!({"modelRequested": {"requestId": id, "model": "timed"}});
    let report =
        json!({"usageReported": {"requestId": "2", "model": "timed", "usage": {"outputTokens": 80}}});
    let word = json!({"itemStarted": {"itemId": "m", "kind": 1, "role": "ROLE_ASSISTANT"}});
    let requests = [
        (100, json!({"runStarted": {"agent": "=1+1"}})),
        (100, request("1")),
        (101, json!({"errorNoted": {"error": {"code": "x"}}})),
        (102, request("2")),
        (104, word),
        (108, report),
    ];
    let calls = (1..=20).flat_map(|seconds| tool_call("slow", 100 * seconds + 100, seconds, seconds > 17));
    write(
        client,
        "three",
        "d",
        requests.into_iter().chain(calls).chain([(3_000, json!({"runCanceled": {}}))]),
    )
    .await;

    let tables = async || {
        let table =
            async |subject| run(&cluster, &tenant.api_key, &["stats", subject, "--csv"]).await.success();
        [table("tools").await, table("models").await, table("agents").await]
    };
    let expected = [
        "day,tool,calls,failed,p50_ms,p95_ms\n\
         2026-03-01,look,2,0,2000,4000\n2026-03-01,pay,1,1,1000,1000\n2026-03-01,slow,20,3,10000,19000\n",
        "day,model,requests,errors,first_token_p50_ms,first_token_p95_ms,tokens_a_second\n\
         2026-03-01,large,1,0,,,\n2026-03-01,small,1,0,,,\n2026-03-01,timed,2,1,2000,2000,20.0\n",
        "day,agent,runs,failed,completed,canceled,unfinished,tokens,usd,feedback\n\
         2026-03-01,'=1+1,1,0,0,1,0,80,,\n2026-03-01,clerk,1,1,0,0,0,10,2.0000,thumbs 0.00 (1)\n\
         2026-03-01,support,1,0,1,0,0,10,0.2500,thumbs 1.00 (1)\n2026-03-02,support,1,0,0,0,1,0,,\n",
    ];
    assert_eq!(tables().await, expected);
    assert_sound(&cluster).await;
    operate(&cluster, &["admin", "rebuild"]).await.success();
    assert_eq!(tables().await, expected);

    let of_ada = statistics(client, "AGENTS", json!({"endUser": "ada", "wholePeriod": true})).await;
    assert!(matches!(&of_ada[..], [row] if row.count == 2 && row.day.is_empty()), "{of_ada:?}");
    let paged = statistics(client, "AGENTS", json!({})).await;
    assert_eq!(Vec::from_iter(paged.iter().map(|row| row.feedback.len())), [0, 1, 1, 0]);
}

#[tokio::test]
async fn usage_is_summed_by_end_user_agent_and_label() {
    let (_cluster, tenant) = start().await;
    let client = &tenant.client;
    three_runs(client).await;
    write(client, "one", "", [(0, json!({"sessionUpdated": {"setLabels": {"plan": "gold\n\0"}}}))]).await;

    for (dimension, label_name, expected) in [
        ("END_USER", "", vec![("ada", 0.25), ("bob", 2.0)]),
        ("AGENT", "", vec![("support", 2.25)]),
        ("LABEL", "", vec![("plan=gold\n\0", 0.25), ("team=ada", 0.25), ("team=bob", 2.0)]),
        ("LABEL", "plan", vec![("", 2.0), ("plan=gold\n\0", 0.25)]),
    ] {
        let request = json!({"groupBy": [format!("USAGE_DIMENSION_{dimension}")], "labelName": label_name, "pageSize": 1});
        let sums: Vec<UsageSum> = client.list_usage(parse(request)).try_collect().await.unwrap();
        let row = |sum: UsageSum| (sum.end_user + &sum.agent + &sum.label, sum.usage.unwrap().cost_usd());
        let expected = expected.into_iter().map(|(name, cost)| (name.to_owned(), cost));
        assert_eq!(Vec::from_iter(sums.into_iter().map(row)), Vec::from_iter(expected));
    }
}

#[tokio::test]
async fn real_streams_have_as_many_requests_as_responses_and_as_many_calls_as_their_events() {
    let (cluster, tenant) = start().await;
    let (client, mut responses) = (&tenant.client, std::collections::BTreeSet::new());

    for name in ["tool", "text", "thinking", "subagent"] {
        let path = format!("{RECORDINGS}/claude-code/{name}.jsonl");
        run(&cluster, &tenant.api_key, &["import", &path, "--session", name]).await.success();
        client.get_session(name).await.unwrap();

        let rows = std::fs::read_to_string(path).unwrap();
        let rows = rows.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        responses.extend(
            rows.filter(|row| row["type"] == "assistant").map(|row| (name, row["message"]["id"].to_string())),
        );
    }

    let sums: Vec<UsageSum> = client.list_usage(Default::default()).try_collect().await.unwrap();
    let models = statistics(client, "MODELS", json!({})).await;
    assert!(sums[0].report_count < responses.len() as u64);
    assert_eq!(
        [sums[0].request_count, models.iter().map(|row| row.count).sum()],
        [responses.len() as u64; 2]
    );

    let mut calls = BTreeMap::new();
    for session in
        client.list_sessions(ListSessionsRequest::default()).try_collect::<Vec<Session>>().await.unwrap()
    {
        for event in log(client, &session.session_id).await {
            for part in event.parts() {
                if let Some(Content::ToolCall(call)) = part.content.as_ref()
                    && !call.name.is_empty()
                {
                    calls.insert((session.session_id.clone(), call.call_id.clone()), call.name.clone());
                }
            }
        }
    }
    let tools = statistics(client, "TOOLS", json!({"wholePeriod": true})).await;
    assert_eq!(tools.iter().map(|row| row.count).sum::<u64>(), calls.len() as u64);
    assert!(
        tools.iter().all(|row| row.count == calls.values().filter(|name| **name == row.name).count() as u64)
    );
}

#[tokio::test]
async fn a_hosted_agents_times_are_in_the_statistics_and_the_metrics() {
    let (stage, (_tools, spec)) = tokio::join!(Stage::start(), office());
    let replies = [Reply::http_error(500, "Oops"), call("c1", "office__echo", echo("a")), say("Done.")];
    let chat = stage.chat(spec, replies).await;
    chat.good_turn("Go").await;
    stage.client.get_session(&chat.id).await.unwrap();

    let whole = || json!({"wholePeriod": true});
    let (model, tool) = (
        statistics(&stage.client, "MODELS", whole()).await.remove(0),
        statistics(&stage.client, "TOOLS", whole()).await.remove(0),
    );
    assert_eq!((model.count, model.failed_count, model.first_token.is_some()), (3, 1, true));
    assert_eq!((&*tool.name, tool.count, tool.duration.is_some()), ("office__echo", 1, true));

    let runner = stage.cluster.replica(Service::AgentRunner, 0);
    assert_eq!(value(runner, "gen_ai_client_operation_time_to_first_chunk_seconds_count", &[]).await, 2.0);
    assert_eq!(value(runner, "turnlog_tool_duration_seconds_count", &[r#"place="mcp""#]).await, 1.0);
}

#[tokio::test]
async fn a_persons_wait_is_not_the_tools_and_a_refusal_is_no_failure() {
    let (_cluster, tenant) = start().await;

    for (decision, is_error) in [("DECISION_APPROVED", false), ("DECISION_REJECTED", true)] {
        let [call, whole, result, end] = tool_call("refund", 0, 62, is_error);
        let asked = json!({"interactionRequested": {"interactionId": "i", "kind": 1, "callId": "refund-0"}});
        let answered = json!({"interactionResolved": {"interactionId": "i", "decision": decision}});
        let events = [(0, json!({"runStarted": {}})), call, whole, (0, asked), (60, answered), result, end];
        write(&tenant.client, decision, "r", events).await;
    }

    let refund = statistics(&tenant.client, "TOOLS", json!({})).await.remove(0);
    assert_eq!((refund.count, refund.failed_count, refund.duration.unwrap().p95_ms), (2, 0, 2_000.0));
}
