//! Full-text search.

use serde_json::{Value, json};
use turnlog_client::Client;
use turnlog_client::v1::{SearchHit, SearchMessagesRequest};

use super::{body, discard, parse, say, search, settle};
use crate::harness::events::Producer;
use crate::harness::{history, reason, start, text};

/// What a query matches in each entry of the session `s` that it finds, newest first.
async fn matched(client: &Client, query: &str) -> Vec<String> {
    let hits = search(client, json!({"query": query, "sessionId": "s"})).await.unwrap();
    let ranges = |hit: &SearchHit| {
        let ranges = hit.matches.iter().map(|range| range.start_bytes as usize..range.end_bytes as usize);
        ranges.map(|range| &hit.snippet[range]).collect::<Vec<_>>().join("|")
    };
    hits.iter().map(ranges).collect()
}

/// Stores a run with an item for each of these parts in the session `s`.
async fn store_parts(client: &Client, parts: impl IntoIterator<Item = (&str, Value)>) {
    let mut run = Producer::new("parts");
    let mut events = vec![run.start()];

    for (index, (kind, part)) in parts.into_iter().enumerate() {
        let item = json!({"itemId": index.to_string(), "kind": format!("ITEM_KIND_{kind}"), "parts": [part]});
        events.extend([run.event(body(json!({"itemStarted": item}))), run.close(&index.to_string())]);
    }
    client.append("s", events.into_iter().chain([run.finish()])).await.unwrap();
}

fn result(text: &str) -> (&'static str, Value) {
    ("TOOL_RESULT", json!({"toolResult": {"callId": "c", "text": text}}))
}

#[tokio::test]
async fn words_are_found_in_any_script_and_case_and_no_query_is_syntax() {
    let (_cluster, tenant) = start().await;
    let client = &tenant.client;
    say(
        client,
        "s",
        "1",
        "Die Straße, ΟΔΟΣ, cafe\u{301} and Ｗｉｄｅ text 🚀",
        "Connection refused by main.rs",
    )
    .await;
    say(client, "s", "2", "我想去北京大学看看，用Rust写", "東京タワーへ行きました。京都は雨、ｶﾞｲﾄﾞ").await;
    say(client, "s", "3", "It refused the connection. 北。京", "서울에서 ภาษาไทยง่าย हिन्दी भाषा").await;

    let arguments = r#"{"path":"notes\nzebra \u5929\u6c14 \ud83d\ude00 \ud83d", "cut": "\u12"#;
    let call = json!({"toolCall": {"callId": "c", "name": "read_file", "arguments": arguments}});
    store_parts(client, [("TOOL_CALL", call), result("Sunny, 21 degrees")]).await;

    let cases: &[(&str, &[&str])] = &[
        ("STRASSE", &["Straße"]),
        ("οδος CAFÉ", &["ΟΔΟΣ|cafe\u{301}"]),
        ("wide 🚀", &["Ｗｉｄｅ|🚀"]),
        ("connection refused", &["refused|connection", "Connection|refused"]),
        ("\"connection refused\"", &["Connection refused"]),
        ("connection zebra", &[]),
        ("connect", &["connection", "Connection"]),
        ("\"connect\"", &[]),
        ("MAIN", &["main"]),
        ("北京", &["北京"]),
        ("京", &["京", "京|京", "京"]),
        ("京大学 rust", &["京大学|Rust"]),
        ("北京 大学", &["北京大学"]),
        ("学大", &[]),
        ("タワー 行き", &["タワー|行き"]),
        ("ガイド", &["ｶﾞｲﾄﾞ"]),
        ("서울 ไทย हिन्दी", &["서울|ไทย|हिन्दी"]),
        ("read_file", &["read_file"]),
        ("zebra 天气 😀", &["zebra|天气|😀"]),
        ("sunny 21", &["Sunny|21"]),
        ("!sunny:* & (\0 \\ '%", &["Sunny"]),
        ("\"sunny", &["Sunny"]),
        ("'; DROP TABLE messages; --", &[]),
        ("%", &[]),
    ];
    for (query, expected) in cases {
        assert_eq!(matched(client, query).await, *expected, "{query}");
    }

    assert_eq!(reason(search(client, json!({"query": " "})).await), "invalid_request");
    assert_eq!(reason(search(client, json!({"query": "a".repeat(2_000)})).await), "limit_exceeded");
}

