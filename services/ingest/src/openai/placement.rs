//! Where a new response goes: in a new session, at the end of one, or in a fork of one.

use serde_json::Value;
use turnlog_access::Caller;
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{ForkRequest, InteractionKind, RewindRequest, Run};
use turnlog_responses::{Request, ids, input};
use turnlog_store::StoredSession;

use super::Attempt;
use super::follow::FoundResponse;
use crate::Ingest;

/// This many forks by equal requests with no key can be found again.
const FINDABLE_FORKS: usize = 16;

/// What a response is to follow.
pub(super) enum Predecessor {
    Nothing,
    Conversation(SessionKey, Box<StoredSession>),
    /// A response that has been read to its end.
    Response(Box<FoundResponse>),
}

/// Where its run starts.
pub(super) struct Placement {
    pub key: SessionKey,
    /// What the session's head must still be.
    pub expected_seq: Option<u64>,
    /// The run that is running only waits for its client's tools, and is to give way.
    pub interrupts: bool,
}

/// The session that a request makes, if it needs one.
pub(super) struct NewSession {
    pub key: SessionKey,
    /// A fork takes the first of these that is free instead, where a retry that has no idempotency key can find it.
    fork_keys: Vec<SessionKey>,
}

impl NewSession {
    pub fn of(
        caller: &Caller,
        attempt: &Attempt,
        request: &Request,
        key: SessionKey,
    ) -> Result<NewSession, Fault> {
        let name = |number| ids::conversation(&format!("{} {number}", request.record.digest));
        let count = if attempt.has_own_key { 0 } else { FINDABLE_FORKS };
        let fork_keys = (0..count).map(|number| SessionKey::new(caller.tenant()?, &name(number)));
        Ok(NewSession { key, fork_keys: fork_keys.collect::<Result<_, _>>()? })
    }
}

impl Predecessor {
    pub fn session(&self) -> Option<(&SessionKey, &StoredSession)> {
        match self {
            Predecessor::Nothing => None,
            Predecessor::Conversation(key, stored) => Some((key, stored)),
            Predecessor::Response(found) => Some((&found.key, &found.stored)),
        }
    }
}

impl Ingest {
    /// Takes off the request's input whatever its context already has.
    pub(super) async fn context(&self, caller: &Caller, request: &mut Request) -> Result<Predecessor, Fault> {
        if let Some(id) = &request.record.conversation {
            let key = caller.session(id)?;
            return Ok(Predecessor::Conversation(key.clone(), self.journal.session(&key).await?.into()));
        }
        let Some(id) = &request.previous_response_id else {
            let Some((found, known_count)) = self.continued(caller, request).await? else {
                return Ok(Predecessor::Nothing);
            };
            request.input.drain(..known_count);
            return Ok(Predecessor::Response(found.into()));
        };

        let mut found = self.find_response(caller, id).await?;
        self.catch_up(&mut found).await?;
        if !found.response.is_over() {
            return Err(Reason::SessionBusy
                .because("`previous_response_id` names a response that is still in progress"));
        }
        Ok(Predecessor::Response(found.into()))
    }

    /// The response whose input and output are the beginning of this input, and how many items that is.
    ///
    /// Most clients send their whole conversation each time. It is then one session, and is stored once.
    async fn continued(
        &self,
        caller: &Caller,
        request: &Request,
    ) -> Result<Option<(FoundResponse, usize)>, Fault> {
        let own_id = |item: &Value| ids::read_item(item["id"].as_str()?);
        let Some(position) = request.input.iter().rev().find_map(own_id) else { return Ok(None) };
        let Ok(key) = caller.session(&position.session_id) else { return Ok(None) };

        let is_untouched = |stored: &StoredSession| {
            position.seq <= stored.head_seq
                && stored.header.rewind_seq == 0
                && stored.header.end_user == request.end_user.as_deref().unwrap_or_default()
        };
        let Some(stored) = self.host.store.session(&key).await?.filter(is_untouched) else { return Ok(None) };
        let run_id = self.host.store.read_event(stored.session, position.seq).await?.run_id;
        let Some(run) = self.find_run(&stored, &run_id).await? else { return Ok(None) };
        let Some(mut found) = self.response_at(caller, &key, stored, run.first_seq).await? else {
            return Ok(None);
        };

        let Some((count, digest)) = found.response.record.whole_input.clone() else { return Ok(None) };
        if request.input.get(..count).is_none_or(|beginning| input::digest(beginning) != digest) {
            return Ok(None);
        }
        self.catch_up(&mut found).await?;

        let repeated = input::repeated_count(&request.input[count..], &found.response.output());
        Ok(repeated.filter(|_| found.response.is_over()).map(|repeated| (found, count + repeated)))
    }

