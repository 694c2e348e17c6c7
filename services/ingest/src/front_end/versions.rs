//! Telling a new message from a retry, an edit and a request to regenerate.

use turnlog_core::chat::{self, Said};
use turnlog_core::keyed::{self, Purpose};
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_journal::Artifacts;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, ItemKind, Role, Run};
use turnlog_store::{SeqPage, StoredSession};

use super::response::Start;
use super::turn::{Intent, KEY_PREFIX, NewMessage, key_of};
use crate::Ingest;

/// How many messages, and how many runs, are looked at beside the one in question.
const LOOK_AROUND: usize = 16;

pub(super) enum Plan {
    Nothing,
    Repeat(Start),
    Send(NewMessage),
}

/// The newest stored version of a page's message.
struct Version {
    event: Event,
    run_id: String,
    /// Its run, unless that waits or was withdrawn.
    run: Option<Run>,
    is_queued: bool,
}

impl Ingest {
    /// What the user's messages at the end of a request call for. A client drops all that follows a message which it
    /// edits, so only the last can be such.
    pub(super) async fn plan(
        &self,
        key: &SessionKey,
        mut said: Vec<Said>,
        intent: &Intent,
    ) -> Result<Plan, Fault> {
        let Some(last) = said.pop() else { return Ok(Plan::Nothing) };
        let mut message = NewMessage { key: key_of(&last), said, replace_run_id: String::new() };

        if let Some(stored) = self.host.store.session(key).await? {
            match self.version(&stored, &last.client.id, Some(&message.key)).await? {
                Some(version) if self.is_retry(&stored, &version, &last, intent).await? => {
                    return Ok(Plan::Repeat(version.start()));
                }
                Some(version) => {
                    self.check_replaceable(&stored, &version).await?;
                    message.key += &format!("-{}", version.event.seq);
                    message.replace_run_id = self.first_replaced(&stored, &version).await?;
                    message.said = self.said_before(&stored, version, &last.client.id).await?;
                }
                None => self.drop_known(&stored, &mut message, intent).await?,
            }
        }
        message.said.push(last);
        Ok(Plan::Send(message))
    }

    /// `first_key` finds a message that was stored with no id of its page's.
    async fn version(
        &self,
        stored: &StoredSession,
        id: &str,
        first_key: Option<&str>,
    ) -> Result<Option<Version>, Fault> {
        let store = &self.host.store;
        let mut seq =
            if id.is_empty() { None } else { store.find_client_message(stored.session, id).await? };
        if let Some(key) = first_key.filter(|_| seq.is_none()) {
            seq = store
                .find_session_events(stored.session, &[&keyed::event_id(Purpose::Input, key)])
                .await?
                .pop();
        }
        let derived_seq = chat::derived_seq(id).filter(|seq| (1..=stored.head_seq).contains(seq));
        let Some(seq) = seq.or(derived_seq) else { return Ok(None) };

        let event = store.read_event(stored.session, seq).await?;
        let run_id = match &event.body {
            Some(Body::InputQueued(input)) => keyed::run_id(&input.input_id),
            _ if is_prompt(&event) || !event.client_messages().is_empty() => event.run_id.clone(),
            _ => return Ok(None),
        };
        let is_queued = stored.header.queue.iter().any(|queued| queued.run_id == run_id);
        let run = store.find_runs(stored.session, &[&run_id]).await?.pop().and_then(|record| record.run);
        Ok(Some(Version { event, run_id, run, is_queued }))
    }

    async fn is_retry(
        &self,
        stored: &StoredSession,
        version: &Version,
        said: &Said,
        intent: &Intent,
    ) -> Result<bool, Fault> {
        let is_withdrawn = version.run.is_none() && !version.is_queued;
        if is_withdrawn || !version.key().starts_with(&key_of(said)) {
            return Ok(false);
        }

        let is_newest = async || {
            let has_later = !self.runs_after(stored, version.start_seq()).await?.is_empty();
            Ok::<_, Fault>(!has_later && stored.header.rewind_seq < version.event.seq)
        };
        let request_id = version.event.client_messages().last().map_or("", |first| &first.request_id);
        let has_ended = version.run.as_ref().is_some_and(|run| run.status().is_terminal());

        Ok(match intent {
            Intent::Send => true,
            Intent::Edit => !has_ended && is_newest().await?,
            Intent::Regenerate => false,
            // Each of its requests has an id, so a new one for a turn that is over asks for that turn again.
            Intent::Mirror { .. } => {
                request_id.is_empty() || request_id == said.client.request_id || !has_ended
            }
        })
    }

    /// Refuses to replace an answer given in mid-turn, or a turn that has been rewound since the page loaded.
    async fn check_replaceable(&self, stored: &StoredSession, version: &Version) -> Result<(), Fault> {
        if matches!(version.event.body, Some(Body::InteractionResolved(_))) {
            return Err(Reason::InvalidRequest.because(
                "this message answered a question in the midst of a turn; edit or regenerate the one that began the turn",
            ));
        }

        let Some(run) = version.run.clone().filter(|run| run.first_seq < stored.header.rewind_seq) else {
            return Ok(());
        };
        let (store, mut runs) = (&self.host.store, [run]);
        store.mark_rewound_runs(stored.session, &mut runs).await?;

        // The read model may lack the newest rewind. One with an error is the runner's, and its turn can be asked again.
        let seq = Some(runs[0].rewind_seq).filter(|seq| *seq > 0).unwrap_or(stored.header.rewind_seq);
        match store.read_event(stored.session, seq).await?.body {
            Some(Body::Rewound(rewound))
                if rewound.takes_run(runs[0].first_seq) && rewound.error.is_none() =>
            {
                Err(Reason::UnexpectedSeq
                    .because("this turn has been taken back since the page loaded it; reload the chat"))
            }
            _ => Ok(()),
        }
    }