#[tokio::test]
async fn zero_bytes_null_and_huge_results_round_trip_and_search_goes_on() {
    let (_cluster, tenant) = start().await;
    let client = &tenant.client;
    let numbers: String = (0..20_000).map(|number| format!("{number} ")).collect();
    let huge = format!("{numbers}{} needle", "x".repeat(1_500 * 1_024));

    let null = ("TOOL_RESULT", json!({"toolResult": {"callId": "c", "json": "null"}}));
    store_parts(client, [result("a\0b"), result(r"\u0000"), null, result(&huge), result("after")]).await;

    let texts: Vec<String> = history(client, "s").await.iter().map(text).collect();
    assert!(texts == ["a\0b", r"\u0000", "null", &huge, "after"]);
    for query in ["a\0b", "u0000", "null", "19999", "after"] {
        assert_eq!(matched(client, query).await, [query]);
    }

    let hits = search(client, json!({"query": "needle"})).await.unwrap();
    assert_eq!(hits[0].snippet, format!("…{} needle", "x".repeat(39)));
    assert_eq!(matched(client, "needle").await, ["needle"]);
}

#[tokio::test]
async fn a_discarded_answer_is_not_found_and_a_kept_one_is() {
    let (_cluster, tenant) = start().await;
    let client = &tenant.client;

    let mut run = Producer::new("discarded");
    client.append("s", run.turn("pelican?", "pelican!").into_iter().take(6)).await.unwrap();
    client.append("s", [run.open("more"), run.delta("more", "pelican again")]).await.unwrap();
    assert_eq!(matched(client, "pelican").await.len(), 2);
    discard(client, "s").await;

    let hits = search(client, json!({"query": "pelican", "sessionId": "s"})).await.unwrap();
    assert_eq!(hits.iter().map(|hit| &hit.snippet).collect::<Vec<_>>(), ["pelican?"]);

    let mut run = Producer::new("kept");
    let partial = [run.start(), run.open("a"), run.delta("a", "her"), run.delta("a", "on")];
    client
        .append("s", partial.into_iter().chain([run.event(body(json!({"runCanceled": {}})))]))
        .await
        .unwrap();
    assert_eq!(matched(client, "heron").await, ["heron"]);
}

#[tokio::test]
async fn pages_go_through_a_tenants_sessions_and_no_others() {
    let (cluster, tenant) = start().await;
    let (client, other) = (&tenant.client, &cluster.tenant("other").await.unwrap().client);
    for session_id in ["a", "b"] {
        say(client, session_id, "r", "red fox", "red fox").await;
    }
    // More near misses than one page looks at.
    for run in 0..30 {
        say(client, "b", &run.to_string(), "fox red", "fox red").await;
    }
    say(other, "a", "r", "grey wolf", "grey wolf").await;
    settle(client, &["a", "b"]).await;

    let hits = search(client, json!({"query": "\"red fox\"", "pageSize": 1})).await.unwrap();
    let places: Vec<_> = hits.iter().map(|hit| (hit.session_id.as_str(), hit.seq)).collect();
    assert_eq!(places, [("b", 4), ("b", 2), ("a", 4), ("a", 2)]);
    assert_eq!(search(client, json!({"query": "fox", "sessionId": "a"})).await.unwrap().len(), 2);

    assert_eq!(search(other, json!({"query": "fox", "sessionId": "a"})).await.unwrap(), []);
    assert_eq!(search(other, json!({"query": "fox"})).await.unwrap(), []);
    assert_eq!(search(client, json!({"query": "wolf"})).await.unwrap(), []);
    assert_eq!(reason(search(other, json!({"query": "fox", "sessionId": "b"})).await), "session_not_found");

    let request: SearchMessagesRequest = parse(json!({"query": "fox", "pageSize": 1}));
    let token = client.sessions().search_messages(request).await.unwrap().into_inner().next_page_token;
    assert_eq!(reason(search(client, json!({"query": "red", "pageToken": token})).await), "invalid_cursor");

    let url = format!("{}/turnlog.v1.SessionService/SearchMessages", cluster.projector_url());
    let post = reqwest::Client::new().post(url).bearer_auth(&tenant.api_key);
    let answer: Value =
        post.json(&json!({"query": "FOX", "sessionId": "a"})).send().await.unwrap().json().await.unwrap();
    assert_eq!(answer["hits"][0]["matches"], json!([{"startBytes": 4, "endBytes": 7}]));
}
