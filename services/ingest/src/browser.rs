//! What a browser token may send: a person's words and files, to the agents that it names, as they are set up.

use turnlog_access::Caller;
use turnlog_core::keyed::{self, Purpose};
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{AppendRequest, Artifact, Event, Part, RunOptions, SessionUpdated, TokenGrant};

use crate::Ingest;

/// A message, by whichever route it came.
pub(crate) struct Sending<'a> {
    pub session_id: &'a str,
    /// Empty means the session's.
    pub agent: &'a str,
    pub parts: Vec<&'a Part>,
    pub options: Option<&'a RunOptions>,
}

impl Ingest {
    /// The session that the caller may send this message to. A token's new session is created first, so that
    /// its message cannot land in one that somebody else creates meanwhile.
    pub(crate) async fn admit_message(
        &self,
        caller: &Caller,
        sending: Sending<'_>,
    ) -> Result<SessionKey, Fault> {
        let Some(grant) = caller.grant() else { return caller.session(sending.session_id) };
        sending.parts.iter().copied().try_for_each(check_part)?;
        sending.options.map_or(Ok(()), |options| check_options(grant, options))?;

        let key = SessionKey::new(caller.tenant()?, sending.session_id)?;
        let mut stored = self.host.store.session(&key).await?;

        let may_name = grant.session_id.is_empty() || grant.session_id == key.id();
        if stored.is_none() && may_name && !sending.parts.is_empty() {
            check_agent(grant, sending.agent, "")?;
            if sending.agent.is_empty() {
                return Err(Reason::InvalidRequest.because("the session has no agent yet, so name one"));
            }
            self.find_agent(key.tenant(), sending.agent, 0).await?;
            self.create_with(&key, first_event(grant, sending.agent)).await?;
            stored = self.host.store.session(&key).await?;
        }

        caller.reach_stored(&self.host.store, &key, stored.as_ref()).await?;
        let stored = stored.ok_or_else(|| key.not_found())?;
        check_agent(grant, sending.agent, &stored.header.agent)?;
        Ok(key)
    }

    /// If somebody else has just taken the name, the session is left as theirs.
    async fn create_with(&self, key: &SessionKey, event: Event) -> Result<(), Fault> {
        let request =
            AppendRequest { events: vec![event], expected_seq: Some(0), ..AppendRequest::default() };

        match self.journal.append_all(key, request).await {
            Err(fault) if fault.reason != Reason::UnexpectedSeq => Err(fault),
            _ => Ok(()),
        }
    }
}

/// Gives a new session to the token's end user, or else only to its agent.
fn first_event(grant: &TokenGrant, agent: &str) -> Event {
    let mut update = SessionUpdated::default();
    let event_id = if grant.end_user.is_empty() {
        update.agent = Some(agent.to_owned());
        keyed::event_id(Purpose::Create, agent)
    } else {
        update.end_user = Some(grant.end_user.clone());
        keyed::event_id(Purpose::EndUser, &grant.end_user)
    };
    Event::new(event_id, "", Body::SessionUpdated(update))
}

/// The tenant's own code trusts a session's end user and its labels.
pub(crate) fn check_description(caller: &Caller, end_user: &str, changes_labels: bool) -> Result<(), Fault> {
    let Some(grant) = caller.grant() else { return Ok(()) };
    allow_if(end_user.is_empty() || end_user == grant.end_user, || "name another end user".to_owned())?;
    allow_if(!changes_labels, || "change labels".to_owned())
}

/// Another agent has another prompt and other tools, so choosing one is the tenant's business.
fn check_agent(grant: &TokenGrant, named: &str, of_session: &str) -> Result<(), Fault> {
    let agent = if named.is_empty() { of_session } else { named };
    let is_allowed = match grant.agents.as_slice() {
        [] => agent == of_session,
        agents => agent.is_empty() || agents.iter().any(|allowed| allowed == agent),
    };
    allow_if(is_allowed, || format!("send to the agent {agent:?}, which is not among its agents"))
}

fn check_options(grant: &TokenGrant, options: &RunOptions) -> Result<(), Fault> {
    for tool in &options.client_tools {
        let act = || format!("declare the tool {:?}, which is not among its client_tools", tool.name);
        allow_if(grant.client_tools.contains(&tool.name), act)?;
    }

    let rest = RunOptions { client_tools: Vec::new(), ..options.clone() };
    allow_if(rest == RunOptions::default(), || "change the agent through options".to_owned())
}

fn check_part(part: &Part) -> Result<(), Fault> {
    match &part.content {
        // Blobs belong to the whole tenant, so this would bring somebody else's into the session.
        Some(Content::Artifact(Artifact { location: Some(Location::BlobId(_)), .. })) => {
            allow_if(false, || "send a file by its blob_id; send its content".to_owned())
        }
        content => {
            let is_of_tool = matches!(content, Some(Content::ToolCall(_) | Content::ToolResult(_)));
            let act = || "send a tool's call or result, or provider data, in a message".to_owned();
            allow_if(!is_of_tool && part.provider_data.is_none(), act)
        }
    }
}

fn allow_if(is_allowed: bool, act: impl FnOnce() -> String) -> Result<(), Fault> {
    if is_allowed {
        Ok(())
    } else {
        Err(Reason::InsufficientRights.because(format!("the token may not {}", act())))
    }
}
