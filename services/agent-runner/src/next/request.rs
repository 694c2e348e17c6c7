//! The request for a run's next step, made to fit the model: by a summary first, and then by elision.

use std::collections::BTreeSet;
use std::iter::successors;
use std::time::Duration;

use turnlog_model::Entry;
use turnlog_model::context::{Expectation, Sent};
use turnlog_model::quirks::Quirk;
use turnlog_model::request::withhold::Content;
use turnlog_model::request::{Body, Edits, Preamble, Recipe};
use turnlog_model::response::{CallIds, ErrorKind};
use turnlog_proto::v1::{ModelRequested, ToolCalling};

use super::draft::{Draft, Drafting};
use super::plainer;
use super::summary::{self, SummaryCoverage};
use crate::failure::Failure;

/// What stays of the tool output of earlier runs, when a message asks for it to be elided.
const EARLIER_RESULT_BYTES: usize = 200;
/// What to try to keep of each tool output when a request is too long, in turn.
const RESULT_BYTES: [usize; 5] = [16_384, 4_096, 1_024, 256, 0];
/// They share an append with the answer. Any others are told at the next step.
const MAX_FILE_NOTICES: usize = 200;

/// A request that is ready to send.
pub struct PreparedRequest {
    /// What must be in the log first.
    pub requested: ModelRequested,
    pub body: Body,
    /// Set if it asks for a summary.
    pub summary: Option<SummaryCoverage>,
    /// Set if the server may cut it in silence.
    pub expectation: Option<Expectation>,
    /// What people are to be told if it is answered, each with the id of its item.
    pub notices: Vec<(String, String)>,
    pub call_ids: CallIds,
    pub retry_count: u32,
    /// An estimate.
    pub prompt_tokens: u64,
    /// What is left of the run's time.
    pub time_left: Duration,
}

pub(super) fn for_step(drafting: &Drafting, time_left: Duration) -> Result<PreparedRequest, Failure> {
    let (edits, room_tokens) = drafting.edits_and_room();

    let mut draft = drafting.draft_step(edits)?;
    if draft.tokens > room_tokens {
        draft = match summary::draft(drafting, summary::entries_to_keep(drafting, room_tokens))? {
            Some(summary) => summary,
            None => drafting.elide(edits, room_tokens)?,
        };
    }
    drafting.question(draft, time_left)
}

/// The request for a summary of all that none covers yet, if there is any such thing.
pub(super) fn for_compaction(
    drafting: &Drafting,
    time_left: Duration,
) -> Result<Option<PreparedRequest>, Failure> {
    summary::draft(drafting, 0)?.map(|draft| drafting.question(draft, time_left)).transpose()
}

