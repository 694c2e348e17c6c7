//! The request for a run's next step, made to fit the model: by a summary first, and then by elision.

use std::time::Duration;

use turnlog_prompt::mask::{self, Masks};
use turnlog_prompt::{Edits, Preamble, Recipe};
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::{ModelRequested, ToolCalling};
use turnlog_views::model::{Conversation, Entry, Piece};

use super::summary::{self, Scope};
use crate::agent::Agent;
use crate::estimate::rough_tokens;
use crate::failure::Failure;
use crate::provider::{CallIds, ErrorKind};
use crate::turn::{Refusal, Turn};

/// What stays of the tool output of earlier runs, when a message asks for it to be elided.
const EARLIER_RESULT_BYTES: usize = 200;
/// What to try to keep of each tool output when a request is too long, in turn.
const RESULT_BYTES: [usize; 5] = [16_384, 4_096, 1_024, 256, 0];

/// A request that is ready to send.
pub struct Question {
    /// What must be in the log first.
    pub requested: ModelRequested,
    pub body: turnlog_prompt::Body,
    /// Set if it asks for a summary.
    pub summary: Option<Scope>,
    pub call_ids: CallIds,
    pub retry_count: u32,
    /// What is left of the run's time.
    pub time_left: Duration,
}

/// A request that may or may not fit.
pub(super) struct Draft {
    recipe: Recipe,
    body: turnlog_prompt::Body,
    /// The prompt tokens to expect of it.
    pub tokens: u64,
}

/// What each draft is made from.
pub(super) struct Context<'a> {
    pub turn: &'a Turn,
    pub agent: &'a Agent,
    pub conversation: Conversation,
    masks: Vec<Masks>,
}

pub(super) fn for_step(turn: &Turn, agent: &Agent, time_left: Duration) -> Result<Question, Failure> {
    let mut context = Context::new(turn, agent);
    let (edits, room_tokens) = context.edits_and_room();

    let mut draft = context.draft_step(edits)?;
    if draft.tokens > room_tokens {
        draft = match summary::draft(&context, summary::entries_to_keep(&context, room_tokens))? {
            Some(summary) => summary,
            None => context.elide(edits, room_tokens)?,
        };
    }
    context.question(draft, time_left)
}

/// The request for a summary of all that none covers yet, if there is any such thing.
pub(super) fn for_compaction(
    turn: &Turn,
    agent: &Agent,
    time_left: Duration,
) -> Result<Option<Question>, Failure> {
    let context = Context::new(turn, agent);
    summary::draft(&context, 0)?.map(|draft| context.question(draft, time_left)).transpose()
}

