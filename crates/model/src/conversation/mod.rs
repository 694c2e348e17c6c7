//! What a model should know of a session, in no provider's terms.
//!
//! It may be edited: it keeps each result inside its call, so no edit can part them.

pub(crate) mod calls;
pub(crate) mod files;
mod reshape;

use prost::Message;
use turnlog_proto::v1::{Artifact, ProviderData};

use self::files::Input;
pub use self::files::{MAX_IMAGE_BYTES, inline_bytes, is_shown, sent_image_type};
pub use self::reshape::fence;
pub(crate) use self::reshape::result_as_text;

/// What a piece or an output takes beyond its text.
const OVERHEAD_BYTES: usize = 256;

/// The context of the next request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conversation {
    /// The framework's text that came before all else: the system prompt.
    pub instructions: Vec<String>,
    /// The latest summary, which stands for what is no longer among the entries.
    pub summary: Option<String>,
    /// What was said, in order.
    pub entries: Vec<Entry>,
}

/// A message to the model, or one response of the model with the results of its calls.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// The seq at which it began.
    pub seq: u64,
    /// The seq of the last event that changed it, a result included.
    pub last_seq: u64,
    /// Its run.
    pub run_id: String,
    /// What was said.
    pub body: EntryBody,
}

/// What an entry holds.
#[derive(Clone, Debug, PartialEq)]
pub enum EntryBody {
    /// A user's message.
    User(Vec<Piece>),
    /// Text that the framework added along the way, which no person wrote.
    Note(String),
    /// A response.
    Assistant(Vec<Output>),
}

/// A piece of a user's message or of a tool's result.
#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    /// Text, or JSON as text.
    Text(String),
    /// A file. An image, a PDF or a text whose bytes are here is sent, and any other file is only named.
    File(Artifact),
}

/// A piece of a response.
#[derive(Clone, Debug, PartialEq)]
pub enum Output {
    /// Reasoning, which only the provider that made it is sent.
    Reasoning {
        /// What it says.
        text: String,
        /// What that provider needs in order to take it back.
        provider_data: ProviderData,
    },
    /// Words.
    Text {
        /// What they say.
        text: String,
        /// The provider's own fields.
        provider_data: Option<ProviderData>,
    },
    /// A call to a tool.
    Call(Call),
}

/// A call to a tool, and its one result.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The id in the log. A provider that would refuse it is sent another.
    pub id: String,
    /// The tool.
    pub name: String,
    /// The arguments as the model wrote them.
    pub arguments: String,
    /// The provider's own fields.
    pub provider_data: Option<ProviderData>,
    /// What came of it.
    pub result: CallResult,
}

/// What came of a call.
#[derive(Clone, Debug, PartialEq)]
pub struct CallResult {
    /// The output.
    pub pieces: Vec<Piece>,
    /// The tool failed, or is not known to have finished.
    pub is_error: bool,
    /// The log has no result, and this says so.
    pub is_stand_in: bool,
}

impl Entry {
    /// Its calls, in order.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        let outputs = match &self.body {
            EntryBody::Assistant(outputs) => outputs.as_slice(),
            _ => &[],
        };
        outputs.iter().filter_map(Output::call)
    }

    /// The pieces of a user's message, or of each result in a response.
    pub fn pieces_mut(&mut self) -> Vec<&mut Piece> {
        match &mut self.body {
            EntryBody::User(pieces) => pieces.iter_mut().collect(),
            EntryBody::Note(_) => Vec::new(),
            EntryBody::Assistant(outputs) => outputs
                .iter_mut()
                .filter_map(Output::call_mut)
                .flat_map(|call| &mut call.result.pieces)
                .collect(),
        }
    }
}

impl Output {
    /// Whether every provider is sent it. Reasoning is valid only before something that is.
    pub(crate) fn is_said(&self) -> bool {
        match self {
            Output::Reasoning { .. } => false,
            Output::Text { text, .. } => !is_blank(text),
            Output::Call(_) => true,
        }
    }

    pub(crate) fn call(&self) -> Option<&Call> {
        if let Output::Call(call) = self { Some(call) } else { None }
    }

    pub(crate) fn call_mut(&mut self) -> Option<&mut Call> {
        if let Output::Call(call) = self { Some(call) } else { None }
    }
}

/// One side's turn to speak, as every provider is sent it.
pub(crate) enum Speech<'a> {
    User(Vec<Input<'a>>),
    /// It is not empty, and does not end in reasoning.
    Assistant(&'a [Output]),
}

impl Conversation {
    /// The size of its texts, and of the files whose bytes are here, with some more for each thing that was said.
    pub fn size_bytes(&self) -> usize {
        let of_piece = |piece: &Piece| match piece {
            Piece::Text(text) => text.len(),
            Piece::File(file) => file.encoded_len(),
        };
        let of_output = |output: &Output| match output {
            Output::Reasoning { text, provider_data } => text.len() + provider_data.json.len(),
            Output::Text { text, .. } => text.len(),
            Output::Call(call) => {
                call.arguments.len() + call.result.pieces.iter().map(of_piece).sum::<usize>()
            }
        };
        let of_entry = |entry: &Entry| match &entry.body {
            EntryBody::User(pieces) => pieces.iter().map(|piece| OVERHEAD_BYTES + of_piece(piece)).sum(),
            EntryBody::Note(text) => OVERHEAD_BYTES + text.len(),
            EntryBody::Assistant(outputs) => {
                outputs.iter().map(|output| OVERHEAD_BYTES + of_output(output)).sum()
            }
        };

        let texts = self.instructions.iter().chain(&self.summary).map(String::len);
        texts.chain(self.entries.iter().map(of_entry)).sum()
    }

    /// The system prompt, which may be empty.
    pub(crate) fn system(&self) -> String {
        let texts = self.instructions.iter().map(String::as_str).filter(|text| !is_blank(text));
        texts.collect::<Vec<_>>().join("\n\n")
    }

    /// The summary and the entries, with nothing empty among them, however they were edited.
    ///
    /// Notes go on the user's side, in tags. Many servers take a system message only at the start, and to
    /// move a note there would change the bytes that a prompt cache has seen.
    pub(crate) fn speeches(&self) -> impl Iterator<Item = Speech<'_>> {
        let summary = self.summary.as_deref().and_then(|summary| tagged("conversation-summary", summary));

        summary.into_iter().chain(self.entries.iter().filter_map(|entry| match &entry.body {
            EntryBody::User(pieces) => {
                let inputs: Vec<_> = pieces.iter().map(Input::of).filter(|input| !input.is_blank()).collect();
                (!inputs.is_empty()).then_some(Speech::User(inputs))
            }
            EntryBody::Note(text) => tagged("system-note", text),
            EntryBody::Assistant(outputs) => {
                let last = outputs.iter().rposition(Output::is_said)?;
                Some(Speech::Assistant(&outputs[..=last]))
            }
        }))
    }
}

fn tagged(tag: &str, text: &str) -> Option<Speech<'static>> {
    (!is_blank(text)).then(|| Speech::User(vec![Input::Text(format!("<{tag}>\n{text}\n</{tag}>").into())]))
}

/// Whether a provider would find nothing in `text`. Python and JavaScript each count a few more spaces.
pub(crate) fn is_blank(text: &str) -> bool {
    text.chars().all(is_space)
}

pub(crate) fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{1c}'..='\u{1f}' | '\u{feff}')
}