impl Drafting<'_> {
    /// Edits are carried over from the last step: undoing one would fail again, and spoil the prompt cache.
    fn edits_and_room(&self) -> (Edits, u64) {
        let (turn, agent) = (self.turn, self.agent);
        let last = turn.context.requests.last_step.as_ref();
        let mut edits = self.edits;

        if last.is_none_or(|last| last.seq < turn.first_seq) {
            let earlier = (turn.context.requests.elision_seq > 0)
                .then_some((turn.context.requests.elision_seq, EARLIER_RESULT_BYTES));
            (edits.results_before_seq, edits.result_bytes) = earlier.unwrap_or_default();
        }
        edits.calls_as_text = match agent.tool_calling {
            ToolCalling::Auto => turn.context.requests.refuses_tools(&agent.model),
            stated => stated == ToolCalling::Text,
        };

        let window = self.window_tokens();
        let mut room_tokens =
            window - agent.options.max_output_tokens.unwrap_or(0).clamp(window / 5, window / 2);
        if let Some(refusal) = self.too_large(false) {
            let refused = &refusal.sent.recipe;
            match self.files.halve(refused.edits).filter(|_| refusal.is(ErrorKind::TooLarge)) {
                Some(Edits { files_before_seq, further_file_count, .. }) => {
                    edits = Edits { files_before_seq, further_file_count, ..edits };
                }
                None => room_tokens = room_tokens.min(self.tokens(refused.rough_tokens) / 2),
            }
        }
        (edits, room_tokens)
    }

    fn draft_step(&self, mut edits: Edits) -> Result<Draft, Failure> {
        let requests = &self.turn.context.requests;
        let preamble = self.preamble(edits);
        let alike = requests.last_step.as_ref().filter(|_| requests.preamble.1 == preamble);

        // Signed reasoning is refused by any other server or model, and once anything before it has changed.
        let is_unchanged = alike.is_some_and(|last| {
            last.recipe.server == self.agent.server
                && last.recipe.edits == edits
                && last.recipe.withheld == self.withheld()
                && last.seq > requests.rewrite_seq
        });
        if !is_unchanged
            || self.attempt.is_some()
            || requests.last_refusal().is_some_and(|refusal| refusal.is(ErrorKind::ReasoningRefused))
        {
            edits.reasoning_before_seq = self.turn.head_seq() + 1;
        }

        let preamble_seq = alike.map(|_| requests.preamble.0);
        let own = preamble_seq.is_none().then(|| preamble.clone());
        self.draft(Recipe { preamble: own, preamble_seq, edits, ..Recipe::default() }, &preamble)
    }

    fn preamble(&self, edits: Edits) -> Preamble {
        let has_notes = self.withheld().iter().all(|withheld| withheld.content != Content::Notes);
        self.agent.preamble(edits.calls_as_text, has_notes, self.turn.step_count == 0)
    }

    /// What the server must report of a step, if it is one that may cut a prompt and say nothing.
    fn expectation(&self, recipe: &Recipe) -> Result<Option<Expectation>, Failure> {
        if !recipe.quirks.has(Quirk::CutsPrompts)
            || self.agent.limits.is_window_stated
            || recipe.summary.is_some()
        {
            return Ok(None);
        }

        let all_seq = self.turn.head_seq() + 1;
        let edits =
            Edits { reasoning_before_seq: all_seq, ..recipe.edits.naming_files_through((all_seq, 0)) };
        let plain = self.draft(Recipe { edits, ..Recipe::default() }, &self.preamble(edits))?;

        let requests = &self.turn.context.requests;
        let only_adds = |last: &Sent| {
            plain.recipe.digest == recipe.digest
                && last.recipe.edits == recipe.edits
                && last.seq > requests.rewrite_seq
        };
        let earlier = requests
            .accepted_step
            .as_ref()
            .is_some_and(only_adds)
            .then(|| requests.calibration(&self.agent.model));
        Ok(Some(Expectation::new(&plain.body.json, earlier)))
    }

    /// The least elision that fits. If none does, the estimate may be wrong, so the shortest is sent for the server to judge.
    fn elide(&self, edits: Edits, room_tokens: u64) -> Result<Draft, Failure> {
        let all_seq = self.turn.head_seq() + 1;
        let shortened =
            RESULT_BYTES.map(|result_bytes| Edits { results_before_seq: all_seq, result_bytes, ..edits });
        let [.., shortest] = shortened;
        let fewer_files = successors(self.files.halve(shortest), |edits| self.files.halve(*edits));

        for edits in shortened.into_iter().chain(fewer_files) {
            let draft = self.draft_step(edits)?;
            if draft.tokens <= room_tokens {
                return Ok(draft);
            }
        }
        self.draft_step(Edits { files_before_seq: all_seq, further_file_count: 0, ..shortest })
    }

    /// A notice for each of the user's files that a step does without, unless there has been one.
    fn unshown_files(&self, recipe: &Recipe) -> Vec<(String, String)> {
        let files =
            if recipe.summary.is_some() { Vec::new() } else { recipe.unshown_files(&self.conversation) };
        let told: BTreeSet<&String> =
            if files.is_empty() { BTreeSet::new() } else { self.turn.item_ids().collect() };

        let notices = files.into_iter().map(|((seq, index), file)| {
            let name = [&file.name, &file.media_type].into_iter().find(|name| !name.is_empty());
            let name = self.agent.redactor.redact(name.map_or("with no name", |name| name));
            (format!("file-not-shown-{seq}-{index}"), format!("The model was not shown the file {name}."))
        });
        notices.filter(|(item_id, _)| !told.contains(item_id)).take(MAX_FILE_NOTICES).collect()
    }

    fn question(
        &self,
        Draft { recipe, body, tokens }: Draft,
        time_left: Duration,
    ) -> Result<PreparedRequest, Failure> {
        let (turn, agent) = (self.turn, self.agent);
        let refused = self.too_large(recipe.summary.is_some());
        if let Some(refusal) = refused.filter(|refusal| refusal.sent.recipe.digest == recipe.digest) {
            return Err(super::failure(refusal, turn, agent));
        }

        // Every request adds to the log, so the place where it is asked names it within its session.
        let request_id = format!("request-{}", turn.head_seq());
        let earlier_ids = self.conversation.entries.iter().flat_map(Entry::calls).map(|call| call.id.clone());

        let withheld = self
            .attempt
            .as_deref()
            .and_then(plainer::notice)
            .map(|text| (format!("{request_id}-notice"), text));
        let notices = withheld.into_iter().chain(self.unshown_files(&recipe)).collect();

        Ok(PreparedRequest {
            call_ids: CallIds::new(&request_id, earlier_ids.chain(turn.calls.ids.iter().cloned())),
            requested: ModelRequested {
                request_id,
                provider: agent.provider.name.to_owned(),
                model: agent.model.clone(),
                history_seq: turn.head_seq(),
                settings: serde_json::to_string(&recipe).map_err(Failure::invalid_agent)?,
            },
            body,
            expectation: self.expectation(&recipe)?,
            notices,
            prompt_tokens: tokens,
            summary: recipe.summary.map(|summary| SummaryCoverage::new(turn, summary.covers_seq)),
            retry_count: turn.context.requests.retry_count(),
            time_left,
        })
    }
}
