//! All that shaped a request besides the log, which is what `ModelRequested.settings` holds.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use turnlog_core::agent::Declaration;
use turnlog_core::cut;
use turnlog_proto::v1::{Artifact, ModelRequested};
use xxhash_rust::xxh3::xxh3_64;

use super::mask::{self, Masks};
use super::withhold::Withheld;
use super::{Body, Error, Options, Request, accommodate};
use crate::conversation::files::is_sent;
use crate::conversation::{Conversation, Entry, EntryBody, Piece};
use crate::providers::Provider;
use crate::quirks::Quirks;

/// How a request was made from a conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    /// What goes before the history. It is stored only where it differs from that of the request before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preamble: Option<Preamble>,
    /// Otherwise, the seq of the request that holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preamble_seq: Option<u64>,
    /// A hash of who was asked: the protocol, the server, the model and the name of the key.
    #[serde(skip_serializing_if = "is_default")]
    pub server: String,
    /// What it allowed for in that server.
    #[serde(skip_serializing_if = "is_default")]
    pub quirks: Quirks,
    /// Where the conversation has secrets.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub masks: Vec<Masks>,
    /// What was left out or rewritten.
    #[serde(flatten)]
    pub edits: Edits,
    /// What the server is taken to refuse.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withheld: Vec<Withheld>,
    /// Set if the request asks for a summary, and not for the next step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<Summary>,
    /// The runner's count of the body's tokens, which it compares with the count that the server reports.
    pub rough_tokens: u64,
    /// The [`Body::digest`] of what was sent.
    pub digest: String,
}

/// The part of a request that seldom changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preamble {
    /// The system prompt.
    pub system: String,
    /// The tools that are declared natively.
    pub tools: Vec<Declaration>,
    /// The settings.
    pub options: Options,
}

/// Changes to a conversation. Each seq means the entries that began before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edits {
    /// Their tool output is shortened.
    #[serde(skip_serializing_if = "is_default")]
    pub results_before_seq: u64,
    /// What is kept of each such output.
    #[serde(skip_serializing_if = "is_default")]
    pub result_bytes: usize,
    /// Their files are only named.
    #[serde(skip_serializing_if = "is_default")]
    pub files_before_seq: u64,
    /// So are this many files of the entry that began at that very seq.
    #[serde(skip_serializing_if = "is_default")]
    pub further_file_count: usize,
    /// Their reasoning is dropped.
    #[serde(skip_serializing_if = "is_default")]
    pub reasoning_before_seq: u64,
    /// Calls and results are written as text.
    #[serde(skip_serializing_if = "is_default")]
    pub calls_as_text: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// What makes a request one for a summary.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// Only the entries that ended by this seq are sent.
    pub covers_seq: u64,
    /// What is kept of each text.
    pub text_bytes: usize,
    /// The message that follows them.
    pub question: String,
}

impl Recipe {
    /// The recipe of a request, if the runner made it. Other producers store settings of their own.
    pub fn of(request: &ModelRequested) -> Option<Recipe> {
        serde_json::from_str(&request.settings).ok().filter(|recipe: &Recipe| !recipe.digest.is_empty())
    }

    /// The body that asks `model` to go on from `conversation`. Equal arguments give equal bytes.
    pub fn body(
        &self,
        provider: &Provider,
        model: &str,
        preamble: &Preamble,
        mut conversation: Conversation,
    ) -> Result<Body, Error> {
        self.edit(&mut conversation);

        let Preamble { system, tools, options } = preamble;
        let options = &accommodate::options(&self.quirks, options.clone(), !tools.is_empty());
        provider.body(&Request { model, system, tools, options, history: &provider.history(&conversation)? })
    }

    /// The user's files that the request does not show, each with its message's seq and its place among the pieces.
    pub fn unshown_files<'a>(&self, conversation: &'a Conversation) -> Vec<((u64, usize), &'a Artifact)> {
        let mut files: Vec<_> = user_files(conversation).collect();
        if !files.is_empty() {
            let mut edited = conversation.clone();
            self.edit(&mut edited);

            let shown: BTreeSet<_> =
                user_files(&edited).filter(|(_, file)| is_sent(file)).map(|(place, _)| place).collect();
            files.retain(|(place, _)| !shown.contains(place));
        }
        files
    }

    fn edit(&self, conversation: &mut Conversation) {
        // Masks come first, since an edit may cut a secret in two.
        mask::apply(conversation, &self.masks);
        if let Some(summary) = &self.summary {
            summary.narrow(conversation);
        }
        self.edits.elide(conversation);
        self.withheld.iter().for_each(|withheld| withheld.apply(conversation));
        if self.edits.calls_as_text {
            conversation.write_calls_as_text();
        }
        accommodate::conversation(&self.quirks, conversation);
    }
}

fn user_files(conversation: &Conversation) -> impl Iterator<Item = ((u64, usize), &Artifact)> {
    conversation.entries.iter().flat_map(|entry| {
        let pieces = if let EntryBody::User(pieces) = &entry.body { &pieces[..] } else { &[] };
        pieces.iter().enumerate().filter_map(|(index, piece)| match piece {
            Piece::File(file) => Some(((entry.seq, index), file)),
            Piece::Text(_) => None,
        })
    })
}

impl Edits {
    /// The files that are not only named, oldest first. Each comes with its entry's seq and its number there, from 1.
    pub fn shown_files(self, conversation: &mut Conversation) -> Vec<((u64, usize), &mut Artifact)> {
        let mut shown = Vec::new();
        for entry in &mut conversation.entries {
            let seq = entry.seq;
            let files = entry.pieces_mut().into_iter().filter_map(|piece| match piece {
                Piece::File(file) => Some(file),
                Piece::Text(_) => None,
            });
            shown.extend((1..).map(|number| (seq, number)).zip(files));
        }

        shown.retain(|(position, _)| *position > (self.files_before_seq, self.further_file_count));
        shown
    }

    /// The same edits, with every file through the one at `position` only named.
    pub fn naming_files_through(self, (files_before_seq, further_file_count): (u64, usize)) -> Edits {
        Edits { files_before_seq, further_file_count, ..self }
    }

    fn elide(self, conversation: &mut Conversation) {
        conversation.elide_results(self.results_before_seq, self.result_bytes);
        conversation.elide_files(self.files_before_seq, self.further_file_count);
        conversation.elide_reasoning(self.reasoning_before_seq);
    }
}

impl Summary {
    fn narrow(&self, conversation: &mut Conversation) {
        conversation.entries.retain(|entry| entry.last_seq <= self.covers_seq);
        mask::edit_texts(conversation, |_, text| {
            (text.len() > self.text_bytes).then(|| cut(text, self.text_bytes))
        });

        let body = EntryBody::User(vec![Piece::Text(self.question.clone())]);
        conversation.entries.push(Entry { seq: u64::MAX, last_seq: u64::MAX, run_id: String::new(), body });
    }
}

impl Body {
    /// A short hash, by which a body that was built again is known to be the same.
    pub fn digest(&self) -> String {
        format!("{:016x}", xxh3_64(self.json.as_bytes()))
    }
}
