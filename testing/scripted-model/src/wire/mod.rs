//! Plays a reply in one protocol's words.

mod anthropic;
mod openai_chat;
mod openai_responses;

use std::io;

use axum::body::Body;
use bytes::Bytes;
use serde_json::{Value, json};
use turnlog_proto::v1::Usage;

use crate::Reply;
use crate::reply::{Content, Step};

/// A run of deltas of one content.
pub(crate) struct Block {
    index: usize,
    content: Content,
    text: String,
}

/// Spells the moments of an answer as server-sent events.
pub(crate) trait Speaker: Send {
    fn begin(&mut self, reply: &Reply) -> String;
    fn open(&mut self, block: &Block) -> String;
    fn delta(&mut self, block: &Block, delta: &str) -> String;
    fn close(&mut self, block: &Block) -> String;
    fn error(&mut self, message: &str) -> String;
    fn end(&mut self, reply: &Reply) -> String;
}

pub(crate) fn speaker(path: &str) -> Option<Box<dyn Speaker>> {
    match path {
        "/v1/chat/completions" => Some(Box::<openai_chat::Chat>::default()),
        "/v1/responses" => Some(Box::<openai_responses::Responses>::default()),
        "/v1/messages" => Some(Box::<anthropic::Messages>::default()),
        _ => None,
    }
}

pub(crate) fn play(reply: Reply, mut speaker: Box<dyn Speaker>) -> Body {
    Body::from_stream(async_stream::stream! {
        let mut current = None;
        if !reply.is_verbatim {
            yield Ok(Bytes::from(speaker.begin(&reply)));
        }

        for step in &reply.steps {
            match step {
                Step::Content(content, delta) => yield Ok(say(&mut *speaker, &mut current, content, delta).into()),
                Step::Raw(bytes) => yield Ok(bytes.clone()),
                Step::Gate(gate) => gate.pass().await,
                Step::Pause(duration) => tokio::time::sleep(*duration).await,
                Step::Error(message) => {
                    yield Ok(speaker.error(message).into());
                    return;
                }
                Step::Cut => {
                    // hyper flushes when the body makes it wait, and drops what it holds on an error.
                    tokio::task::yield_now().await;
                    yield Err(io::Error::other("the script cuts the connection"));
                    return;
                }
            }
        }

        if !reply.is_verbatim {
            let closing = current.map(|block| speaker.close(&block)).unwrap_or_default();
            yield Ok((closing + &speaker.end(&reply)).into());
        }
    })
}

fn say(speaker: &mut dyn Speaker, current: &mut Option<Block>, content: &Content, delta: &str) -> String {
    let mut events = String::new();
    let mut block = match current.take() {
        Some(block) if block.content == *content => block,
        previous => {
            let index = previous.as_ref().map_or(0, |block| block.index + 1);
            let block = Block { index, content: content.clone(), text: String::new() };
            events.extend(previous.map(|previous| speaker.close(&previous)));
            events += &speaker.open(&block);
            block
        }
    };

    block.text += delta;
    events + &speaker.delta(current.insert(block), delta)
}

/// An event that is named both in its frame and in its data.
fn named(name: &str, mut data: Value) -> String {
    data["type"] = name.into();
    format!("event: {name}\ndata: {data}\n\n")
}

/// OpenAI's totals include their details. Its two protocols differ only in what they call the two sides.
fn openai_usage(usage: Usage, input: &str, output: &str) -> Value {
    json!({
        format!("{input}_tokens"): usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens,
        format!("{input}_tokens_details"):
            {"cached_tokens": usage.cache_read_tokens, "cache_write_tokens": usage.cache_write_tokens},
        format!("{output}_tokens"): usage.output_tokens + usage.reasoning_tokens,
        format!("{output}_tokens_details"): {"reasoning_tokens": usage.reasoning_tokens},
        "total_tokens": usage.total_tokens(),
    })
}
