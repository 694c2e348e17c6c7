//! Takes a tenant's secrets out of what people and programs tell an agent, before any of it is stored.

mod retry;
mod texts;

use std::mem::take;

use turnlog_access::Secrets;
use turnlog_core::keyed::{self, Purpose};
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_host::Host;
use turnlog_proto::internal::SendInput;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    AgentSpec, AnswerRequest, AppendRequest, AppendResponse, Event, InputQueued, InteractionResolved, Role,
    SendMessageResponse,
};
use turnlog_redact::Redactor;

use crate::Ingest;

impl Ingest {
    /// Sends a message to the agent with this spec.
    pub(crate) async fn send_redacted(
        &self,
        key: &SessionKey,
        spec: &AgentSpec,
        input: InputQueued,
        mut terms: SendInput,
    ) -> Result<SendMessageResponse, Fault> {
        let redactor = Secrets(&self.host).redactor(key.tenant(), spec).await?;
        if !terms.given.is_empty() {
            let redact_all: fn(&Redactor, &mut Vec<Event>) =
                |redactor, given| given.iter_mut().for_each(|event| texts::redact(redactor, event));
            apply(redactor.clone(), &mut terms.given, redact_all).await?;
        }
        let event =
            Event::new(keyed::event_id(Purpose::Input, &input.input_id), "", Body::InputQueued(input));

        let terms = &terms;
        self.write_redacted(key, redactor, event, |body| async move {
            let Some(Body::InputQueued(input)) = body else { return Err(redaction_failure()) };
            self.journal.send_input(key, input, terms.clone()).await
        })
        .await
    }

    /// Has `send` send an answer.
    pub(crate) async fn answer_redacted<T, F: Future<Output = Result<T, Fault>>>(
        &self,
        key: &SessionKey,
        mut request: AnswerRequest,
        send: impl Fn(AnswerRequest) -> F,
    ) -> Result<T, Fault> {
        let redactor = redactor_of_session(&self.host, key).await?;
        let (data, client_messages) = (take(&mut request.data), take(&mut request.client_messages));
        let resolved = InteractionResolved { data, client_messages, ..Default::default() };
        let event =
            Event::new(&request.idempotency_key, &request.run_id, Body::InteractionResolved(resolved));

        self.write_redacted(key, redactor, event, |body| {
            let InteractionResolved { data, client_messages, .. } =
                if let Some(Body::InteractionResolved(resolved)) = body {
                    resolved
                } else {
                    Default::default()
                };
            send(AnswerRequest { data, client_messages, ..request.clone() })
        })
        .await
    }

    /// Appends a batch, and redacts the events that say something to a stored agent.
    pub(crate) async fn append_redacted(
        &self,
        key: &SessionKey,
        request: AppendRequest,
    ) -> Result<AppendResponse, Fault> {
        match request.events.iter().any(is_from_outside) {
            // Boxed, so that a call for each token does not hold the memory for this.
            true => Box::pin(self.append_from_outside(key, request)).await,
            false => self.journal.append(key, request, "").await,
        }
    }

    async fn append_from_outside(
        &self,
        key: &SessionKey,
        mut request: AppendRequest,
    ) -> Result<AppendResponse, Fault> {
        let mut retry = request.clone();
        of_append(&self.host, key, &mut request.events).await?;

        let response = self.journal.append(key, request, "").await?;
        let conflicts =
            response.receipts.iter().any(|receipt| receipt.reason == Reason::ConflictingEventId.name());
        if !conflicts || agent_of_session(&self.host, key).await?.is_none() {
            return Ok(response);
        }

        let first_tries = self.first_tries(key, &retry.events).await?;
        if first_tries.is_empty() {
            return Ok(response);
        }
        of_append(&self.host, key, &mut retry.events).await?;
        for (index, event) in first_tries {
            retry.events[index] = event;
        }
        self.journal.append(key, retry, "").await
    }

    /// Has `write` write the event's body, redacted. A retry that conflicts is written again as it was first redacted.
    async fn write_redacted<T, F: Future<Output = Result<T, Fault>>>(
        &self,
        key: &SessionKey,
        redactor: Redactor,
        event: Event,
        write: impl Fn(Option<Body>) -> F,
    ) -> Result<T, Fault> {
        let mut redacted = event.clone();
        apply(redactor, &mut redacted, texts::redact).await?;

        match write(redacted.body).await {
            Err(fault) if fault.reason == Reason::ConflictingEventId => {
                let (_, first_try) = self.first_tries(key, &[event]).await?.pop().ok_or(fault)?;
                write(first_try.body).await
            }
            written => written,
        }
    }
}

/// A cancel's reason is not compared with an earlier one, so its retry cannot conflict.
pub(crate) async fn of_cancel(host: &Host, key: &SessionKey, reason: &mut String) -> Result<(), Fault> {
    let redactor = redactor_of_session(host, key).await?;
    apply(redactor, reason, |redactor, reason| *reason = redactor.redact(reason)).await
}

/// Redacts the events that say something to a stored agent. The record that any other agent keeps of itself stays
/// byte for byte, and a batch of output alone costs no query.
pub(crate) async fn of_append(host: &Host, key: &SessionKey, events: &mut Vec<Event>) -> Result<(), Fault> {
    if !events.iter().any(is_from_outside) {
        return Ok(());
    }
    let Some(spec) = agent_of_session(host, key).await? else { return Ok(()) };

    apply(Secrets(host).redactor(key.tenant(), &spec).await?, events, |redactor, events| {
        let from_outside = events.iter_mut().filter(|event| is_from_outside(event));
        from_outside.for_each(|event| texts::redact(redactor, event));
    })
    .await
}

async fn redactor_of_session(host: &Host, key: &SessionKey) -> Result<Redactor, Fault> {
    Secrets(host).redactor(key.tenant(), &agent_of_session(host, key).await?.unwrap_or_default()).await
}

/// The newest version of the session's agent, if that is a stored one.
async fn agent_of_session(host: &Host, key: &SessionKey) -> Result<Option<AgentSpec>, Fault> {
    let session = host.store.session(key).await?.filter(|session| !session.header.agent.is_empty());
    let Some(session) = session else { return Ok(None) };
    let agent = host.store.agent(key.tenant(), &session.header.agent, 0).await?;
    Ok(agent.map(|agent| agent.spec.unwrap_or_default()))
}

/// A search of a large text can take long, so it is kept off the threads that serve others.
async fn apply<T: Default + Send + 'static>(
    redactor: Redactor,
    value: &mut T,
    redact: fn(&Redactor, &mut T),
) -> Result<(), Fault> {
    if redactor.is_empty() {
        return Ok(());
    }

    let mut taken = take(value);
    let redacting = tokio::task::spawn_blocking(move || {
        redact(&redactor, &mut taken);
        taken
    });
    *value = redacting.await.map_err(|_| redaction_failure())?;
    Ok(())
}

fn redaction_failure() -> Fault {
    Reason::Internal.because("the redaction of secrets failed")
}

fn is_from_outside(event: &Event) -> bool {
    match &event.body {
        Some(Body::ItemStarted(item)) => matches!(item.role(), Role::User | Role::System),
        Some(
            Body::InputQueued(_)
            | Body::InteractionResolved(_)
            | Body::SessionUpdated(_)
            | Body::FeedbackGiven(_),
        ) => true,
        _ => false,
    }
}
