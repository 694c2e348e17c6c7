//! A request that may or may not fit the model, and what it is made from.

use turnlog_model::Conversation;
use turnlog_model::context::{Refusal, rough_tokens};
use turnlog_model::request::mask::{self, Masks};
use turnlog_model::request::withhold::Withheld;
use turnlog_model::request::{Body, Edits, Preamble, Recipe};

use super::files::Files;
use super::plainer;
use crate::agent::Agent;
use crate::failure::Failure;
use crate::turn::Turn;

/// A request that may or may not fit.
pub(super) struct Draft {
    pub recipe: Recipe,
    pub body: Body,
    /// The prompt tokens to expect of it.
    pub tokens: u64,
}

/// What each draft is made from.
pub(super) struct Drafting<'a> {
    pub turn: &'a Turn,
    pub agent: &'a Agent,
    pub conversation: Conversation,
    /// The edits to start from.
    pub edits: Edits,
    /// What it does without, if it is a plainer request after a refusal.
    pub attempt: Option<Vec<Withheld>>,
    still_withheld: Vec<Withheld>,
    masks: Vec<Masks>,
    pub files: Files,
}

impl<'a> Drafting<'a> {
    pub fn new(
        turn: &'a Turn,
        agent: &'a Agent,
        mut conversation: Conversation,
        edits: Edits,
    ) -> Drafting<'a> {
        let masks = mask::find(&mut conversation, |text| agent.redactor.occurrences(text));
        let files = Files::of(&mut conversation);
        let still_withheld = plainer::still_withheld(turn, &conversation);
        Drafting { turn, agent, conversation, edits, attempt: None, still_withheld, masks, files }
    }

    pub fn withheld(&self) -> Vec<Withheld> {
        self.still_withheld.iter().chain(self.attempt.iter().flatten()).copied().collect()
    }

    /// The model's window, or the smaller one that its server has shown itself to have.
    pub fn window_tokens(&self) -> u64 {
        let learned = self.turn.context.requests.learned_window_tokens(&self.agent.server);
        let learned = learned.filter(|_| !self.agent.limits.is_window_stated);
        learned.unwrap_or(u64::MAX).min(self.agent.limits.window_tokens)
    }

    pub fn tokens(&self, rough_tokens: u64) -> u64 {
        self.turn.context.requests.calibration(&self.agent.model).tokens(rough_tokens)
    }

    /// The last request of this kind that was refused for its size, since the run last made a step.
    pub fn too_large(&self, is_summary: bool) -> Option<&'a Refusal> {
        let mut refusals = self.turn.context.requests.refusals.iter();
        refusals.rfind(|refusal| refusal.is_for_size() && refusal.sent.recipe.summary.is_some() == is_summary)
    }

    /// Adds the quirks, the masks and the measures to a recipe. `preamble` is the one that it holds or points to.
    pub fn draft(&self, mut recipe: Recipe, preamble: &Preamble) -> Result<Draft, Failure> {
        let learned = self.turn.context.requests.learned_quirks(&self.agent.server);
        recipe.quirks.clone_from(learned.unwrap_or(&self.agent.quirks));
        recipe.server.clone_from(&self.agent.server);
        recipe.withheld = self.withheld();
        recipe.masks.clone_from(&self.masks);
        let body =
            recipe.body(self.agent.provider, &self.agent.model, preamble, self.conversation.clone())?;

        (recipe.rough_tokens, recipe.digest) = (rough_tokens(&body.json), body.digest());
        Ok(Draft { tokens: self.tokens(recipe.rough_tokens), recipe, body })
    }
}
