//! Tool calls that a model writes as text.

use serde_json::json;
use turnlog_core::{check_id, json};
use turnlog_model::text_calls::{Call, malformed, parse, split};

use crate::input::texts;

pub fn check(input: &[u8]) {
    let answer = String::from_utf8_lossy(input);
    let (blocks, (_, calls)) = (parse(&answer), split(&answer));
    assert_eq!(blocks.len(), calls.len());
    assert!(blocks.windows(2).all(|pair| pair[0].span.end <= pair[1].span.start), "{blocks:?}");

    for (block, Call { name, arguments }) in blocks.iter().zip(&calls) {
        if block.call.is_ok() {
            assert!(
                check_id("name", name).is_ok()
                    && arguments.starts_with('{')
                    && json::check(arguments).is_ok()
            );
            assert!(arguments == "{}" || answer[block.span.clone()].contains(arguments));
        } else {
            assert!(
                malformed(name, arguments).is_some(),
                "the log would not show what is wrong with {block:?}"
            );
        }
    }

    // Nothing in an argument can end its block, or begin another.
    let arguments = json!({ "text": answer });
    let written =
        format!("Now.\n```tool\n{}\n```\nThere.", json!({ "tool": "write", "arguments": arguments }));
    let call = Call { name: "write".into(), arguments: arguments.to_string() };
    assert_eq!(split(&written), ("Now.\nThere.".into(), vec![call]));
}

pub fn seeds() -> Vec<Vec<u8>> {
    texts(&[
        "So.\n```tool\n{\"tool\": \"read\", \"arguments\": {\"path\": \"a\"}}\n```\n~~~tool_call\n{\"name\": \"b\"}\n~~~",
        "Here ```tool {\"tool\": \"a\"}```tool\n{\"tool\": 1}\n```",
        "````md\n```tool\n{}\n```\n````\n> ```tool\n```tool\n{\"tool\":",
        "<tool_call>\n{\"name\": \"a\", \"arguments\": {}}\n</tool_call>",
    ])
}
