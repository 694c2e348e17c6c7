//! A run's blocks, kept in step with its items.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use turnlog_proto::v1::{Event, ItemKind, Role};

use super::block::{Answer, Block, Kind, Shown};
use super::call_ids::ClientCallIds;
use crate::items::{self, Item};

const SURFACE_OPERATIONS: &str = "a2ui_operations";
pub(crate) const SURFACE: &str = "a2ui-surface";

/// Whether the item that an event is about is a message of the user's, and not one to a sub-agent.
pub(crate) fn is_prompt(event: &Event, item: &Item) -> bool {
    (item.role, item.kind) == (Role::User, ItemKind::Message) && event.scope_id.is_empty()
}

#[derive(Default)]
pub(crate) struct Blocks {
    pub all: Vec<Block>,
    /// The blocks that changed since the client was last told.
    pub(super) changed: BTreeSet<usize>,
    /// The blocks that were taken back after the client had some of them.
    pub retracted: Vec<usize>,
    /// By the seq of the item's start.
    open_items: BTreeMap<u64, ItemBlocks>,
    /// The closed blocks that a discard hides.
    answer: Vec<usize>,
    /// By scope and the log's call id.
    calls: BTreeMap<(String, String), usize>,
}

struct ItemBlocks {
    /// One for each part, in order.
    blocks: Vec<usize>,
    role: Role,
    has_words: bool,
}

impl Blocks {
    pub(super) fn add(&mut self, event: &Event, kind: Kind) -> usize {
        let index = self.all.len();
        self.all.push(Block {
            id: format!("m{}-{index}", event.seq),
            scope_id: event.scope_id.clone(),
            kind,
            is_prompt: false,
            is_closed: false,
            is_withdrawn: false,
            shown: Shown::default(),
        });
        self.changed.insert(index);
        index
    }

    pub(super) fn edit(&mut self, index: usize) -> &mut Block {
        self.changed.insert(index);
        &mut self.all[index]
    }

    pub(super) fn has_news(&self) -> bool {
        !self.changed.is_empty() || !self.retracted.is_empty()
    }

    /// Has all from `first_index` on sent again, to a client that has dropped it. An earlier block goes when it changes.
    pub fn resend(&mut self, first_index: usize) {
        self.all.iter_mut().for_each(|block| block.shown = Shown::default());
        self.changed.extend(first_index..self.all.len());
        self.retracted.clear();
    }

    pub(super) fn follow(&mut self, event: &Event, item: &Item, call_ids: &mut ClientCallIds) {
        let fresh = ItemBlocks { blocks: Vec::new(), role: item.role, has_words: item.has_words() };
        let mut held = self.open_items.remove(&item.seq).unwrap_or(fresh);

        if item.surface.is_some() {
            self.follow_surface(event, item, &mut held.blocks);
        } else {
            self.follow_parts(event, item, &mut held.blocks);
        }
        for &index in &held.blocks {
            self.all[index].is_prompt = is_prompt(event, item);
            self.name_call(index, false, call_ids);
        }

        if item.is_open {
            self.open_items.insert(item.seq, held);
        } else {
            self.close(&held, call_ids);
        }
    }

    /// Parts are matched by position, since a snapshot may give the same text another id.
    fn follow_parts(&mut self, event: &Event, item: &Item, blocks: &mut Vec<usize>) {
        let is_append = items::is_append(event);
        let mut kept = 0;
        for (&index, part) in blocks.iter().zip(item.parts) {
            let Some(has_changed) = self.all[index].follow(item, part, is_append) else { break };
            self.changed.extend(has_changed.then_some(index));
            kept += 1;
        }

        blocks.drain(kept..).for_each(|index| self.withdraw(index));
        blocks.extend(item.parts[kept..].iter().map(|part| self.add(event, Kind::of(item, part))));
    }

