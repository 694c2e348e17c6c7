//! The texts of an event that may hold a secret.

use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{ClientMessage, Event, Part, RunOptions};
use turnlog_redact::{Redactor, is_masked_json, is_masked_text};

enum Text<'a> {
    Plain(&'a mut String),
    Json(&'a mut String),
    File(&'a mut Option<Location>),
}

pub(super) fn redact(redactor: &Redactor, event: &mut Event) {
    for text in of_event(event) {
        match text {
            Text::Plain(text) | Text::File(Some(Location::Uri(text))) => *text = redactor.redact(text),
            Text::Json(json) => *json = redactor.redact_json(json),
            Text::File(Some(Location::Content(bytes))) => {
                // A mask would break a file that is not text.
                if let Ok(text) = str::from_utf8(bytes) {
                    *bytes = redactor.redact(text).into();
                }
            }
            Text::File(Some(Location::BlobId(_)) | None) => {}
        }
    }
}

/// The event with the masks of `stored`, if its texts differ from those in nothing else.
pub(super) fn masked_like(mut event: Event, mut stored: Event) -> Option<Event> {
    let (texts, stored_texts) = (of_event(&mut event), of_event(&mut stored));
    let is_alike = texts.len() == stored_texts.len() && texts.into_iter().zip(stored_texts).all(take_masks);
    is_alike.then_some(event)
}

fn take_masks(texts: (Text, Text)) -> bool {
    match texts {
        (Text::Plain(text), Text::Plain(stored))
        | (Text::File(Some(Location::Uri(text))), Text::File(Some(Location::Uri(stored)))) => {
            std::mem::swap(text, stored);
            is_masked_text(text, stored)
        }
        (Text::Json(json), Text::Json(stored)) => {
            std::mem::swap(json, stored);
            is_masked_json(json, stored)
        }
        (Text::File(Some(Location::Content(bytes))), Text::File(Some(Location::Content(stored)))) => {
            std::mem::swap(bytes, stored);
            match (str::from_utf8(bytes), str::from_utf8(stored)) {
                (Ok(masked), Ok(original)) => is_masked_text(masked, original),
                _ => bytes == stored,
            }
        }
        // No mask is put in these, so the reducer can compare them.
        (Text::File(Some(Location::BlobId(_)) | None), Text::File(_)) => true,
        _ => false,
    }
}

fn of_event(event: &mut Event) -> Vec<Text<'_>> {
    match &mut event.body {
        Some(Body::InteractionResolved(resolved)) => [Text::Json(&mut resolved.data)]
            .into_iter()
            .chain(of_clients(&mut resolved.client_messages))
            .collect(),
        Some(Body::FeedbackGiven(feedback)) => vec![Text::Plain(&mut feedback.comment)],
        Some(Body::SessionUpdated(update)) => update.title.iter_mut().map(Text::Plain).collect(),
        Some(Body::ItemStarted(item)) => item.parts.iter_mut().flat_map(of_part).collect(),
        Some(Body::InputQueued(input)) => {
            let options = input.assignment.iter_mut().flat_map(|assignment| &mut assignment.options);
            input
                .parts
                .iter_mut()
                .flat_map(of_part)
                .chain(options.flat_map(of_options))
                .chain(of_clients(&mut input.client_messages))
                .collect()
        }
        _ => Vec::new(),
    }
}

fn of_clients(messages: &mut [ClientMessage]) -> impl Iterator<Item = Text<'_>> {
    messages.iter_mut().map(|message| &mut message.metadata).filter(|json| !json.is_empty()).map(Text::Json)
}

fn of_options(options: &mut RunOptions) -> impl Iterator<Item = Text<'_>> {
    let tools = options.client_tools.iter_mut();
    let tools = tools.flat_map(|tool| [Text::Plain(&mut tool.description), Text::Json(&mut tool.parameters)]);
    let texts = options
        .system_prompt
        .iter_mut()
        .chain([&mut options.instructions])
        .chain(options.context.values_mut());
    texts.map(Text::Plain).chain(tools)
}

fn of_part(part: &mut Part) -> Vec<Text<'_>> {
    let is_json = part.payload_is_json();
    let payload = move |text| if is_json { Text::Json(text) } else { Text::Plain(text) };

    match part.content {
        Some(Content::Artifact(ref mut file)) => {
            vec![payload(&mut file.data), Text::Plain(&mut file.name), Text::File(&mut file.location)]
        }
        _ => part.payload_mut().map(payload).into_iter().collect(),
    }
}