    /// The fork that an equal request made last, if that is known.
    pub(super) async fn last_fork<'a>(&self, new: &'a NewSession) -> Result<Option<&'a SessionKey>, Fault> {
        let mut last = None;
        for key in &new.fork_keys {
            match self.host.store.session(key).await? {
                Some(_) => last = Some(key),
                None => return Ok(last),
            }
        }
        Ok(None)
    }

    pub(super) async fn place(
        &self,
        caller: &Caller,
        context: &Predecessor,
        new: &NewSession,
    ) -> Result<Placement, Fault> {
        let in_own = Placement { key: new.key.clone(), expected_seq: None, interrupts: false };
        let Some((key, _)) = context.session() else { return Ok(in_own) };
        let stored = self.journal.session(key).await?;

        if let Predecessor::Response(previous) = context
            && let Some(at_seq) = self.branch_seq(caller, previous, &stored).await?
        {
            return Ok(Placement { key: self.branch(key, &stored, at_seq, new).await?, ..in_own });
        }

        let running = self.running_runs(key).await?;
        let waits_for_client = |run: &Run| {
            run.pending_interactions
                .iter()
                .any(|pending| pending.kind() == InteractionKind::ClientTool && pending.scope_id.is_empty())
        };
        let interrupts = !running.is_empty() && running.iter().all(waits_for_client);
        let is_exact = interrupts || matches!(context, Predecessor::Response(_));
        Ok(Placement { key: key.clone(), expected_seq: is_exact.then_some(stored.head_seq), interrupts })
    }

    /// Where to fork, if the session has gone on since a response. Following a conversation's response by its id always forks.
    async fn branch_seq(
        &self,
        caller: &Caller,
        previous: &FoundResponse,
        stored: &StoredSession,
    ) -> Result<Option<u64>, Fault> {
        let mut replay =
            self.journal.replay(&caller.work, stored.session, previous.read_seq, stored.head_seq);

        while let Some(event) = replay.next().await? {
            match &event.body {
                // Deleted items stay so, as does a turn that the runner took back because its provider refuses it.
                Some(Body::Rewound(rewound)) if rewound.error.is_some() || rewound.run_id.is_empty() => {}
                Some(
                    Body::InputQueued(_)
                    | Body::RunStarted(_)
                    | Body::Rewound(_)
                    | Body::ContextCleared(_)
                    | Body::SessionEnded(_),
                ) => return Ok(Some(event.seq - 1)),
                _ => {}
            }
        }
        Ok(previous.response.record.conversation.as_ref().map(|_| stored.head_seq))
    }

    /// Forks a session. Items that have been deleted since `at_seq` stay deleted in the fork.
    async fn branch(
        &self,
        key: &SessionKey,
        stored: &StoredSession,
        at_seq: u64,
        new: &NewSession,
    ) -> Result<SessionKey, Fault> {
        let mut others = new.fork_keys.iter();
        let fork = loop {
            let fork = others.next().unwrap_or(&new.key);
            let [session_id, new_session_id, idempotency_key] =
                [key, fork, &new.key].map(|key| key.id().to_owned());
            match self
                .fork_session(key, ForkRequest { session_id, at_seq, new_session_id, idempotency_key })
                .await
            {
                Err(fault) if fault.reason == Reason::AlreadyExists && *fork != new.key => {}
                forked => break forked.map(|_| fork)?,
            }
        };

        for seq in self.rewind_seqs(stored).await?.into_iter().filter(|seq| *seq > at_seq) {
            let mut event = self.host.store.read_event(stored.session, seq).await?;
            let Some(Body::Rewound(rewound)) = &mut event.body else { continue };
            let items: Vec<_> = rewound.items.drain(..).filter(|item| item.seq <= at_seq).collect();

            if !items.is_empty() {
                let idempotency_key = format!("inherited-{seq}");
                self.journal
                    .send(fork, RewindRequest { items, idempotency_key, ..RewindRequest::default() })
                    .await?;
            }
        }
        Ok(fork.clone())
    }
}
