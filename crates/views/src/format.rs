//! A format, and what it promises.

use turnlog_history::RewindFilter;
use turnlog_model::providers::Provider;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, Role};

use crate::view::View;

pub(crate) const JSON: &str = "application/json";
pub(crate) const JSON_LINES: &str = "application/x-ndjson";

/// A shape in which a session can be read.
#[derive(Debug)]
pub struct Format {
    /// The name that callers ask for.
    pub name: &'static str,
    /// Grows when a promised field changes its meaning or goes away.
    pub version: u32,
    /// What it is, in a line.
    pub summary: &'static str,
    /// The media type of an export.
    pub media_type: &'static str,
    /// Each frame is one line, and comes as soon as its event does, so it can be served as SSE.
    pub live: bool,
    /// It may start at any cursor, with no replay of the events before.
    pub stateless: bool,
    /// It wants the bytes of artifacts, so the caller sets `Artifact.content` in place of each `blob_id`.
    pub inline_artifacts: bool,
    /// The JSON fields that readers can rely on, as dotted paths that pass through lists.
    pub promises: &'static [&'static str],
    pub(crate) writer: Writer,
}

/// What makes a format's frames.
#[derive(Debug)]
pub(crate) enum Writer {
    View(fn(session_id: &str) -> Box<dyn View>),
    /// A view of what a chat's page holds.
    Chat(fn(session_id: &str) -> Box<dyn View>),
    Model(&'static Provider),
}

impl Format {
    /// A view of a session, to be given its events in order.
    pub fn start(&self, session_id: &str) -> Box<dyn View> {
        match self.writer {
            Writer::View(new_view) | Writer::Chat(new_view) => new_view(session_id),
            Writer::Model(provider) => crate::model::view(provider),
        }
    }

    /// The provider whose history this is, if any. A server writes that from the model's context, with no view.
    pub fn provider(&self) -> Option<&'static Provider> {
        if let Writer::Model(provider) = self.writer { Some(provider) } else { None }
    }

    /// Whether it is a chat's history, which may be read in pages of whole runs.
    pub fn is_paged(&self) -> bool {
        matches!(self.writer, Writer::Chat(_))
    }

    /// Whether it wants the bytes of this event's artifacts. A page holds its user's own files whole.
    pub fn inlines(&self, event: &Event) -> bool {
        let is_from_user = match &event.body {
            Some(Body::ItemStarted(item)) => item.role() == Role::User && event.scope_id.is_empty(),
            body => matches!(body, Some(Body::InputQueued(_))),
        };
        self.inline_artifacts || (self.is_paged() && is_from_user)
    }

    /// Whether an export is to be given only the events that a [`RewindFilter`] leaves. The log itself keeps them all,
    /// and model history is written only at the end.
    pub fn needs_rewind_filter(&self) -> bool {
        ![crate::events::FORMAT.name, crate::training::FORMAT.name].contains(&self.name)
            && self.provider().is_none()
    }

    /// The export of a log that is already in memory.
    pub fn export<'a>(&self, session_id: &str, events: impl IntoIterator<Item = &'a Event>) -> String {
        let mut view = self.start(session_id);
        let (mut frames, mut rewinds) = (Vec::new(), RewindFilter::default());
        let mut events: Vec<Event> = events.into_iter().cloned().collect();
        events.iter().filter(|_| self.needs_rewind_filter()).for_each(|event| rewinds.foresee(event));

        for event in &mut events {
            rewinds.apply(event);
            view.push(event, &mut frames);
        }
        view.finish(&mut frames);

        frames.iter().flat_map(|frame| [frame, "\n"]).collect()
    }
}
