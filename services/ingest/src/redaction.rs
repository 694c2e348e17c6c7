//! Takes a tenant's secrets out of what people and programs tell an agent, before any of it is stored.

use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_host::Host;
use turnlog_prompt::Redactor;
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{Event, Part, Role, RunOptions, SendMessageRequest};

pub(crate) async fn of_message(
    host: &Host,
    key: &SessionKey,
    request: &mut SendMessageRequest,
) -> Result<(), Fault> {
    apply(redactor(host, key).await?, request, |redactor, request| {
        request.parts.iter_mut().for_each(|part| redact_part(redactor, part));
        request.options.iter_mut().for_each(|options| redact_options(redactor, options));
    })
    .await
}

pub(crate) async fn of_answer(host: &Host, key: &SessionKey, data: &mut String) -> Result<(), Fault> {
    apply(redactor(host, key).await?, data, |redactor, data| *data = redactor.redact_json(data)).await
}

pub(crate) async fn of_cancel(host: &Host, key: &SessionKey, reason: &mut String) -> Result<(), Fault> {
    apply(redactor(host, key).await?, reason, |redactor, reason| *reason = redactor.redact(reason)).await
}

/// Redacts the events that say something to a stored agent. The record that any other agent keeps of itself stays
/// byte for byte, and a batch of output alone costs no query.
pub(crate) async fn of_append(host: &Host, key: &SessionKey, events: &mut Vec<Event>) -> Result<(), Fault> {
    if !events.iter().any(is_from_outside) {
        return Ok(());
    }
    let redactor = redactor(host, key).await?;
    if redactor.is_empty() || !has_stored_agent(host, key).await? {
        return Ok(());
    }

    apply(redactor, events, |redactor, events| {
        let from_outside = events.iter_mut().filter(|event| is_from_outside(event));
        from_outside.for_each(|event| redact_event(redactor, event));
    })
    .await
}

/// It is made anew each time, so that a secret counts from the moment at which it is set.
async fn redactor(host: &Host, key: &SessionKey) -> Result<Redactor, Fault> {
    Ok(Redactor::new(host.secret_values(key.tenant()).await?))
}

/// The text is searched once for each secret. That can take long, so it is kept off the threads that serve others.
async fn apply<T: Default + Send + 'static>(
    redactor: Redactor,
    value: &mut T,
    redact: fn(&Redactor, &mut T),
) -> Result<(), Fault> {
    if redactor.is_empty() {
        return Ok(());
    }

    let mut taken = std::mem::take(value);
    let redacting = tokio::task::spawn_blocking(move || {
        redact(&redactor, &mut taken);
        taken
    });
    *value = redacting.await.map_err(|_| Reason::Internal.because("the redaction of secrets failed"))?;
    Ok(())
}

async fn has_stored_agent(host: &Host, key: &SessionKey) -> Result<bool, Fault> {
    let Some(session) = host.store.session(key).await? else { return Ok(false) };
    Ok(host.store.agent(key.tenant(), &session.header.agent, 0).await?.is_some())
}

fn is_from_outside(event: &Event) -> bool {
    match &event.body {
        Some(Body::ItemStarted(item)) => matches!(item.role(), Role::User | Role::System),
        Some(Body::InputQueued(_) | Body::InteractionResolved(_) | Body::SessionUpdated(_)) => true,
        _ => false,
    }
}

fn redact_event(redactor: &Redactor, event: &mut Event) {
    match &mut event.body {
        Some(Body::InteractionResolved(resolved)) => resolved.data = redactor.redact_json(&resolved.data),
        Some(Body::SessionUpdated(update)) => {
            update.title = update.title.as_ref().map(|title| redactor.redact(title))
        }
        _ => event.parts_mut().iter_mut().for_each(|part| redact_part(redactor, part)),
    }
}

fn redact_options(redactor: &Redactor, options: &mut RunOptions) {
    options.system_prompt.iter_mut().for_each(|prompt| *prompt = redactor.redact(prompt));

    for tool in &mut options.client_tools {
        tool.description = redactor.redact(&tool.description);
        tool.parameters = redactor.redact_json(&tool.parameters);
    }
}

fn redact_part(redactor: &Redactor, part: &mut Part) {
    let is_json = part.payload_is_json();
    if let Some(payload) = part.payload_mut() {
        *payload = if is_json { redactor.redact_json(payload) } else { redactor.redact(payload) };
    }

    let Some(Content::Artifact(file)) = &mut part.content else { return };
    file.name = redactor.redact(&file.name);
    match &mut file.location {
        Some(Location::Uri(uri)) => *uri = redactor.redact(uri),
        Some(Location::Content(bytes)) => {
            // A mask would break a file that is not text.
            if let Ok(text) = str::from_utf8(bytes) {
                *bytes = redactor.redact(text).into();
            }
        }
        Some(Location::BlobId(_)) | None => {}
    }
}
