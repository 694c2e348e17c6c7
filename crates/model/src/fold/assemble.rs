//! Items into entries: the outputs of one response together, and each result inside its call.

use std::collections::{BTreeMap, BTreeSet};

use turnlog_core::json;
use turnlog_history::pairing::{CallPosition, Waiting, verdict};
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{
    Message, MessageKind, MessageStatus, Part, ProviderData, Role, ToolCall, ToolResult,
};

use super::ModelHistory;
use super::outcome::{call_result, is_finished, no_result, piece, refusal, stand_in};
use super::select::{Selection, text, words};
use crate::conversation::{Call, CallResult, Entry, EntryBody, Output, Piece, is_blank, result_as_text};
use crate::providers::openai_responses;

/// Also tells whether a result or an approval names a call id that no call has had.
pub(super) fn entries(history: &ModelHistory, selection: &Selection<'_>) -> (Vec<Entry>, bool) {
    let mut builder = EntryBuilder {
        history,
        breaks: selection.compactions.keys().copied().collect(),
        cuts: selection.compactions.values().copied().collect(),
        answered_calls: selection.items.iter().copied().flat_map(answered_calls).collect(),
        made_calls: selection.items.iter().copied().flat_map(made_calls).collect(),
        late_results: BTreeMap::new(),
        entries: Vec::new(),
        waiting: Waiting::default(),
        answered_seq: None,
        has_unknown_call: false,
    };
    selection.items.iter().for_each(|item| builder.add(item));

    let mut entries = builder.entries;
    entries.retain_mut(|entry| {
        let EntryBody::Assistant(outputs) = &mut entry.body else { return true };
        outputs.truncate(outputs.iter().rposition(Output::is_said).map_or(0, |last| last + 1));
        !outputs.is_empty()
    });
    (entries, builder.has_unknown_call)
}

/// The run and the call id of each result in an item.
fn answered_calls(item: &Message) -> impl Iterator<Item = (&str, &str)> {
    item.parts.iter().filter_map(|part| match &part.content {
        Some(Content::ToolResult(result)) => Some((item.run_id.as_str(), result.call_id.as_str())),
        _ => None,
    })
}

/// The run and the id of each call in an item.
fn made_calls(item: &Message) -> impl Iterator<Item = (&str, &str)> {
    item.parts.iter().filter_map(|part| match &part.content {
        Some(Content::ToolCall(call)) => Some((item.run_id.as_str(), call.call_id.as_str())),
        _ => None,
    })
}

struct EntryBuilder<'a> {
    history: &'a ModelHistory,
    /// The seqs at which summaries were ready, which no response spans.
    breaks: BTreeSet<u64>,
    /// The last seqs that summaries cover. Old ones count too, so that a new summary regroups nothing.
    cuts: BTreeSet<u64>,
    answered_calls: BTreeSet<(&'a str, &'a str)>,
    made_calls: BTreeSet<(&'a str, &'a str)>,
    /// The last result of each call that has had one after the model had gone on.
    late_results: BTreeMap<CallPosition, CallResult>,
    entries: Vec<Entry>,
    /// A call's place is its entry and its output. A result's is its item and its part.
    waiting: Waiting<'a, (&'a Message, usize)>,
    /// When the last entry got its first result. What begins later is a new response.
    answered_seq: Option<u64>,
    has_unknown_call: bool,
}

impl<'a> EntryBuilder<'a> {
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
            (MessageKind::Interaction, _) => self.add_verdict(item),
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

