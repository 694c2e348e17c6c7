//! Taking back runs and items.

use futures::TryStreamExt;
use serde_json::{Value, json};
use turnlog_client::v1::{Message, Run};
use turnlog_client::{Client, Result};

use super::{body, say, search, session_event, settle, spending, sums};
use crate::cli::user::User;
use crate::data::operate;
use crate::harness::events::Producer;
use crate::harness::{cluster, http, parse, reason, start, text};
use crate::import::recording;

async fn rewind(client: &Client, mut request: Value) -> Result<u64> {
    request["sessionId"] = json!("s");
    Ok(client.rewind(parse(request)).await?.seq)
}

/// The history, read two messages at a time, each with the seq of the rewind that took it.
async fn read(client: &Client, mut request: Value) -> Vec<(String, u64)> {
    (request["sessionId"], request["pageSize"]) = (json!("s"), json!(2));
    let messages: Vec<Message> = client.list_messages(parse(request)).try_collect().await.unwrap();
    messages.iter().map(|message| (text(message), message.rewind_seq)).collect()
}

async fn said(client: &Client, request: Value) -> String {
    read(client, request).await.into_iter().map(|(words, _)| words).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn a_rewind_takes_runs_from_history_search_and_every_export_and_leaves_the_log_and_usage() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let client = &user.client;

    say(client, "s", "r1", "apples", "kept").await;
    say(client, "s", "r2", "bananas", "dropped").await;
    client.append("s", spending("r3", "m", "2026-01-01T00:00:00Z", json!({"inputTokens": 7}))).await.unwrap();
    client.append("s", vec![session_event("clear", json!({"contextCleared": {}}))]).await.unwrap();
    settle(client, &["s"]).await;

    let seq = rewind(client, json!({"runId": "r2", "idempotencyKey": "k"})).await.unwrap();
    say(client, "s", "r4", "cherries", "later").await;
    assert_eq!(rewind(client, json!({"runId": "r2", "idempotencyKey": "k"})).await.unwrap(), seq);

    assert_eq!(said(client, json!({})).await, "apples kept cherries later");
    assert_eq!(said(client, json!({"atSeq": seq})).await, "apples kept");
    assert_eq!(said(client, json!({"atSeq": seq - 1})).await, "apples kept bananas dropped ");
    for request in [json!({"includeRewound": true}), json!({"includeRewound": true, "atSeq": seq + 7})] {
        let marks: Vec<u64> = read(client, request).await.into_iter().map(|(_, seq)| seq).collect();
        assert_eq!(marks, [0, 0, seq, seq, seq, 0, 0]);
    }
    let runs: Vec<Run> = user.runs("s").await;
    assert_eq!(runs.iter().map(|run| run.rewind_seq).collect::<Vec<_>>(), [0, seq, seq, 0]);

    for (query, count) in [("apples", 1), ("bananas", 0)] {
        assert_eq!(search(client, json!({"query": query})).await.unwrap().len(), count);
    }
    assert_eq!(sums(client, json!({})).await.unwrap()[0].usage.unwrap().input_tokens, 7);

    for format in
        ["messages", "markdown", "ag-ui", "ai-sdk", "ksadk-v1", "openai-chat", "anthropic", "events"]
    {
        let export = user.export("s", format).await;
        let shown = ["kept", "dropped", "later"].map(|words| export.contains(words));
        assert_eq!(shown, [true, format == "events", true], "{format}: {export}");
    }

    // A copy of the log has other seqs, and takes back the same.
    say(client, "copy", "r0", "first", "already").await;
    user.import(&["--session", "copy"], user.export("s", "events").await).await.success();
    assert!(user.export("copy", "messages").await.ends_with(&user.export("s", "messages").await));

    settle(client, &["copy"]).await;
    operate(&cluster, &["admin", "verify"]).await.success();
}

