//! Answers, as servers really stream them.

use futures::StreamExt;
use serde_json::{Value, json};
use turnlog_model::providers::PROVIDERS;
use turnlog_model::request::Options;
use turnlog_model::response::{Answer, Block, Event, Finish, Kind};
use turnlog_proto::v1::{ProviderData, Usage};
use turnlog_scripted_model::{Gate, Reply, ScriptedModel};

use crate::{PATIENCE, ask, frames, in_chunks, provider, send};

fn data(data: &Option<ProviderData>) -> Value {
    data.as_ref().map_or(Value::Null, |data| serde_json::from_str(&data.json).unwrap())
}

/// Each call as `ID NAME ARGUMENTS`, with a derived id shortened to its number.
fn calls(answer: &Answer) -> Vec<String> {
    let describe = |block: &Block| match &block.kind {
        Kind::Call { id, name } => Some(format!("{} {name} {}", id.rsplit('_').next()?, block.text)),
        _ => None,
    };
    answer.blocks.iter().filter_map(describe).collect()
}

async fn chat(deltas: impl IntoIterator<Item = Value>) -> Answer {
    let reply = frames(deltas.into_iter().map(|delta| json!({"choices": [{"delta": delta}]})));
    ask(provider("openai-chat"), reply.raw("data: [DONE]")).await.unwrap()
}

