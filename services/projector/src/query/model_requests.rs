//! What was sent to a model, built again from the request's recipe and the log before it.

use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_journal::Artifacts;
use turnlog_model::providers::Provider;
use turnlog_model::request::Recipe;
use turnlog_model::{Conversation, ModelHistory};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, GetModelRequestRequest, GetModelRequestResponse, ModelRequested};
use turnlog_store::SessionRef;

use crate::Projector;

const STRETCH_BYTES: usize = 2 * 1_024 * 1_024;

impl Projector {
    pub(crate) async fn model_request(
        &self,
        key: &SessionKey,
        asked: &GetModelRequestRequest,
    ) -> Result<GetModelRequestResponse, Fault> {
        let stored = self.journal.session(key).await?;
        let seq = match asked.seq {
            0 => self.newest_request_seq(stored.session, stored.head_seq).await?,
            seq => seq,
        };

        let (request, recipe) = self.request_at(key, seq).await?;
        let preamble = match recipe.preamble_seq {
            Some(seq) => self.request_at(key, seq).await?.1.preamble,
            None => recipe.preamble.clone(),
        };
        let conversation = self.conversation(stored.session, request.history_seq.min(seq)).await?;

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

    async fn request_at(&self, key: &SessionKey, seq: u64) -> Result<(ModelRequested, Recipe), Fault> {
        with_recipe(self.event(key, seq).await?).ok_or_else(|| {
            Reason::NotFound.because(format!("seq {seq} is not a model request that the agent-runner made"))
        })
    }

    async fn newest_request_seq(&self, session: SessionRef, head_seq: u64) -> Result<u64, Fault> {
        let (mut read_seq, mut newest_seq) = (0, None);
        while read_seq < head_seq {
            for event in self.host.store.read_log(session, read_seq, head_seq).await? {
                read_seq = event.seq;
                if with_recipe(event).is_some_and(|(_, recipe)| recipe.summary.is_none()) {
                    newest_seq = Some(read_seq);
                }
            }
        }
        newest_seq
            .ok_or_else(|| Reason::NotFound.because("the agent-runner has asked no model in this session"))
    }

    async fn conversation(&self, session: SessionRef, through_seq: u64) -> Result<Conversation, Fault> {
        let (mut read_seq, mut history) = (0, ModelHistory::default());
        while read_seq < through_seq {
            for mut event in self.host.store.read_log(session, read_seq, through_seq).await? {
                read_seq = event.seq;
                self.journal.resolve(session.tenant, &mut event, Artifacts::Inline).await?;
                history.apply(&event);
            }
        }
        Ok(history.conversation())
    }
}

fn with_recipe(event: Event) -> Option<(ModelRequested, Recipe)> {
    let Some(Body::ModelRequested(request)) = event.body else { return None };
    Recipe::of(&request).map(|recipe| (request, recipe))
}