    fn follow_surface(&mut self, event: &Event, item: &Item, blocks: &mut Vec<usize>) {
        if item.operations.is_empty() {
            return;
        }
        if blocks.is_empty() {
            let value = json!({ SURFACE_OPERATIONS: [] });
            blocks.push(self.add(event, Kind::Data { name: SURFACE.into(), value }));
        }
        if let Kind::Data { value, .. } = &mut self.edit(blocks[0]).kind
            && let Some(Value::Array(operations)) = value.get_mut(SURFACE_OPERATIONS)
        {
            operations.extend_from_slice(&item.operations);
        }
    }

    /// A call can be shown once it has its id and name, or never will have.
    fn name_call(&mut self, index: usize, is_final: bool, call_ids: &mut ClientCallIds) {
        let Block { id, scope_id, kind: Kind::Call(call), .. } = &mut self.all[index] else { return };
        let is_named = !call.call.call_id.is_empty() && !call.call.name.is_empty();

        if call.id.is_empty() && (is_named || is_final) {
            call.id = call_ids.claim(&call.call.call_id, id);
            self.calls.insert((scope_id.clone(), call.call.call_id.clone()), index);
        }
    }

    fn close(&mut self, item: &ItemBlocks, call_ids: &mut ClientCallIds) {
        for &index in &item.blocks {
            self.name_call(index, true, call_ids);
            let block = &mut self.all[index];
            block.is_closed = true;
            if !matches!(block.kind, Kind::Data { .. }) {
                self.changed.insert(index);
            }

            let is_tool_part = matches!(block.kind, Kind::Call(_) | Kind::Result(_));
            if item.has_words && item.role == Role::Assistant && !is_tool_part {
                self.answer.push(index);
            }
            if let Kind::Result(result) = &block.kind {
                let (scope_id, result) = (block.scope_id.clone(), result.clone());
                self.all[index].is_withdrawn =
                    self.answer_call(&scope_id, &result.call_id.clone(), Answer::Result(result));
            }
        }
    }

    /// Moves a call on, unless there is no such call or it has its result.
    pub(super) fn answer_call(&mut self, scope_id: &str, call_id: &str, answer: Answer) -> bool {
        let Some(index) = self.find_call(scope_id, call_id) else { return false };
        match &mut self.edit(index).kind {
            Kind::Call(call) if !matches!(call.answer, Answer::Result(_)) => {
                call.call.arguments_complete = true;
                call.answer = answer;
                true
            }
            _ => false,
        }
    }

    fn find_call(&self, scope_id: &str, call_id: &str) -> Option<usize> {
        let index = *self.calls.get(&(scope_id.to_owned(), call_id.to_owned()))?;
        (!self.all[index].is_withdrawn).then_some(index)
    }

    /// The id by which the client knows one of the log's calls.
    pub fn call_id<'a>(&'a self, scope_id: &str, call_id: &'a str) -> &'a str {
        match self.find_call(scope_id, call_id).map(|index| &self.all[index].kind) {
            Some(Kind::Call(call)) => &call.id,
            _ => call_id,
        }
    }

    /// Closes the items that a run's end left open. A discard hides what it hides in history.
    pub(super) fn end(&mut self, discard: bool, call_ids: &mut ClientCallIds) {
        for item in std::mem::take(&mut self.open_items).into_values() {
            if discard && item.role != Role::User {
                item.blocks.iter().for_each(|&index| self.withdraw(index));
            } else {
                self.close(&item, call_ids);
            }
        }
        if discard {
            std::mem::take(&mut self.answer).into_iter().for_each(|index| self.withdraw(index));
        }
    }

    fn withdraw(&mut self, index: usize) {
        let block = &mut self.all[index];
        block.is_withdrawn = true;
        self.retracted.extend(block.shown.is_begun.then_some(index));

        // A result outlives its call, as it does in history.
        if let Kind::Call(call) = &mut block.kind
            && let Answer::Result(result) = std::mem::take(&mut call.answer)
        {
            let (id, scope_id) = (format!("{}-kept", block.id), block.scope_id.clone());
            let (kind, shown) = (Kind::Result(result), Shown::default());
            self.changed.insert(self.all.len());
            self.all.push(Block {
                id,
                scope_id,
                kind,
                is_prompt: false,
                is_closed: true,
                is_withdrawn: false,
                shown,
            });
        }
    }
}