    fn add_call(&mut self, item: &'a Message, part: &Part, call: &'a ToolCall) {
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
            result: no_result(self.history, &item.run_id, &call.call_id),
        });
        let Some(place) = self.push_output(item, output) else { return };

        if let Some((early, index)) = self.waiting.add_call(&item.run_id, &call.call_id, place) {
            self.settle(place, call_result(early, index), item.last_seq.max(early.last_seq), item.last_seq);
        }
    }

    /// Gives a result to the call that waits for it. One that never gets a call has no valid place.
    fn add_result(&mut self, item: &'a Message, index: usize, result: &'a ToolResult) {
        self.has_unknown_call |= !self.waiting.knows(&result.call_id);
        let Some(place) = self.waiting.find(&item.run_id, &result.call_id, is_finished(item, index)) else {
            return self.add_unawaited(item, index, &result.call_id);
        };
        let answered_seq = match item.kind() {
            // The item began with the call, and so before the other calls of its response.
            MessageKind::ToolCall => item.last_seq,
            _ => item.seq.saturating_sub(1),
        };
        self.settle(place, call_result(item, index), item.last_seq, answered_seq);
    }

    /// A result that no call waits for is early, or else follows an interim one.
    fn add_unawaited(&mut self, item: &'a Message, index: usize, call_id: &'a str) {
        let is_early = self.made_calls.contains(&(&item.run_id, call_id))
            && !self.waiting.has_called(&item.run_id, call_id);
        match self.waiting.find_answered(&item.run_id, call_id).filter(|_| !is_early) {
            Some(place) if is_finished(item, index) => {
                self.add_later_result(item, place, call_result(item, index))
            }
            _ => self.waiting.add_early_result(&item.run_id, call_id, (item, index)),
        }
    }

    /// A further result replaces the earlier one, unless the conversation has moved on. Then it is added as a user's message.
    fn add_later_result(&mut self, item: &Message, place: CallPosition, result: CallResult) {
        let told = self.late_results.get(&place).cloned();
        let Some(call) =
            self.call_at(place).cloned().filter(|call| *told.as_ref().unwrap_or(&call.result) != result)
        else {
            return;
        };

        let is_last = |entry: &Entry| self.breaks.range(entry.seq..item.seq).next().is_none();
        if place.response + 1 == self.entries.len() && self.entries.last().is_some_and(is_last) {
            return self.settle(place, result, item.last_seq, item.last_seq);
        }
        self.late_results.insert(place, result.clone());
        self.push_entry(item, EntryBody::User(result_as_text(&Call { result, ..call })));
    }

    /// A refusal stands in for the result of its call, unless the log has one.
    fn add_verdict(&mut self, item: &'a Message) {
        let Some((call_id, decision)) = verdict(item) else { return };
        self.has_unknown_call |= !self.waiting.knows(call_id);
        let Some(place) = self.waiting.find(&item.run_id, call_id, false) else { return };
        let history = self.history;
        let has_started = history.has_started(&item.run_id, call_id);
        let Some(call) = self.call_at(place).filter(|call| call.result.is_stand_in) else { return };

        match refusal(decision, has_started) {
            Some(words) => self.settle(place, stand_in(words), item.last_seq, item.last_seq),
            // Permission overrules an earlier refusal.
            None => call.result = no_result(history, &item.run_id, call_id),
        }
    }

    /// Sets what came of a call. Its response has then ended, as of `answered_seq`.
    fn settle(&mut self, place: CallPosition, result: CallResult, last_seq: u64, answered_seq: u64) {
        if place.response + 1 == self.entries.len() {
            self.answered_seq = Some(self.answered_seq.map_or(answered_seq, |first| first.min(answered_seq)));
        }
        if let Some(entry) = self.entries.get_mut(place.response) {
            entry.last_seq = entry.last_seq.max(last_seq);
        }
        if let Some(call) = self.call_at(place) {
            call.result = result;
        }
    }

    fn call_at(&mut self, place: CallPosition) -> Option<&mut Call> {
        let EntryBody::Assistant(outputs) = &mut self.entries.get_mut(place.response)?.body else {
            return None;
        };
        outputs.get_mut(place.position)?.call_mut()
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

    fn push_output(&mut self, item: &Message, output: Output) -> Option<CallPosition> {
        if !self.continues_response(item) {
            self.push_entry(item, EntryBody::Assistant(Vec::new()));
        }

        let response = self.entries.len() - 1;
        let Entry { last_seq, body: EntryBody::Assistant(outputs), .. } = self.entries.last_mut()? else {
            return None;
        };
        *last_seq = item.last_seq.max(*last_seq);
        if item.status() != MessageStatus::Completed {
            openai_responses::drop_reasoning_of_unfinished(outputs, &output);
        }
        outputs.push(output);
        Some(CallPosition { response, position: outputs.len() - 1 })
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