impl<'a> Context<'a> {
    fn new(turn: &'a Turn, agent: &'a Agent) -> Context<'a> {
        let mut conversation = turn.history.conversation();
        let masks = mask::find(&mut conversation, |text| agent.redactor.occurrences(text));
        Context { turn, agent, conversation, masks }
    }

    pub fn tokens(&self, rough_tokens: u64) -> u64 {
        self.turn.requests.calibration(&self.agent.model).tokens(rough_tokens)
    }

    /// The last request of this kind that was refused for its size, since the run last made a step.
    pub fn too_large(&self, is_summary: bool) -> Option<&'a Refusal> {
        let mut refusals = self.turn.requests.refusals.iter();
        refusals.rfind(|refusal| refusal.is_for_size() && refusal.sent.recipe.summary.is_some() == is_summary)
    }

    /// Adds the masks and the measures to a recipe. `preamble` is the one that it holds or points to.
    pub fn draft(&self, mut recipe: Recipe, preamble: &Preamble) -> Result<Draft, Failure> {
        recipe.masks.clone_from(&self.masks);
        let body = recipe.body(self.agent.format, &self.agent.model, preamble, self.conversation.clone())?;

        (recipe.rough_tokens, recipe.digest) = (rough_tokens(&body.json), body.digest());
        Ok(Draft { tokens: self.tokens(recipe.rough_tokens), recipe, body })
    }

    /// Edits are carried over from the last step: undoing one would fail again, and spoil the prompt cache.
    fn edits_and_room(&mut self) -> (Edits, u64) {
        let (turn, agent) = (self.turn, self.agent);
        let last = turn.requests.last_step.as_ref();
        let mut edits = last.map(|last| last.recipe.edits).unwrap_or_default();

        if last.is_none_or(|last| last.seq < turn.first_seq) {
            let earlier = (turn.elision_seq > 0).then_some((turn.elision_seq, EARLIER_RESULT_BYTES));
            (edits.results_before_seq, edits.result_bytes) = earlier.unwrap_or_default();
        }
        edits.calls_as_text = match agent.tool_calling {
            ToolCalling::Auto => turn.requests.refuses_tools(&agent.model),
            stated => stated == ToolCalling::Text,
        };

        let window = agent.limits.window_tokens;
        let mut room_tokens =
            window - agent.options.max_output_tokens.unwrap_or(0).clamp(window / 5, window / 2);
        if let Some(refusal) = self.too_large(false) {
            let refused = &refusal.sent.recipe;
            match halve_files(&mut self.conversation, refused.edits)
                .filter(|_| refusal.is(ErrorKind::TooLarge))
            {
                Some(seq) => edits.files_before_seq = seq,
                None => room_tokens = room_tokens.min(self.tokens(refused.rough_tokens) / 2),
            }
        }
        (edits, room_tokens)
    }

    fn draft_step(&self, mut edits: Edits) -> Result<Draft, Failure> {
        let requests = &self.turn.requests;
        let preamble = self.agent.preamble(edits.calls_as_text);
        let alike = requests.last_step.as_ref().filter(|last| *last.preamble.1 == preamble);

        // Signed reasoning is refused once anything before it has changed.
        if !alike.is_some_and(|last| last.recipe.edits == edits && last.seq > requests.compaction_seq) {
            edits.reasoning_before_seq = self.turn.head_seq + 1;
        }

        let preamble_seq = alike.map(|last| last.preamble.0);
        let own = preamble_seq.is_none().then(|| preamble.clone());
        self.draft(Recipe { preamble: own, preamble_seq, edits, ..Recipe::default() }, &preamble)
    }

    /// The least elision that fits. If none does, the estimate may be wrong, so the server has the last word.
    fn elide(&self, edits: Edits, room_tokens: u64) -> Result<Draft, Failure> {
        let all_seq = self.turn.head_seq + 1;
        let mut edits = Edits { results_before_seq: all_seq, ..edits };

        for result_bytes in RESULT_BYTES {
            edits.result_bytes = result_bytes;
            let draft = self.draft_step(edits)?;
            if draft.tokens <= room_tokens {
                return Ok(draft);
            }
        }
        self.draft_step(Edits { files_before_seq: all_seq, ..edits })
    }

    fn question(&self, Draft { recipe, body, .. }: Draft, time_left: Duration) -> Result<Question, Failure> {
        let (turn, agent) = (self.turn, self.agent);
        let refused = self.too_large(recipe.summary.is_some());
        if let Some(refusal) = refused.filter(|refusal| refusal.sent.recipe.digest == recipe.digest) {
            return Err(refusal.into());
        }

        // Every request adds to the log, so the place where it is asked names it within its session.
        let request_id = format!("request-{}", turn.head_seq);
        let earlier_ids = self.conversation.entries.iter().flat_map(Entry::calls).map(|call| call.id.clone());

        Ok(Question {
            call_ids: CallIds::new(&request_id, earlier_ids.chain(turn.calls.ids.iter().cloned())),
            requested: ModelRequested {
                request_id,
                provider: agent.format.name.to_owned(),
                model: agent.model.clone(),
                history_seq: turn.head_seq,
                settings: serde_json::to_string(&recipe).map_err(Failure::invalid_agent)?,
            },
            body,
            summary: recipe.summary.map(|summary| Scope::new(turn, summary.covers_seq)),
            retry_count: turn.requests.retry_count(),
            time_left,
        })
    }
}

/// The seq before which to elide files so that half of the bytes that `edits` left go, if it left any.
fn halve_files(conversation: &mut Conversation, edits: Edits) -> Option<u64> {
    let shown = conversation.entries.iter_mut().filter(|entry| entry.seq >= edits.files_before_seq);
    let sizes: Vec<(u64, usize)> = shown
        .map(|entry| (entry.seq, entry.pieces_mut().into_iter().map(|piece| file_bytes(piece)).sum()))
        .collect();
    let total_bytes: usize = sizes.iter().map(|(_, bytes)| bytes).sum();

    let mut gone_bytes = 0;
    let last_gone = sizes.into_iter().find(|(_, bytes)| {
        gone_bytes += bytes;
        gone_bytes > 0 && 2 * gone_bytes >= total_bytes
    });
    last_gone.map(|(seq, _)| seq + 1)
}

fn file_bytes(piece: &Piece) -> usize {
    let Piece::File(file) = piece else { return 0 };
    match &file.location {
        Some(Location::Content(bytes)) => bytes.len(),
        Some(Location::Uri(uri)) if uri.starts_with("data:") => uri.len(),
        _ => 0,
    }
}
