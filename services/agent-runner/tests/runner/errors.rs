//! Failures, and how they are classed.

use std::time::Duration;

use serde_json::json;
use turnlog_model::providers::PROVIDERS;
use turnlog_model::request::Options;
use turnlog_model::response::ErrorKind::{self, *};
use turnlog_scripted_model::{Reply, ScriptedModel};

use crate::{KEY, PATIENCE, answer, ask, frames, provider, send};

/// Errors that servers give, which their words alone must class.
const SEEN: &[(u16, &str, ErrorKind)] = &[
    (400, "context_length_exceeded", Overflow),
    (400, "prompt is too long: 210000 tokens > 200000 maximum", Overflow),
    (500, "This model's maximum context length is 4096 tokens.", Overflow),
    (500, "exceed_context_size_error", Overflow),
    (400, "The input token count (1200000) exceeds the maximum number of tokens allowed", Overflow),
    (400, "Your input exceeds the context window of this model.", Overflow),
    (400, "prompt token count of 131835 exceeds the limit of 128000", Overflow),
    (400, "invalid params, context window exceeds limit", Overflow),
    (400, "Your request exceeded model token limit: 262144", Overflow),
    (429, "Request too large for gpt-4o on tokens per min (TPM). See the rate limits.", Overflow),
    (400, "Invalid 'tools': array too long. Expected an array with maximum length 128", TooManyTools),
    (400, "The encrypted content for item rs_1 could not be verified.", ReasoningRefused),
    (400, "gemma:2b does not support tools", ToolsRefused),
    (404, "No endpoints found that support tool use.", ToolsRefused),
    (500, "tools param requires --jinja flag", ToolsRefused),
    (400, "\"auto\" tool choice requires --enable-auto-tool-choice and --tool-call-parser", ToolsRefused),
    (404, "The model `nope` does not exist or you do not have access to it.", UnknownModel),
    (404, "model \"nope\" not found, try pulling it first", UnknownModel),
    (400, "API key not valid. Please pass a valid API key.", WrongKey),
    (429, "Rate limit reached for tokens per min. Reduce the length of the messages.", Retryable),
    (429, "insufficient_quota", Other),
    (529, "Overloaded", Retryable),
];

#[tokio::test]
async fn an_error_is_classed_alike_as_a_status_and_inside_a_stream() {
    for provider in PROVIDERS {
        for (status, message, kind) in SEEN {
            for reply in [Reply::http_error(*status, message), Reply::new().text("Hel").stream_error(message)]
            {
                let error = ask(provider, reply).await.unwrap_err();
                assert_eq!(error.kind, *kind, "{} {error}", provider.name);
                assert!(error.detail.starts_with(message), "{error}");
            }
        }
    }
}

#[tokio::test]
async fn without_known_words_the_status_or_code_decides() {
    let unknown_model =
        json!({"type": "error", "error": {"type": "not_found_error", "message": "model: nope"}});
    for (reply, kind) in [
        (Reply::verbatim(401), WrongKey),
        (Reply::verbatim(413), TooLarge),
        (Reply::verbatim(502).raw("<html>Bad Gateway</html>").cut(), Retryable),
        (Reply::verbatim(404).raw(unknown_model.to_string()), UnknownModel),
        (Reply::http_error(400, "no"), Other),
        (frames([json!({"error": {"code": 402, "message": "no"}})]), Other),
        (frames([json!({"type": "error", "code": "invalid_prompt", "message": "no"})]), Other),
        (frames([json!({"choices": [{"finish_reason": "error"}]})]), Retryable),
        (Reply::verbatim(200).header("content-type", "text/html").raw("<html>Welcome</html>"), Other),
    ] {
        assert_eq!(ask(provider("openai-chat"), reply.clone()).await.unwrap_err().kind, kind, "{reply:?}");
    }
}

