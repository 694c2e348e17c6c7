//! The limits on what other vendors' SDKs send.

use serde_json::{Value, json};
use turnlog_client::v1::{AppendTranscriptRequest, Event};
use turnlog_core::Fault;

use super::{Edge, filler};
use crate::harness::parse;
use crate::openai::Api;
use crate::workers::worker::{AGENT, register};

async fn respond(edge: &Edge<'_>, texts: Vec<String>) -> Result<(), tonic::Status> {
    let input: Value = texts.into_iter().map(|text| json!({"role": "assistant", "content": text})).collect();
    let request = json!({"model": AGENT, "input": input, "background": true});

    let (_, body) = Api::new(edge.cluster, &edge.api_key).try_call("POST /responses", request).await;
    let field = |name: &str| body["error"][name].as_str().unwrap_or_default();
    if body["error"].is_null() {
        Ok(())
    } else {
        Err(Fault::from_wire(field("code"), field("message")).into())
    }
}

pub async fn items(edge: &Edge<'_>) {
    register(&edge.client, Default::default()).await;
    edge.try_both(async |count| respond(edge, vec!["x".to_owned(); count]).await).await;
}

/// What an item takes besides its text is not for a client to know, so this comes only near the limit.
pub async fn input(edge: &Edge<'_>) {
    register(&edge.client, Default::default()).await;
    edge.refuses(respond(edge, vec![filler(edge.limit.max / 16); 16])).await;
    respond(edge, vec![filler(edge.limit.max / 16 - 128); 16]).await.unwrap();
}

pub async fn transcripts(edge: &Edge<'_>) {
    let add = async |name: &str| {
        let request = json!({"sessionId": "s", "transcript": name, "lines": ["{}"]});
        edge.client.ingest().append_transcript(parse::<AppendTranscriptRequest>(request)).await
    };
    add("").await.unwrap();
    let kept = |number: usize| json!({"eventId": number.to_string(), "linesKept": {"transcript": number.to_string()}});
    edge.client.append("s", (2..edge.limit.max).map(|number| parse::<Event>(kept(number)))).await.unwrap();

    add("last").await.unwrap();
    edge.refuses(add("further")).await;
}
