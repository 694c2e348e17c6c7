//! Keeping Turnlog's and the providers' keys out of a recording, which `record exec -- env` would otherwise put there.

use std::env;

use anyhow::Result;
use serde_json::value::RawValue;
use turnlog_tools::HIDDEN_VARIABLES;
use turnlog_views::recording::Action;

const MARK: &str = "[key hidden]";
/// A tenant's key is this, 32 hex digits, `_` and 64 more.
const TENANT_KEY_PREFIX: &str = "tl_";
const TENANT_KEY_BYTES: usize = 100;
/// The server takes no shorter key, and hiding a short word would garble the rest.
const MIN_KEY_BYTES: usize = 16;

/// The action with a mark in place of any tenant's key, and of `known_keys` and the keys in the environment,
/// which have no fixed shape.
pub fn hide(action: Action, known_keys: &[String]) -> Result<Action> {
    let in_environment = HIDDEN_VARIABLES.iter().filter_map(|name| env::var(name).ok());
    let known_keys = spelled(in_environment.chain(known_keys.iter().cloned()));
    let in_text =
        |text: &str| known_keys.iter().fold(hide_tenant_keys(text), |text, key| text.replace(key, MARK));
    let in_json = |json: Option<Box<RawValue>>| json.map(|json| RawValue::from_string(in_text(json.get())));

    Ok(Action {
        cmd: in_text(&action.cmd),
        args: in_json(action.args).transpose()?,
        result: in_json(action.result).transpose()?,
        ..action
    })
}

/// Those of `keys` that are worth hiding, as JSON spells them.
fn spelled(keys: impl Iterator<Item = String>) -> Vec<String> {
    let keys = keys.filter(|key| key.trim().len() >= MIN_KEY_BYTES);
    keys.map(|key| key.trim().replace('\\', r"\\").replace('"', r#"\""#)).collect()
}

fn hide_tenant_keys(text: &str) -> String {
    let is_key = |word: &&str| {
        word.bytes().skip(TENANT_KEY_PREFIX.len()).all(|byte| byte.is_ascii_hexdigit() || byte == b'_')
    };
    let starts = text.match_indices(TENANT_KEY_PREFIX).map(|(start, _)| start);
    let keys =
        starts.filter_map(|start| text.get(start..start + TENANT_KEY_BYTES).filter(is_key).map(|_| start));

    let (mut hidden, mut position) = (String::new(), 0);
    for start in keys {
        hidden.extend([&text[position..start], MARK]);
        position = start + TENANT_KEY_BYTES;
    }
    hidden + &text[position..]
}