#[tokio::test]
async fn one_script_gives_one_answer_in_every_protocol() {
    let usage = Usage {
        input_tokens: 20,
        cache_read_tokens: 80,
        cache_write_tokens: 5,
        output_tokens: 7,
        reasoning_tokens: 3,
        cost_usd: None,
        cost_estimated: false,
    };
    let words = Reply::new().reasoning("Hm").reasoning("m.").text("Hel").text("lo");
    let reply = words.call("a", "read", r#"{"z":2.0, "#).call("a", "read", r#""a":1}"#).call("b", "list", "");

    for provider in PROVIDERS {
        let answer = ask(provider, reply.clone().usage(usage)).await.unwrap();
        let [reasoning, text, ..] = &answer.blocks[..] else { panic!("{answer:?}") };

        assert_eq!((&reasoning.kind, &*reasoning.text), (&Kind::Reasoning, "Hmm."));
        assert_eq!((&text.kind, &*text.text), (&Kind::Text, "Hello"));
        assert_eq!(calls(&answer), [r#"a read {"z":2.0, "a":1}"#, "b list {}"]);
        assert_eq!((answer.usage, &answer.finish), (Some(usage), &Finish::Stop));
        assert!(answer.blocks.iter().all(|block| !block.cut_off));

        let item = json!({
            "id": "item_0", "type": "reasoning", "summary": [{"type": "summary_text", "text": "Hmm."}],
            "encrypted_content": Reply::SIGNATURE,
        });
        let expected = match provider.name {
            "openai-chat" => [json!({"reasoning_content": "Hmm."}), Value::Null],
            "openai-responses" => [item, Value::Null],
            _ => [Value::Null, json!({"signature": Reply::SIGNATURE})],
        };
        assert_eq!([data(&reasoning.item_data), data(&reasoning.part_data)], expected);
    }
}

#[tokio::test]
async fn text_arrives_while_the_answer_is_still_being_written() {
    for provider in PROVIDERS {
        let gate = Gate::new();
        let model = ScriptedModel::replying([Reply::new().text("He").gate(&gate).text("llo")]).await.unwrap();
        let mut stream = send(provider, &model.base_url(), &Options::default(), PATIENCE).map(Result::unwrap);
        let delta = |text: &str| Some(Event::Delta { index: 0, text: text.to_owned() });

        assert_eq!(stream.next().await, Some(Event::Started { index: 0, kind: Kind::Text }));
        assert_eq!(stream.next().await, delta("He"));
        gate.reached(1).await;
        gate.open();
        assert_eq!(stream.next().await, delta("llo"));
    }
}

#[tokio::test]
async fn split_characters_line_endings_and_comments_leave_the_exact_text() {
    let body = [
        ": keep-alive\r\n\r\ndata:{\"choices\":[{\"delta\":\r\ndata: {\"content\":\"é😀\\u0000\"}}]}\r\n\r\n"
            .as_bytes(),
        b"data: {\"choices\":[{\"delta\":{\"content\":\"\xff\\ud83d\"},\"finish_reason\":\"stop\"}]}\r\r",
    ]
    .concat();

    for chunk_bytes in 1..=8 {
        let answer = ask(provider("openai-chat"), in_chunks(Reply::verbatim(200), &body, chunk_bytes)).await;
        assert_eq!(answer.unwrap().blocks[0].text, "é😀\0\u{fffd}\u{fffd}");
    }
}

#[tokio::test]
async fn each_streamed_call_is_its_own_however_it_is_labelled() {
    // A fragment is `INDEX ID NAME ARGUMENTS`, with `-` for what is left out.
    let cases: [(&[&str], &[&str]); 15] = [
        (&["0 a f {", "1 b g {", "0 - - }", "1 - - }"], &["a f {}", "b g {}"]),
        (&["0 a f {", "0 - - }", "0 b f {", "0 - - }"], &["a f {}", "b f {}"]),
        (&["- a f {", "- b g {", "- a - }", "- b - }"], &["a f {}", "b g {}"]),
        (&["0 - f {}", "1 - f {}"], &["0 f {}", "1 f {}"]),
        (&["- - f {}", "- - f {}", "- - g {", "- - - }"], &["0 f {}", "1 f {}", "2 g {}"]),
        (&["0 a f {}", "0 a f -", "0 - - {}"], &["a f {}"]),
        (&["0 a f -", r#"0 - - {"k":1}"#, r#"0 a f {"k":1}"#, "1 b g {}"], &[r#"a f {"k":1}"#, "b g {}"]),
        (&[r#"0 a f {"k":1}"#, r#"0 a f {"k""#, "0 - - :1}", r#"0 a f {"k":1}"#], &[r#"a f {"k":1}"#]),
        (&["0 a f {}", r#"0 a f {"k":1}"#, "0 b g {}"], &["a f {}", r#"0 f {"k":1}"#, "b g {}"]),
        (&["0 a f {}", r#"0 a f {"k":1}"#], &["a f {}", r#"0 f {"k":1}"#]),
        (&["0 a f {}", "1 a f {}", "2 used f {}"], &["a f {}", "0 f {}", "1 f {}"]),
        (&[r#"0 a f {"k":"#, "0 a f {}", "0 a f }", "0 a f -"], &[r#"a f {"k":{}}"#]),
        (&["0 a f {", "0 b - }"], &["a f {}"]),
        (&["0 a - {", "0 - f }"], &["a f {}"]),
        (&["0 a - {}"], &["a invalid_tool_name {}"]),
    ];

    for (fragments, expected) in cases {
        let deltas = fragments.iter().map(|fragment| {
            let field = |position| fragment.split(' ').nth(position).filter(|field| *field != "-");
            let index = field(0).map(|index| index.parse::<u64>().unwrap());
            let function = json!({"name": field(2), "arguments": field(3)});
            json!({"tool_calls": [{"index": index, "id": field(1), "function": function}]})
        });

        let answer = chat(deltas.clone()).await;
        assert_eq!(calls(&answer), expected, "{fragments:?}");
        assert_eq!(chat(deltas).await, answer);
    }
}

#[tokio::test]
async fn content_may_be_a_list_of_thoughts_and_words() {
    let thought = |text| json!({"type": "thinking", "thinking": [{"type": "text", "text": text}]});
    let answer = chat([
        json!({"content": [thought("Add them up.")]}),
        json!({"content": [thought(" Done."), {"type": "text", "text": "The sum"}]}),
        json!({"content": " is 12."}),
    ])
    .await;

    let blocks: Vec<_> = answer.blocks.iter().map(|block| (&block.kind, block.text.as_str())).collect();
    assert_eq!(blocks, [(&Kind::Reasoning, "Add them up. Done."), (&Kind::Text, "The sum is 12.")]);
}

#[tokio::test]
async fn words_that_are_marked_as_a_refusal_make_the_answer_one() {
    let part = json!({"type": "refusal", "refusal": "No."});
    let response = json!({"status": "completed", "output": [{"type": "message", "content": [part]}]});
    let responses = frames([json!({"type": "response.completed", "response": response})]);

    for answer in [
        chat([json!({"refusal": "No."})]).await,
        chat([json!({"content": [part]})]).await,
        ask(provider("openai-responses"), responses).await.unwrap(),
    ] {
        assert_eq!((answer.blocks[0].text.as_str(), &answer.finish), ("No.", &Finish::Refused));
    }
    assert_eq!(chat([json!({"content": "Yes.", "refusal": null})]).await.finish, Finish::Stop);
}

#[tokio::test]
async fn a_call_that_was_cut_off_is_marked() {
    let first = Reply::new().call("a", "list", "{}");
    for provider in PROVIDERS {
        for reply in [
            first.clone().call("b", "write", r#"{"path": "a"#).length(),
            first.clone().call("b", "write", r#"{"path": "a"}"#).length(),
            first.clone().call("b", "write", "").length(),
            first.clone().call("b", "write", r#"{"path": "a"#),
        ] {
            let answer = ask(provider, reply).await.unwrap();
            assert_eq!(answer.blocks.iter().map(|block| block.cut_off).collect::<Vec<_>>(), [false, true]);
        }
    }
}

#[tokio::test]
async fn chat_extras_are_kept_for_the_server_that_made_them() {
    let detail =
        |text, signature| json!({"type": "reasoning.text", "index": 0, "text": text, "signature": signature});
    let extra = json!({"google": {"thought_signature": "c2ln"}});
    let function = json!({"name": "f", "arguments": {"k": 1}});

    let answer = chat([
        json!({"reasoning": "a", "reasoning_details": [detail("a", "")]}),
        json!({"reasoning": "b", "reasoning_details": [detail("b", "c2ln")]}),
        json!({"tool_calls": [{"id": "c", "function": function, "extra_content": extra}]}),
    ])
    .await;

    let reasoning = json!({"reasoning": "ab", "reasoning_details": [detail("ab", "c2ln")]});
    assert_eq!(data(&answer.blocks[0].item_data), reasoning);
    assert_eq!(data(&answer.blocks[1].item_data), json!({"extra_content": extra}));
    assert_eq!(calls(&answer), [r#"c f {"k":1}"#]);
}

#[tokio::test]
async fn hidden_reasoning_is_kept_also_from_a_response_that_is_not_streamed() {
    let document =
        |body: Value| Reply::verbatim(200).header("content-type", "application/json").raw(body.to_string());

    let content = json!([{"type": "redacted_thinking", "data": "b3BhcXVl"}, {"type": "text", "text": "Hi"}]);
    let message = json!({"type": "message", "content": content, "stop_reason": "refusal"});
    let answer = ask(provider("anthropic"), document(message)).await.unwrap();
    assert_eq!(data(&answer.blocks[0].part_data), json!({"redacted": "b3BhcXVl"}));
    assert_eq!(
        (&*answer.blocks[0].text, &*answer.blocks[1].text, answer.finish),
        ("", "Hi", Finish::Barred(Value::Null))
    );

    let reasoning =
        json!({"id": "rs_1", "type": "reasoning", "summary": [], "encrypted_content": "b3BhcXVl"});
    let message =
        json!({"id": "msg_1", "type": "message", "phase": "commentary", "content": [{"text": "Hi"}]});
    let response = json!({"object": "response", "status": "completed", "output": [reasoning, message]});
    let answer = ask(provider("openai-responses"), document(response)).await.unwrap();
    assert_eq!(answer.blocks[0].item_data.as_ref().unwrap().json, reasoning.to_string());
    assert_eq!(data(&answer.blocks[1].item_data), json!({"id": "msg_1", "phase": "commentary"}));
}