#[tokio::test]
async fn live_viewers_are_told_in_each_protocol() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    say(&user.client, "s", "r1", "apples", "kept").await;
    say(&user.client, "s", "r2", "bananas", "dropped").await;

    let told = user.run(&["sessions", "rewind", "s"]).await.success();
    assert!(
        told.contains("run r2")
            && user.run(&["sessions", "show", "s", "--rewound"]).await.success().contains("dropped")
    );

    for (format, notice) in
        [("events", "\"rewound\""), ("ag-ui", "turnlog.rewound"), ("ai-sdk", "data-rewound")]
    {
        let url =
            format!("{}/v1/sessions/s/stream?format={format}&after_seq=14&follow=false", user.projector_url);
        let stream = http().get(url).bearer_auth(&user.key).send().await.unwrap().text().await.unwrap();
        assert!(stream.contains(notice) && stream.contains(r#""runId":"r2""#), "{stream}");
    }

    user.run(&["sessions", "rewind", "s"]).await.success();
    user.run(&["sessions", "rewind", "s"]).await.fails_with(&["no run to take back"]);
}

#[tokio::test]
async fn an_item_goes_alone_and_takes_along_a_summary_that_may_tell_of_it() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    let client = &user.client;

    // It is long enough for both kinds of checkpoint to lie between the item and its rewind.
    say(client, "s", "r1", "the code is 4471", "noted").await;
    let filler = (0..300).flat_map(|number| Producer::new(&format!("f{number}")).turn("more", "yes"));
    client.append("s", filler.collect::<Vec<_>>()).await.unwrap();
    let mut run = Producer::new("compact");
    let summary = run.event(body(json!({"compactionCompleted": {"summary": "The code was 4471."}})));
    client.append("s", vec![run.start(), summary, run.finish()]).await.unwrap();
    assert!(user.export("s", "openai-chat").await.contains("The code was"));

    let seq = rewind(client, json!({"items": [{"runId": "r1", "itemId": "question"}]})).await.unwrap();
    let export = user.export("s", "openai-chat").await;
    assert!(export.contains("noted") && !export.contains("4471"), "{export:.300}");

    for (at_seq, first) in [(0, "noted"), (seq, "noted"), (seq - 1, "the code is 4471")] {
        let request = parse(json!({"sessionId": "s", "atSeq": at_seq, "pageSize": 1}));
        assert_eq!(text(&client.list_messages(request).try_next().await.unwrap().unwrap()), first);
    }
}

#[tokio::test]
async fn runs_that_overlap_are_told_apart_and_what_a_rewound_run_adds_goes_too() {
    let (_cluster, tenant) = start().await;
    let client = &tenant.client;
    let (first, second) = (Producer::new("r1").turn("one", "uno"), Producer::new("r2").turn("two", "dos"));
    client.append("s", [&first[..3], &second[..3], &first[3..]].concat()).await.unwrap();

    assert_eq!(reason(rewind(client, json!({"runId": "r2"})).await), "session_busy");
    client.append("s", vec![session_event("undo", json!({"rewound": {"runId": "r2"}}))]).await.unwrap();
    client.append("s", second[3..].to_vec()).await.unwrap();
    assert_eq!(said(client, json!({})).await, "one uno");
    assert_eq!(said(client, json!({"includeRewound": true})).await, "one two uno dos");

    for (request, cause) in [
        (json!({}), "invalid_request"),
        (json!({"runId": "none"}), "run_not_started"),
        (json!({"items": [{"runId": "r1", "itemId": "none"}]}), "item_not_started"),
        (json!({"items": vec![json!({"runId": "r1", "itemId": "answer"}); 1_001]}), "limit_exceeded"),
    ] {
        assert_eq!(reason(rewind(client, request).await), cause);
    }
}

#[tokio::test]
async fn a_fork_after_a_turn_lacks_the_prompt_that_was_queued_during_it() {
    let cluster = cluster().start().await.unwrap();
    let user = User::new(&cluster).await;
    user.run(&["import", recording("opencode/queued-prompt.sse").to_str().unwrap(), "--session", "s"])
        .await
        .success();

    let runs = user.runs("s").await;
    assert!(runs[1].first_seq < runs[0].last_seq);
    user.run(&["sessions", "fork", "s", "copy", "--at", &runs[0].last_seq.to_string()]).await.success();

    let whole = user.export("s", "messages").await;
    let of_first = whole.lines().filter(|line| line.contains(&runs[0].run_id));
    assert_eq!(
        user.export("copy", "messages").await.lines().collect::<Vec<_>>(),
        of_first.collect::<Vec<_>>()
    );
}
