//! Items into entries: the outputs of one response together, and each result inside its call.

use std::collections::{BTreeMap, BTreeSet};

use turnlog_core::json;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{
    Message, MessageKind, MessageStatus, Part, ProviderData, Role, ToolCall, ToolResult,
};

use super::conversation::{Call, CallResult, Entry, EntryBody, Output, Piece, is_blank};
use super::fold::ModelHistory;
use super::select::{Context, text, words};

const STAND_IN: &str = "No result was recorded for this call. The tool may or may not have run.";
const UNFINISHED: &str = "[The tool had not finished, so this output may be incomplete.]";

pub(super) fn entries(history: &ModelHistory, context: &Context<'_>) -> Vec<Entry> {
    let mut assembly = Assembly {
        history,
        breaks: context.compactions.keys().copied().collect(),
        cuts: context.compactions.values().copied().collect(),
        answered_calls: context.items.iter().copied().flat_map(answered_calls).collect(),
        entries: Vec::new(),
        waiting: BTreeMap::new(),
        answered_seq: None,
    };
    context.items.iter().for_each(|item| assembly.add(item));

    let mut entries = assembly.entries;
    entries.retain_mut(|entry| {
        let EntryBody::Assistant(outputs) = &mut entry.body else { return true };
        outputs.truncate(outputs.iter().rposition(Output::is_said).map_or(0, |last| last + 1));
        !outputs.is_empty()
    });
    entries
}

/// The run and the call id of each result in an item.
fn answered_calls(item: &Message) -> impl Iterator<Item = (&str, &str)> {
    item.parts.iter().filter_map(|part| match &part.content {
        Some(Content::ToolResult(result)) => Some((item.run_id.as_str(), result.call_id.as_str())),
        _ => None,
    })
}

/// Where a call is among the entries.
#[derive(Clone, Copy)]
struct Place {
    entry: usize,
    output: usize,
}

struct Assembly<'a> {
    history: &'a ModelHistory,
    /// The seqs at which summaries were ready, which no response spans.
    breaks: BTreeSet<u64>,
    /// The last seqs that summaries cover. Old ones count too, so that a new summary regroups nothing.
    cuts: BTreeSet<u64>,
    answered_calls: BTreeSet<(&'a str, &'a str)>,
    entries: Vec<Entry>,
    /// The calls with no whole result yet, by id. Some models give every call the same one.
    waiting: BTreeMap<&'a str, Vec<Place>>,
    /// When the last entry got its first result. What begins later is a new response.
    answered_seq: Option<u64>,
}

impl<'a> Assembly<'a> {
    fn add(&mut self, item: &'a Message) {
        match (item.kind(), item.role()) {
            (MessageKind::Message | MessageKind::Artifact, Role::User) => {
                let pieces: Vec<Piece> = item.parts.iter().filter_map(piece).collect();
                if !pieces.is_empty() {
                    self.push_entry(item, EntryBody::User(pieces));
                }
            }
            (MessageKind::Message, Role::System) if !is_blank(&words(item)) => {
                self.push_entry(item, EntryBody::Note(words(item)));
            }
            _ => self.add_item_data(item),
        }

        for (index, part) in item.parts.iter().enumerate() {
            match &part.content {
                Some(Content::ToolCall(call)) => self.add_call(item, part, call),
                Some(Content::ToolResult(result)) => self.add_result(item, index, result),
                _ if item.role() == Role::Assistant => self.add_words(item, part),
                _ => {}
            }
        }
    }

    /// Adds the reasoning that is in an item's own provider data, which is whole only once the item is.
    fn add_item_data(&mut self, item: &Message) {
        let has_no_words = item.kind() == MessageKind::Message && is_blank(&words(item));
        let is_reasoning =
            item.role() == Role::Assistant && (item.kind() == MessageKind::Reasoning || has_no_words);

        if is_reasoning && item.status() == MessageStatus::Completed {
            self.add_reasoning(item, &words(item), self.history.provider_data(item));
        }
    }

    fn add_reasoning(&mut self, item: &Message, text: &str, data: Option<&ProviderData>) {
        if let Some(data) = data {
            self.push_output(item, Output::Reasoning { text: text.to_owned(), provider_data: data.clone() });
        }
    }

    fn add_words(&mut self, item: &Message, part: &Part) {
        let Some(text) = text(part) else { return };

        if item.kind() == MessageKind::Reasoning {
            self.add_reasoning(item, text, part.provider_data.as_ref());
        } else if item.kind() == MessageKind::Message && !is_blank(text) {
            // A message's own data belongs to it once, however many parts it has.
            let first = item.parts.iter().find(|part| !is_blank(self::text(part).unwrap_or("")));
            let is_first = first.is_some_and(|first| first.part_id == part.part_id);
            let item_data = self.history.provider_data(item).filter(|_| is_first);

            let provider_data = part.provider_data.as_ref().or(item_data).cloned();
            self.push_output(item, Output::Text { text: text.to_owned(), provider_data });
        }
    }

