//! Replays what a real llama.cpp server sent.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use turnlog_model::request::Options;
use turnlog_model::response::{Answer, Kind};
use turnlog_scripted_model::{Reply, ScriptedModel};

use crate::{PATIENCE, answer, in_chunks, provider, send};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testing/recordings/llama-cpp");

fn read(name: &str, extension: &str) -> String {
    fs::read_to_string(Path::new(FOLDER).join(format!("{name}.{extension}"))).unwrap()
}

async fn replay(name: &str, chunk_bytes: usize) -> Value {
    let provider = provider(match read(name, "meta").split_whitespace().nth(1).unwrap() {
        "/v1/messages" => "anthropic",
        "/v1/responses" => "openai-responses",
        _ => "openai-chat",
    });
    let request: Value = serde_json::from_str(&read(name, "request.json")).unwrap();
    let max_output_tokens = request["max_tokens"].as_u64().or(request["max_output_tokens"].as_u64());

    let headers = read(name, "headers");
    let status = headers.split(' ').nth(1).unwrap().parse().unwrap();
    let media_type = headers.lines().find_map(|line| line.strip_prefix("Content-Type: ")).unwrap();
    let reply = Reply::verbatim(status).header("content-type", media_type);
    let reply = in_chunks(reply, read(name, "body").as_bytes(), chunk_bytes);

    let model = ScriptedModel::replying([reply]).await.unwrap();
    let options = Options { max_output_tokens, ..Options::default() };
    match answer(send(provider, &model.base_url(), &options, PATIENCE)).await {
        Ok(answer) => summary(&answer),
        Err(error) => json!({"error": error.kind.code()}),
    }
}

fn summary(Answer { blocks, usage, finish }: &Answer) -> Value {
    let text =
        |kind| blocks.iter().filter(|block| block.kind == kind).map(|block| &*block.text).collect::<String>();
    let calls = blocks.iter().filter_map(|block| match &block.kind {
        Kind::Call { id, name } => {
            Some(json!({"id": id, "name": name, "arguments": block.text, "cut_off": block.cut_off}))
        }
        _ => None,
    });
    let usage = usage.map(|usage| {
        json!({"input": usage.input_tokens, "cache_read": usage.cache_read_tokens, "output": usage.output_tokens})
    });

    json!({
        "text": text(Kind::Text), "reasoning": text(Kind::Reasoning), "calls": calls.collect::<Value>(),
        "usage": usage, "finish": format!("{finish:?}").to_lowercase(),
    })
}

#[tokio::test]
async fn every_recording_replays_in_any_chunking() {
    let expected: Value = serde_json::from_str(&read("expected", "json")).unwrap();
    let files = fs::read_dir(FOLDER).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = files.filter_map(|file| Some(file.strip_suffix(".body")?.to_owned())).collect();
    assert_eq!(names.len(), expected.as_object().unwrap().len());

    for name in &names {
        for chunk_bytes in [1, 7, 250, usize::MAX] {
            assert_eq!(replay(name, chunk_bytes).await, expected[name], "{name} in chunks of {chunk_bytes}");
        }
    }
}
