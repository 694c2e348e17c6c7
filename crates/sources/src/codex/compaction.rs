//! A `compacted` row. Where it has a `replacement_history`, that is all that the model keeps.

use serde::Deserialize;
use serde_json::value::RawValue;
use turnlog_core::{Fault, limits};
use turnlog_proto::v1::{ItemKind, ItemRef, Role};

use super::response;
use crate::content;
use crate::record::parse;
use crate::trail::{Trail, words_hash};

#[derive(Deserialize)]
struct Compacted<'a> {
    message: Option<String>,
    #[serde(borrow)]
    replacement_history: Option<Vec<&'a RawValue>>,
}

/// The summary, and the earlier items that are kept. A message of the replacement that is no earlier item is in the
/// summary, and one that is encrypted is lost on any other model.
pub fn read(json: &str, session_id: &str, trail: &Trail) -> Result<(String, Vec<ItemRef>), Fault> {
    let Compacted { message, replacement_history } = parse(json)?;
    let (mut kept, mut texts, mut end) = (Vec::new(), Vec::new(), u64::MAX);

    // From the newest on, since a user may say the same twice.
    for json in replacement_history.iter().flatten().rev() {
        let item = response::item("", json.get(), &mut Default::default())?;
        let hash = words_hash(&item);
        let mut earlier = trail.since(session_id, 0).rev().filter(|mark| mark.position < end);
        let same = match item.kind() {
            ItemKind::Message => earlier.find(|mark| mark.words_hash == hash && mark.role == item.role()),
            ItemKind::ToolCall => earlier.find(|mark| mark.item.item_id == item.item_id),
            _ => None,
        };

        match same.filter(|_| kept.len() < limits::ITEM_REFS.max) {
            // Codex puts its context wherever it likes, so that says nothing of the order.
            Some(mark) if mark.role == Role::System => kept.push(mark.item.clone()),
            Some(mark) => {
                end = mark.position;
                kept.push(mark.item.clone());
            }
            None => texts.extend(hash.map(|_| content::joined(&item.parts))),
        }
    }

    kept.reverse();
    texts.reverse();
    texts.extend(message.filter(|summary| !texts.iter().any(|text| text.contains(summary))));
    texts.retain(|text| !text.is_empty());
    Ok((texts.join("\n\n"), kept))
}
