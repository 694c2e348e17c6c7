//! A Claude Code transcript that is kept line for line, beside the events that are made of it.

use serde_json::json;
use turnlog_client::Client;
use turnlog_client::v1::{AppendTranscriptRequest, ListTranscriptsRequest};
use turnlog_testbed::{Cluster, Tenant};

use crate::data::{assert_sound, until_none};
use crate::harness::{history, http, parse, reason, start, text};

async fn append(client: &Client, session_id: &str, transcript: &str, lines: &[&str]) {
    let request =
        json!({"sessionId": session_id, "transcript": transcript, "lines": lines, "endUser": "ada"});
    let response =
        client.ingest().append_transcript(parse::<AppendTranscriptRequest>(request)).await.unwrap();
    assert_eq!(response.into_inner().problems, []);
}

async fn load(cluster: &Cluster, tenant: &Tenant, session_id: &str, name: &str) -> Option<String> {
    let url = format!("{}/v1/sessions/{session_id}/transcript?name={name}", cluster.projector_url());
    let response = http().get(url).bearer_auth(&tenant.api_key).send().await.unwrap();
    if response.status() == 404 {
        None
    } else {
        Some(response.error_for_status().unwrap().text().await.unwrap())
    }
}

#[tokio::test]
async fn however_it_is_cut_it_loads_as_it_came_and_has_the_history_of_one_import() {
    let (cluster, tenant) = start().await;
    let said = async |session_id: &str| {
        let messages = history(&tenant.client, session_id).await;
        Vec::from_iter(
            messages.iter().map(|message| (message.kind(), message.role(), message.status(), text(message))),
        )
    };

    for name in ["tool", "thinking", "resume-2", "abort"] {
        let path = format!(
            "{}/../../testing/recordings/claude-code/{name}.transcript.jsonl",
            env!("CARGO_MANIFEST_DIR")
        );
        let (file, whole) = (std::fs::read_to_string(&path).unwrap(), format!("{name}-whole"));
        crate::data::run(&cluster, &tenant.api_key, &["import", &path, "--session", &whole]).await;

        for size in [1, 4, 1_000] {
            let session_id = format!("{name}-{size}");
            for lines in file.lines().collect::<Vec<_>>().chunks(size) {
                append(&tenant.client, &session_id, "", lines).await;
            }
            assert_eq!(load(&cluster, &tenant, &session_id, "").await.unwrap(), file);
            assert_eq!(said(&session_id).await, said(&whole).await, "{session_id}");
        }
    }
    assert_sound(&cluster).await;
}

#[tokio::test]
async fn a_retried_line_loads_once_a_cleared_transcript_not_at_all_and_erasure_takes_the_rest() {
    let (cluster, tenant) = start().await;
    let (client, large) =
        (&tenant.client, json!({"type": "x", "uuid": "2", "text": "é".repeat(1 << 20)}).to_string());
    let (row, mark) = (r#"{"type":"x","uuid":"1"}"#, r#"{"type":"tag"}"#);
    let names =
        async || client.sessions().list_transcripts(ListTranscriptsRequest { session_id: "s".into() }).await;

    append(client, "s", "", &[row, mark]).await;
    append(client, "s", "", &[row, mark, &large]).await;
    append(client, "s", "child", &[row]).await;
    assert!(load(&cluster, &tenant, "s", "").await.unwrap() == [row, mark, mark, &large, ""].join("\n"));
    assert_eq!(names().await.unwrap().into_inner().transcripts, ["", "child"]);

    let send =
        async |request| client.ingest().append_transcript(parse::<AppendTranscriptRequest>(request)).await;
    assert_eq!(reason(send(json!({"sessionId": "s", "lines": ["{"]})).await), "invalid_json");
    send(json!({"sessionId": "s", "transcript": "child", "clear": true})).await.unwrap();
    assert_eq!(load(&cluster, &tenant, "s", "child").await, None);

    crate::data::run(&cluster, &tenant.api_key, &["users", "delete", "ada", "--yes"]).await;
    assert_eq!(
        (load(&cluster, &tenant, "s", "").await, reason(names().await).as_str()),
        (None, "session_not_found")
    );
    until_none(&cluster, "log").await;

    append(client, "s", "", &[mark]).await;
    assert_eq!(load(&cluster, &tenant, "s", "").await.unwrap().trim(), mark);
}