#[tokio::test]
async fn a_retry_waits_as_long_as_the_server_asks() {
    let limited = |words| Reply::http_error(429, words);
    let retry_info = json!([{"error": {"code": 429, "details": [{"retryDelay": "37s"}]}}]);

    for (reply, wait_ms) in [
        (limited("Try again in 1s.").header("retry-after", "42"), Some(42_000)),
        (limited("Rate limit reached. Please try again in 11.054s. Visit the docs."), Some(11_054)),
        (limited("Please try again in 1m30s"), Some(90_000)),
        (limited("Please retry after 20 seconds."), Some(20_000)),
        (Reply::new().stream_error("Rate limit reached. Please try again in 250ms."), Some(250)),
        (Reply::verbatim(429).raw(retry_info.to_string()), Some(37_000)),
        (limited("Please try again in a while."), None),
    ] {
        let error = ask(provider("openai-chat"), reply).await.unwrap_err();
        assert_eq!(error.retry_after, wait_ms.map(Duration::from_millis), "{error}");
    }
}

#[tokio::test]
async fn a_server_may_say_whether_to_retry() {
    let refusal = async |status, header| {
        let reply = Reply::http_error(status, "no").header("x-should-retry", header);
        ask(provider("anthropic"), reply).await.unwrap_err()
    };
    assert_eq!(refusal(400, "true").await.kind, Retryable);
    assert!(refusal(503, "false").await.forbids_retry && !refusal(503, "true").await.forbids_retry);
}

#[tokio::test]
async fn a_message_is_one_short_line_without_the_key() {
    let reply = Reply::http_error(401, &format!("Incorrect key:\n\x1b {KEY}"));
    assert_eq!(
        ask(provider("openai-chat"), reply).await.unwrap_err().to_string(),
        "the model server refuses the API key: Incorrect key: [redacted] (HTTP 401)"
    );

    let long = ask(provider("openai-chat"), Reply::http_error(400, &KEY.repeat(1_000))).await.unwrap_err();
    assert!(long.detail.len() < 600 && !long.detail.contains("sk-t"), "{long}");
}

#[tokio::test]
async fn a_stream_that_ends_early_gives_no_answer() {
    let begun = Reply::new().text("Hel").call("a", "list", "{}");
    for provider in PROVIDERS {
        for reply in [begun.clone().cut(), begun.clone().raw("data: {\"cho\n\n"), Reply::verbatim(200)] {
            assert_eq!(ask(provider, reply).await.unwrap_err().kind, Retryable);
        }
    }
}

#[tokio::test]
async fn a_stream_that_breaks_after_its_finish_reason_keeps_its_answer() {
    let reply = frames([json!({"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]})]).cut();
    assert_eq!(ask(provider("openai-chat"), reply).await.unwrap().blocks[0].text, "Hi");
}

#[tokio::test]
async fn a_stalled_stream_times_out_even_if_comments_keep_coming() {
    let begun = Reply::new().text("Hel");
    let chatter =
        (0..3_000).fold(begun.clone(), |reply, _| reply.raw(":\n\n").pause(Duration::from_millis(20)));

    for reply in [begun.stall(), chatter] {
        let model = ScriptedModel::replying([reply]).await.unwrap();
        let stream = send(PROVIDERS[0], &model.base_url(), &Options::default(), Duration::from_millis(300));
        let error = answer(stream).await.unwrap_err();
        assert_eq!((error.kind, &*error.detail), (Retryable, "the response stalled for 300ms"));
    }
}

#[tokio::test]
async fn an_unreachable_server_is_named() {
    // The port is ours for the whole test, and nothing listens on it.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let origin = format!("http://{}", socket.local_addr().unwrap());

    let error = answer(send(PROVIDERS[0], &origin, &Options::default(), PATIENCE)).await.unwrap_err();
    assert_eq!(error.kind, Unreachable);
    assert!(error.detail.starts_with(&format!("{origin}: Connection refused")), "{error}");
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = ScriptedModel::replying([]).await.unwrap();
    let reply = Reply::verbatim(307).header("location", &format!("{}/messages", elsewhere.base_url()));

    let error = ask(provider("anthropic"), reply).await.unwrap_err();

    assert!(error.detail.contains("check the base URL"), "{error}");
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn an_endless_answer_is_refused_by_the_name_of_its_limit() {
    let calls =
        |count| (0..count).fold(Reply::new(), |reply, id: u32| reply.call(&id.to_string(), "list", "{}"));
    ask(provider("anthropic"), calls(1_024)).await.unwrap();

    let error = ask(provider("anthropic"), calls(1_025)).await.unwrap_err();
    assert!(error.detail.contains("max_answer_blocks"), "{error}");
}
