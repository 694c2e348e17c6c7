//! Addressing a message: which agent, and which version of it.

use turnlog_core::{Fault, Reason, SessionKey, agent, check_optional_id};
use turnlog_proto::v1::{Assignment, BusyPolicy, InputQueued, SendMessageRequest, SendMessageResponse};

use crate::{Ingest, ensure_key, redaction};

impl Ingest {
    pub(crate) async fn send_to_agent(
        &self,
        key: &SessionKey,
        mut request: SendMessageRequest,
    ) -> Result<SendMessageResponse, Fault> {
        if request.parts.is_empty() {
            return Err(Reason::InvalidRequest.because("the message has no parts"));
        }
        if request.parts.len() > 1 && request.parts.iter().all(|part| part.part_id.is_empty()) {
            request.parts.iter_mut().enumerate().for_each(|(index, part)| part.part_id = index.to_string());
        }
        request.options.as_ref().map_or(Ok(()), agent::check_options)?;
        let policy = BusyPolicy::try_from(request.busy_policy)
            .map_err(|error| Reason::InvalidRequest.because(format!("busy_policy: {error}")))?;
        redaction::of_message(&self.host, key, &mut request).await?;

        let assignment = Assignment { options: request.options, ..Assignment::default() };
        let input = self.address(key, &request.agent, request.idempotency_key, assignment).await?;
        self.journal.send_input(key, InputQueued { parts: request.parts, ..input }, policy).await
    }

    /// An input with no parts, for the newest version of the named agent, or else of the session's.
    pub(crate) async fn address(
        &self,
        key: &SessionKey,
        named_agent: &str,
        mut retry_key: String,
        assignment: Assignment,
    ) -> Result<InputQueued, Fault> {
        check_optional_id("idempotency_key", &retry_key)?;
        ensure_key(&mut retry_key);

        let name = match named_agent {
            "" => self.host.store.session(key).await?.map(|stored| stored.header.agent).unwrap_or_default(),
            name => name.to_owned(),
        };
        if name.is_empty() {
            return Err(Reason::InvalidRequest.because("the session has no agent yet, so name one"));
        }

        let agent = self.find_agent(key.tenant(), &name, 0).await?;
        let spec = agent.spec.unwrap_or_default();
        let limits = spec.limits.unwrap_or_default();
        let assignment = Assignment {
            agent_version: agent.version,
            hosted: !spec.provider.is_empty(),
            worker_timeout_ms: limits.worker_timeout_ms,
            idle_timeout_ms: limits.idle_timeout_ms,
            ..assignment
        };
        Ok(InputQueued {
            input_id: retry_key,
            parts: Vec::new(),
            agent: name,
            assignment: Some(assignment.into()),
        })
    }
}