    /// The id of the first run that goes with a version, or nothing.
    async fn first_replaced(&self, stored: &StoredSession, version: &Version) -> Result<String, Fault> {
        if version.run.is_some() || version.is_queued {
            return Ok(version.run_id.clone());
        }
        let later = self.runs_after(stored, version.event.seq).await?;
        let queued = stored.header.queue.iter().find(|queued| queued.seq > version.event.seq);
        let run_ids =
            later.into_iter().map(|run| run.run_id).chain(queued.map(|queued| queued.run_id.clone()));
        Ok(run_ids.into_iter().next().unwrap_or_default())
    }

    /// What the user had said to a version's run before it. The whole run is taken back, so that is sent again.
    async fn said_before(
        &self,
        stored: &StoredSession,
        version: Version,
        id: &str,
    ) -> Result<Vec<Said>, Fault> {
        let mut event = match version.run.filter(|_| !version.event.run_id.is_empty()) {
            Some(run) if run.first_seq + 1 < version.event.seq => {
                self.host.store.read_event(stored.session, run.first_seq + 1).await?
            }
            _ => version.event,
        };
        // The request holds its memory already, and may hold its tenant's whole share.
        let _payloads = self
            .journal
            .resolve(&self.retries.work(stored.session.tenant), &mut event, Artifacts::Referenced)
            .await?;

        let (is_prompt, seq) = (is_prompt(&event), event.seq);
        let mut said = match event.body {
            Some(Body::InputQueued(input)) if !input.client_messages.is_empty() => {
                chat::split(seq, &input.client_messages, input.parts)
            }
            Some(Body::ItemStarted(item)) if is_prompt => chat::split(seq, &item.client_messages, item.parts),
            _ => Vec::new(),
        };
        said.truncate(said.iter().position(|said| said.client.id == id).unwrap_or(said.len()));
        said.iter_mut().flat_map(|said| &mut said.parts).for_each(|part| part.part_id.clear());
        Ok(said)
    }

    /// Leaves out the messages up to the last that is stored, and finds the turns that the client has dropped since that.
    async fn drop_known(
        &self,
        stored: &StoredSession,
        message: &mut NewMessage,
        intent: &Intent,
    ) -> Result<(), Fault> {
        let mut known = None;
        for (index, said) in message.said.iter().enumerate().rev().take(LOOK_AROUND) {
            known = self.version(stored, &said.client.id, Some(&key_of(said))).await?;
            if known.is_some() {
                message.said.drain(..=index);
                break;
            }
        }

        let Intent::Mirror { previous_id } = intent else { return Ok(()) };
        if let Some(id) = previous_id.as_ref().filter(|_| known.is_none()) {
            known = self.version(stored, id, None).await?;
        }
        let Some(known) = known.and_then(|known| known.run) else { return Ok(()) };

        // A page that lacks a running turn is more likely stale than to have deleted it.
        let later = self.runs_after(stored, known.first_seq).await?;
        if later.iter().any(|run| !run.status().is_terminal()) {
            return Ok(());
        }

        // Only turns that a page sent are replaced, since it may never have seen the others.
        for run in later {
            let start = self.host.store.read_event(stored.session, run.first_seq).await?;
            if matches!(start.body, Some(Body::RunStarted(started)) if started.input_id.starts_with(KEY_PREFIX))
            {
                message.replace_run_id = run.run_id;
                break;
            }
        }
        Ok(())
    }

    /// The next few runs that started after `seq`.
    pub(super) async fn runs_after(&self, stored: &StoredSession, seq: u64) -> Result<Vec<Run>, Fault> {
        let page = SeqPage { beyond_seq: Some(seq), descending: false, max_rows: LOOK_AROUND };
        let records = self.host.store.list_runs(stored.session, page).await?.rows;
        Ok(records.into_iter().filter_map(|record| record.run).collect())
    }
}

impl Version {
    fn key(&self) -> &str {
        match &self.event.body {
            Some(Body::InputQueued(input)) => &input.input_id,
            _ => &self.event.event_id,
        }
    }

    fn start_seq(&self) -> u64 {
        self.run.as_ref().map_or(u64::MAX, |run| run.first_seq)
    }

    /// Where the response to it began.
    fn start(&self) -> Start {
        match self.run.as_ref().filter(|_| !self.event.run_id.is_empty()) {
            Some(run) => Start { known_seq: self.event.seq - 1, ..Start::of(run) },
            None => {
                Start { is_queued: self.is_queued, ..Start::of_input(self.key().to_owned(), self.event.seq) }
            }
        }
    }
}

fn is_prompt(event: &Event) -> bool {
    let Some(Body::ItemStarted(item)) = &event.body else { return false };
    (item.role(), item.kind()) == (Role::User, ItemKind::Message) && event.scope_id.is_empty()
}
