//! The request for a summary, which must itself fit the window that the history has outgrown.
//!
//! It covers as many of the oldest entries as fit. If the history is then still too long, the next step is
//! another summary, which takes this one in. What the user asked of the run is never left to the model's
//! retelling: it is quoted after the summary.

use turnlog_core::cut;
use turnlog_model::context::rough_tokens;
use turnlog_model::request::{Edits, Options, Preamble, Recipe, Summary};
use turnlog_model::{Conversation, Entry, EntryBody};
use turnlog_redact::Redactor;

use super::draft::{Draft, Drafting};
use crate::failure::Failure;
use crate::turn::Turn;

const SYSTEM: &str = "You summarize a conversation between a user and an agent, so that the agent can go on from \
                      the summary alone.";
const QUESTION: &str = "Summarize the conversation above. Keep the user's requests, the decisions, constraints, \
                        names and paths, what is done and what is left. Call no tools, and write only the summary.";
const QUOTE_HEADING: &str = "What the user had last asked, word for word:";

/// What to try to keep of each text, in turn, when not even the oldest entry fits whole.
const TEXT_BYTES: [usize; 5] = [65_536, 16_384, 4_096, 1_024, 256];
const MAX_OUTPUT_TOKENS: u64 = 8_192;
/// A refused step tells little of the window when it was small. Summaries of less would get nowhere.
const MIN_ROOM_TOKENS: u64 = 1_000;
/// The second attempt asks for half as many words as the first.
const MAX_ATTEMPTS: u32 = 2;
/// A word takes less than half of this. The rest is for reasoning, and for a model that counts badly.
const TOKENS_PER_WORD: u64 = 4;
/// A summary and its quotation are one event, and cannot move into a blob.
const MAX_SUMMARY_BYTES: usize = 256 * 1_024;
const MAX_QUOTE_BYTES: usize = 512 * 1_024;

/// What a summary will replace.
pub struct SummaryCoverage {
    pub covers_seq: u64,
    /// What it covers of the user's words to this run.
    request: String,
}

impl SummaryCoverage {
    pub(super) fn new(turn: &Turn, covers_seq: u64) -> SummaryCoverage {
        let covered = turn.user_texts.iter().filter(|(seq, _)| *seq <= covers_seq);
        let request = covered.map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n\n");
        SummaryCoverage { covers_seq, request }
    }

    /// What is stored for the summary that the model wrote.
    pub fn text(&self, written: &str, redactor: &Redactor) -> String {
        let summary = cut(&redactor.redact(written), MAX_SUMMARY_BYTES);
        match self.request.as_str() {
            "" => summary,
            request => {
                format!("{summary}\n\n{QUOTE_HEADING}\n\n{}", cut(&redactor.redact(request), MAX_QUOTE_BYTES))
            }
        }
    }
}

pub(super) fn may_be_asked_for(turn: &Turn) -> bool {
    turn.context.requests.unusable_summary_count() < MAX_ATTEMPTS
}

/// How many of the last entries to keep as they are: those that fill a quarter of the room, and at least one.
pub(super) fn entries_to_keep(drafting: &Drafting, room_tokens: u64) -> usize {
    let entries = &drafting.conversation.entries;
    let mut tokens = 0;
    let fitting = entries.iter().rev().take_while(|entry| {
        tokens += entry_tokens(drafting, entry);
        tokens <= room_tokens / 4
    });

    // If they all fit, the room is taken by something else, and as much as can go must.
    Some(fitting.count()).filter(|count| (1..entries.len()).contains(count)).unwrap_or(1)
}

fn entry_tokens(drafting: &Drafting, entry: &Entry) -> u64 {
    let alone = Conversation { entries: vec![entry.clone()], ..Conversation::default() };
    drafting.tokens(drafting.agent.provider.history(&alone).map_or(0, |history| rough_tokens(&history)))
}

/// The request that summarizes what comes before the last `keep` entries, unless there is no use in one.
pub(super) fn draft(drafting: &Drafting, keep: usize) -> Result<Option<Draft>, Failure> {
    let is_quoted = |entry: &&Entry| {
        entry.run_id == drafting.turn.scope.run_id && matches!(entry.body, EntryBody::User(_))
    };
    let Some(oldest) = drafting.conversation.entries.iter().find(|entry| !is_quoted(entry)) else {
        return Ok(None);
    };

    let mut cuts = drafting.conversation.cuts(keep);
    // A summary of nothing but what is quoted after it would save no room.
    cuts.retain(|covers_seq| *covers_seq >= oldest.last_seq);
    // Without this, a summary that model history does not accept would be asked for without end.
    cuts.retain(|covers_seq| *covers_seq > drafting.turn.compacted_seq);
    let Some(&first_cut) = cuts.first().filter(|_| may_be_asked_for(drafting.turn)) else { return Ok(None) };

    let room_tokens = room_tokens(drafting);
    let draft = |covers_seq, text_bytes| draft_through(drafting, room_tokens, covers_seq, text_bytes);
    let fits =
        |covers_seq, text_bytes| draft(covers_seq, text_bytes).is_ok_and(|draft| draft.tokens <= room_tokens);

    let [.., least_bytes] = TEXT_BYTES;
    let text_bytes = TEXT_BYTES.into_iter().find(|bytes| fits(first_cut, *bytes)).unwrap_or(least_bytes);
    let fitting = &cuts[..cuts.partition_point(|covers_seq| fits(*covers_seq, text_bytes))];
    draft(fitting.last().copied().unwrap_or(first_cut), text_bytes).map(Some)
}

/// The prompt gets three quarters of the window, and the summary the rest.
fn room_tokens(drafting: &Drafting) -> u64 {
    let half_of_refused = |is_summary| {
        drafting.too_large(is_summary).map(|refusal| drafting.tokens(refusal.sent.recipe.rough_tokens) / 2)
    };

    let bounds = [half_of_refused(false).map(|tokens| tokens.max(MIN_ROOM_TOKENS)), half_of_refused(true)];
    bounds.into_iter().flatten().fold(drafting.window_tokens() * 3 / 4, u64::min)
}

/// With no tools, files or reasoning, the request is small, and valid for any server.
fn draft_through(
    drafting: &Drafting,
    room_tokens: u64,
    covers_seq: u64,
    text_bytes: usize,
) -> Result<Draft, Failure> {
    let options = drafting.agent.options.clone();
    let allowed_tokens = if drafting.agent.limits.is_output_stated { u64::MAX } else { MAX_OUTPUT_TOKENS };
    let most_tokens =
        options.max_output_tokens.unwrap_or(u64::MAX).min(allowed_tokens).min(room_tokens.div_ceil(3));
    let most_words =
        most_tokens.div_ceil(TOKENS_PER_WORD << drafting.turn.context.requests.unusable_summary_count());
    let question = format!("{QUESTION} Use at most {most_words} words.");
    // Reasoning counts toward the limit, which must also stay above any budget for it.
    let max_output_tokens =
        if options.ask_for_reasoning() { options.max_output_tokens } else { Some(most_tokens) };
    let preamble = Preamble {
        system: SYSTEM.to_owned(),
        tools: Vec::new(),
        options: Options { max_output_tokens, ..options },
    };

    let after_seq = covers_seq + 1;
    let recipe = Recipe {
        preamble: Some(preamble.clone()),
        edits: Edits {
            files_before_seq: after_seq,
            reasoning_before_seq: after_seq,
            calls_as_text: true,
            ..Edits::default()
        },
        summary: Some(Summary { covers_seq, text_bytes, question }),
        ..Recipe::default()
    };
    drafting.draft(recipe, &preamble)
}
