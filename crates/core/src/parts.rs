//! How an update changes an item's parts. The reducer and every view share this, so they cannot disagree.

use prost::Message;
use turnlog_proto::v1::Part;
use turnlog_proto::v1::item_updated::Change;
use turnlog_proto::v1::part::Content;

/// About what parts take in memory beyond their content. Each may be only a few bytes when it is stored.
pub fn overhead_bytes(parts: &[Part]) -> usize {
    2 * size_of_val(parts)
}

/// Applies one update. A part that is not there yet is added at the end.
///
/// This never validates: an append that the rules would not allow changes nothing.
pub fn apply(parts: &mut Vec<Part>, change: &Change) {
    let (Change::Append(update) | Change::Replace(update)) = change;

    match (parts.iter_mut().rfind(|part| is_same_part(part, update)), change) {
        (None, _) => parts.push(update.clone()),
        (Some(part), Change::Replace(_)) => part.clone_from(update),
        (Some(part), Change::Append(_)) => append(part, update),
    }
}

/// The part that `update` is for, if it is there yet.
pub(crate) fn updated_by<'a>(parts: &'a [Part], update: &Part) -> Option<&'a Part> {
    parts.iter().rfind(|part| is_same_part(part, update))
}

/// Empty ids, which are common, are not compared, for the reason that [`crate::scopes`] gives.
fn is_same_part(part: &Part, update: &Part) -> bool {
    if update.part_id.is_empty() { part.part_id.is_empty() } else { part.part_id == update.part_id }
}

/// Whether `json`, which is valid, is a list.
pub fn is_list(json: &str) -> bool {
    json.trim_start().starts_with('[')
}

/// The size of these parts once they are whole, with the payloads that have moved into blobs.
pub fn whole_bytes(parts: &[Part]) -> usize {
    let moved_bytes = |part: &Part| part.overflow.as_ref().map_or(0, |overflow| overflow.size_bytes as usize);
    parts.iter().map(|part| part.encoded_len() + moved_bytes(part)).sum()
}

fn append(part: &mut Part, update: &Part) {
    match (&mut part.content, &update.content) {
        (Some(Content::Text(text)), Some(Content::Text(more))) => text.push_str(more),
        (Some(Content::Json(list)), Some(Content::Json(more)))
        | (Some(Content::Data(list)), Some(Content::Data(more))) => extend_list(list, more),
        (Some(Content::ToolCall(call)), Some(Content::ToolCall(fragment))) => {
            call.arguments.push_str(&fragment.arguments);
            if call.call_id.is_empty() {
                call.call_id.clone_from(&fragment.call_id);
            }
            if call.name.is_empty() {
                call.name.clone_from(&fragment.name);
            }
        }
        _ => return,
    }

    if update.provider_data.is_some() {
        part.provider_data.clone_from(&update.provider_data);
    }
    if let Some(overflow) = &update.overflow {
        part.overflow.get_or_insert_default().size_bytes += overflow.size_bytes;
    }
}

/// Joins two JSON lists as text, so that each element keeps its bytes.
fn extend_list(list: &mut String, more: &str) {
    let (Some(held), Some(added)) = (elements(list), elements(more)) else { return };
    if added.is_empty() {
        return;
    }

    let separator = if held.is_empty() { "" } else { "," };
    list.truncate(list.trim_end().len() - "]".len());
    list.extend([separator, added, "]"]);
}

fn elements(list: &str) -> Option<&str> {
    Some(list.trim().strip_prefix('[')?.strip_suffix(']')?.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn appended(held: &str, more: &str) -> String {
        let mut parts = vec![Part::new("p", Content::Data(held.into()))];
        apply(&mut parts, &Change::Append(Part::new("p", Content::Data(more.into()))));
        parts[0].payload().to_owned()
    }

    #[test]
    fn lists_join_and_their_elements_keep_their_bytes() {
        assert_eq!(appended(r#"[{"z":1, "a":2.0}]"#, " [ 1e3 ]\n"), r#"[{"z":1, "a":2.0},1e3]"#);
        assert_eq!(appended("[ ]", "[[]]"), "[ []]");
        assert_eq!(appended("[1]", "[ ]"), "[1]");
    }

    #[test]
    fn replace_keeps_the_order_and_an_unknown_part_goes_last() {
        let mut parts = vec![Part::text("a", "1"), Part::text("b", "2")];
        apply(&mut parts, &Change::Replace(Part::text("a", "one")));
        apply(&mut parts, &Change::Append(Part::text("c", "3")));

        assert_eq!(parts, [Part::text("a", "one"), Part::text("b", "2"), Part::text("c", "3")]);
    }
}
