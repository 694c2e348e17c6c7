//! Making events, and asking what they hold whatever their body.

use std::slice;

use crate::Timestamp;
use crate::v1::artifact::Location;
use crate::v1::event::Body;
use crate::v1::item_updated::Change;
use crate::v1::part::Content;
use crate::v1::{
    Actor, ActorKind, Artifact, ClientMessage, Event, Feedback, InputQueued, ItemKind, Part, Rewound,
    RunStatus,
};

impl Event {
    /// An event in the root scope of a run, or of the session itself if `run_id` is empty.
    pub fn new(event_id: impl Into<String>, run_id: impl Into<String>, body: Body) -> Event {
        Event { event_id: event_id.into(), run_id: run_id.into(), body: Some(body), ..Event::default() }
    }

    /// When it happened: the producer's time, or else the commit's.
    pub fn happened_at(&self) -> Option<Timestamp> {
        self.time.or(self.commit_time)
    }

    /// Whether it only changes one part of an open item, as nearly all events do.
    pub fn is_delta(&self) -> bool {
        matches!(self.body, Some(Body::ItemUpdated(_)))
    }

    /// Whether it starts its run.
    pub fn starts_run(&self) -> bool {
        matches!(self.body, Some(Body::RunStarted(_)))
    }

    /// Whether it completes, fails or cancels its run.
    pub fn ends_run(&self) -> bool {
        self.body.as_ref().is_some_and(Body::ends_run)
    }

    /// The parts that it carries. Those of a failure are the offending event's.
    pub fn parts(&self) -> &[Part] {
        match &self.body {
            Some(Body::ItemStarted(body)) => &body.parts,
            Some(Body::ItemSnapshotReplaced(body)) => &body.parts,
            Some(Body::InputQueued(body)) => &body.parts,
            Some(Body::LinesKept(body)) => &body.parts,
            Some(Body::ItemCompleted(body)) => body.snapshot.as_ref().map_or(&[], |snapshot| &snapshot.parts),
            Some(Body::RunFailed(body)) => body.offending_event.as_deref().map_or(&[], Event::parts),
            Some(Body::ItemUpdated(body)) => match &body.change {
                Some(Change::Append(part) | Change::Replace(part)) => slice::from_ref(part),
                None => &[],
            },
            _ => &[],
        }
    }

    /// The messages of a chat's page that it brings into the log.
    pub fn client_messages(&self) -> &[ClientMessage] {
        match &self.body {
            Some(Body::InputQueued(input)) => &input.client_messages,
            Some(Body::InteractionResolved(resolved)) => &resolved.client_messages,
            _ => &[],
        }
    }

    /// The blobs that its parts refer to.
    pub fn blob_ids(&self) -> impl Iterator<Item = &str> {
        self.parts().iter().flat_map(|part| {
            let file = match &part.content {
                Some(Content::Artifact(Artifact { location: Some(Location::BlobId(id)), .. })) => Some(id),
                _ => None,
            };
            file.into_iter().chain(part.overflow.as_ref().map(|moved| &moved.blob_id)).map(String::as_str)
        })
    }

    /// The same parts as [`Event::parts`].
    pub fn parts_mut(&mut self) -> &mut [Part] {
        match &mut self.body {
            Some(Body::ItemStarted(body)) => &mut body.parts,
            Some(Body::ItemSnapshotReplaced(body)) => &mut body.parts,
            Some(Body::InputQueued(body)) => &mut body.parts,
            Some(Body::LinesKept(body)) => &mut body.parts,
            Some(Body::ItemCompleted(body)) => {
                body.snapshot.as_mut().map_or(&mut [], |snapshot| &mut snapshot.parts)
            }
            Some(Body::RunFailed(body)) => {
                body.offending_event.as_deref_mut().map_or(&mut [], Event::parts_mut)
            }
            Some(Body::ItemUpdated(body)) => match &mut body.change {
                Some(Change::Append(part) | Change::Replace(part)) => slice::from_mut(part),
                None => &mut [],
            },
            _ => &mut [],
        }
    }
}

impl Body {
    /// The id of the item that this body is about, and the kind that it states.
    pub fn item(&self) -> Option<(&str, ItemKind)> {
        match self {
            Body::ItemStarted(body) => Some((&body.item_id, body.kind())),
            Body::ItemUpdated(body) => Some((&body.item_id, body.kind())),
            Body::ItemSnapshotReplaced(body) => Some((&body.item_id, body.kind())),
            Body::ItemCompleted(body) => Some((&body.item_id, body.kind())),
            Body::ItemFailed(body) => Some((&body.item_id, body.kind())),
            _ => None,
        }
    }

    /// Whether it completes, fails or cancels its run.
    pub fn ends_run(&self) -> bool {
        matches!(self, Body::RunCompleted(_) | Body::RunFailed(_) | Body::RunCanceled(_))
    }

    /// Whether it resumes an interrupted run. Progress always does. If the run was interrupted because its
    /// input ended, so does all that does more than close it, as recovery would.
    pub fn resumes_run(&self, input_ended: bool) -> bool {
        let only_closes = self.ends_run() || matches!(self, Body::ItemFailed(_));
        matches!(self, Body::RunProgress(_)) || (input_ended && !only_closes)
    }

    /// Whether this body belongs to the session itself, and not to one of its runs.
    pub fn is_of_session(&self) -> bool {
        matches!(
            self,
            Body::SessionUpdated(_)
                | Body::ContextCleared(_)
                | Body::Rewound(_)
                | Body::FeedbackGiven(_)
                | Body::LinesKept(_)
                | Body::SessionEnded(_)
                | Body::InputQueued(_)
                | Body::InputWithdrawn(_)
        )
    }
}

impl InputQueued {
    /// The run that this message steers, if it steers one.
    pub fn steered_run_id(&self) -> Option<&str> {
        let run_id = &self.assignment.as_ref()?.steered_run_id;
        (!run_id.is_empty()).then_some(run_id)
    }
}

impl Actor {
    /// Whether it is the tenant or the operator, and so no end user.
    pub fn is_staff(&self) -> bool {
        matches!(self.kind(), ActorKind::Key | ActorKind::Operator | ActorKind::Person)
    }
}

impl Feedback {
    /// Whether it only removes an earlier one.
    pub fn is_removal(&self) -> bool {
        self.value.is_none() && self.comment.is_empty()
    }
}

impl Rewound {
    /// Whether it takes back a run that had started by then, at `run_seq`.
    pub fn takes_run(&self, run_seq: u64) -> bool {
        self.from_seq > 0 && run_seq >= self.from_seq
    }

    /// The seqs of the single items that it takes back.
    pub fn item_seqs(&self) -> impl Iterator<Item = u64> {
        self.items.iter().map(|item| item.seq)
    }

    /// The earliest seq that it takes anything from.
    pub fn first_seq(&self) -> u64 {
        self.item_seqs().chain([self.from_seq]).filter(|seq| *seq > 0).min().unwrap_or(u64::MAX)
    }
}

impl RunStatus {
    /// Whether a run with this status takes no more events.
    pub fn is_terminal(self) -> bool {
        matches!(self, RunStatus::Completed | RunStatus::Failed | RunStatus::Canceled)
    }
}