    fn add_call(&mut self, item: &Message, part: &Part, call: &'a ToolCall) {
        let is_whole = (item.status() == MessageStatus::Completed && !item.truncated)
            || json::check(&call.arguments).is_ok();
        let is_taken_up = self.answered_calls.contains(&(&item.run_id, &call.call_id))
            || self.history.has_started(&item.run_id, &call.call_id);
        if !(is_taken_up || (is_whole && !call.name.is_empty())) {
            return;
        }

        let item_data = self.history.provider_data(item).filter(|_| item.kind() == MessageKind::ToolCall);
        let output = Output::Call(Call {
            id: call.call_id.clone(),
            name: call.name.clone(),
            arguments: call.arguments.clone(),
            provider_data: part.provider_data.as_ref().or(item_data).cloned(),
            result: CallResult {
                pieces: vec![Piece::Text(STAND_IN.into())],
                is_error: true,
                is_stand_in: true,
            },
        });
        let place = self.push_output(item, output);
        self.waiting.entry(&call.call_id).or_default().extend(place);
    }

    /// Gives a result to the call that waits for it. One that no call waits for has no valid place.
    fn add_result(&mut self, item: &Message, index: usize, result: &ToolResult) {
        let is_finished =
            item.status() == MessageStatus::Completed || result.is_error || index + 1 < item.parts.len();
        let Some(place) = self.waiting_call(&result.call_id, is_finished) else { return };

        if place.entry + 1 == self.entries.len() {
            let seq = match item.kind() {
                // The item began with the call, and so before the other calls of its response.
                MessageKind::ToolCall => item.last_seq,
                _ => item.seq.saturating_sub(1),
            };
            self.answered_seq = Some(self.answered_seq.map_or(seq, |first| first.min(seq)));
        }

        let Some(Entry { last_seq, body: EntryBody::Assistant(outputs), .. }) =
            self.entries.get_mut(place.entry)
        else {
            return;
        };
        *last_seq = item.last_seq.max(*last_seq);

        if let Some(call) = outputs.get_mut(place.output).and_then(Output::call_mut) {
            let mut pieces = result_pieces(item, index);
            pieces.extend((!is_finished).then(|| Piece::Text(UNFINISHED.into())));
            call.result =
                CallResult { pieces, is_error: result.is_error || !is_finished, is_stand_in: false };
        }
    }

    /// The first call with this id in the latest response that has one waiting.
    fn waiting_call(&mut self, call_id: &str, stops_waiting: bool) -> Option<Place> {
        let places = self.waiting.get_mut(call_id)?;
        let latest = places.last()?.entry;
        let first = places.partition_point(|place| place.entry < latest);

        let place = *places.get(first)?;
        if stops_waiting {
            places.remove(first);
            // Older calls with this id have missed their turn: a second result is a repeat, and not theirs.
            places.drain(..first);
        }
        Some(place)
    }

    fn push_entry(&mut self, item: &Message, body: EntryBody) {
        self.entries.push(Entry {
            seq: item.seq,
            last_seq: item.last_seq,
            run_id: item.run_id.clone(),
            body,
        });
        self.answered_seq = None;
    }

    fn push_output(&mut self, item: &Message, output: Output) -> Option<Place> {
        if !self.continues_response(item) {
            self.push_entry(item, EntryBody::Assistant(Vec::new()));
        }

        let entry = self.entries.len() - 1;
        let Entry { last_seq, body: EntryBody::Assistant(outputs), .. } = self.entries.last_mut()? else {
            return None;
        };
        *last_seq = item.last_seq.max(*last_seq);
        outputs.push(output);
        Some(Place { entry, output: outputs.len() - 1 })
    }

    fn continues_response(&self, item: &Message) -> bool {
        let Some(Entry { seq, run_id, body: EntryBody::Assistant(outputs), .. }) = self.entries.last() else {
            return false;
        };
        let has_passed =
            |seqs: &BTreeSet<u64>| seqs.range(*seq..).next().is_some_and(|&next| next < item.seq);
        // Reasoning stays with what follows it, and calls with each other, wherever a summary ends.
        let may_be_cut = matches!(outputs.last(), Some(Output::Text { .. }));

        let has_ended = self.answered_seq.is_some_and(|answered| answered < item.seq)
            || self.history.runs.get(run_id).is_some_and(|run| has_passed(&run.requests))
            || has_passed(&self.breaks)
            || (may_be_cut && has_passed(&self.cuts));
        *run_id == item.run_id && !has_ended
    }
}

/// The output of the result at `index`, and in a tool's own item the text and files that go with it.
fn result_pieces(item: &Message, index: usize) -> Vec<Piece> {
    let is_result = |part: &&Part| matches!(part.content, Some(Content::ToolResult(_)));
    let (before, rest) = item.parts.split_at(index);
    let output = rest.first().map(Part::payload).filter(|output| !output.is_empty());

    let is_first = item.kind() == MessageKind::ToolResult && !before.iter().any(|part| is_result(&part));
    let before = before.iter().filter(|_| is_first);
    let is_tools = matches!(item.kind(), MessageKind::ToolCall | MessageKind::ToolResult);
    let after = rest.iter().skip(1).take_while(|part| is_tools && !is_result(part));

    let output = output.map(|output| Piece::Text(output.to_owned()));
    output.into_iter().chain(before.chain(after).filter_map(piece)).collect()
}

fn piece(part: &Part) -> Option<Piece> {
    match &part.content {
        Some(Content::Artifact(file)) => Some(Piece::File(file.clone())),
        _ => text(part).filter(|text| !is_blank(text)).map(|text| Piece::Text(text.to_owned())),
    }
}
