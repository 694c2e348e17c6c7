//! What was sent to a model, built again from the request's recipe and the log before it.

use turnlog_access::Reader;
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_model::context::Scope;
use turnlog_model::providers::Provider;
use turnlog_model::request::Recipe;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, GetModelRequestRequest, GetModelRequestResponse, ModelRequested};
use turnlog_quotas::Work;
use turnlog_store::SessionRef;

use crate::Projector;

const STRETCH_BYTES: usize = 2 * 1_024 * 1_024;

impl Projector {
    pub(crate) async fn model_request(
        &self,
        Reader { key, caller }: &Reader,
        asked: &GetModelRequestRequest,
    ) -> Result<GetModelRequestResponse, Fault> {
        let stored = self.journal.session(key).await?;
        let seq = match asked.seq {
            0 => self.newest_request_seq(&caller.work, stored.session, stored.head_seq).await?,
            seq => seq,
        };

        let (request, recipe, scope) = self.request_at(key, seq).await?;
        let preamble = match recipe.preamble_seq {
            Some(seq) => self.request_at(key, seq).await?.1.preamble,
            None => recipe.preamble.clone(),
        };
        let (work, through_seq) = (&caller.work, request.history_seq.min(seq));
        let loaded = match scope.is_root() {
            true => self.journal.context(work, stored.session, through_seq).await?,
            false => self.journal.scope_context(work, stored.session, &scope, through_seq).await?,
        };
        let mut conversation = loaded.context.conversation()?;
        drop(loaded);

        // A request for a summary shows no files.
        let max_file_bytes = if recipe.summary.is_some() { 0 } else { usize::MAX };
        let _memory = self
            .journal
            .prepare_request(&caller.work, &mut conversation, recipe.edits, max_file_bytes)
            .await?;

        let unbuildable =
            |cause: String| Reason::NotFound.because(format!("the request cannot be built again: {cause}"));
        let provider = Provider::named(&request.provider)
            .ok_or_else(|| unbuildable(format!("there is no provider named {:?}", request.provider)))?;
        let body = recipe.body(provider, &request.model, &preamble.unwrap_or_default(), conversation);
        let body = body.map_err(|error| unbuildable(error.to_string()))?;
        let rest = usize::try_from(asked.offset_bytes).ok().and_then(|offset| body.json.get(offset..));
        let rest = rest.ok_or_else(|| {
            Reason::InvalidRequest.because("offset_bytes lies past the body's end, or inside a character")
        })?;

        Ok(GetModelRequestResponse {
            seq,
            provider: request.provider,
            body: rest[..rest.floor_char_boundary(STRETCH_BYTES)].to_owned(),
            size_bytes: body.json.len() as u64,
            exact: body.digest() == recipe.digest,
        })
    }

    async fn request_at(&self, key: &SessionKey, seq: u64) -> Result<(ModelRequested, Recipe, Scope), Fault> {
        with_recipe(self.event(key, seq).await?).ok_or_else(|| {
            Reason::NotFound.because(format!("seq {seq} is not a model request that the agent-runner made"))
        })
    }

    async fn newest_request_seq(
        &self,
        work: &Work,
        session: SessionRef,
        head_seq: u64,
    ) -> Result<u64, Fault> {
        let newest = self.journal.context(work, session, head_seq).await?.context.requests.last_step;
        let none = || Reason::NotFound.because("the agent-runner has asked no model in this session");
        Ok(newest.ok_or_else(none)?.seq)
    }
}

fn with_recipe(event: Event) -> Option<(ModelRequested, Recipe, Scope)> {
    let Some(Body::ModelRequested(request)) = event.body else { return None };
    Recipe::of(&request).map(|recipe| (request, recipe, Scope { run_id: event.run_id, id: event.scope_id }))
}
