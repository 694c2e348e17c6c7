//! `POST /v1/responses`.

use std::collections::BTreeSet;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use turnlog_access::Caller;
use turnlog_core::keyed::{self, Purpose};
use turnlog_core::{Fault, Reason, SessionKey, agent};
use turnlog_journal::unexpected_reply;
use turnlog_proto::internal::SendInput;
use turnlog_proto::v1::{
    AgentSpec, AppendRequest, Assignment, BusyPolicy, Event, InputQueued, Labels, Role, RunOptions,
    SessionUpdated, event,
};
use turnlog_responses::input::{self, Foreign};
use turnlog_responses::{Request, ids};

use super::follow::FoundResponse;
use super::items::Order;
use super::placement::{NewSession, Predecessor};
use super::{Attempt, Call, Error, read_body};
use crate::Ingest;
use crate::message::check_schemas;

/// How often a response is placed anew because its session has changed meanwhile.
const MAX_PLACEMENTS: usize = 8;

/// A run that is ready to start.
struct PreparedRun {
    spec: AgentSpec,
    input: InputQueued,
    given: Vec<Event>,
    description: SessionUpdated,
}

pub(super) async fn create(
    State(ingest): State<Ingest>,
    call: Call<()>,
    body: Body,
) -> Result<Response, Error> {
    let Call { caller, attempt, .. } = call;
    let (fields, upload) = read_body(&caller, body).await?;
    let request = Request::read(fields)?;

    let (is_streamed, is_background) = (request.is_streamed, request.record.background);
    let slot = match is_streamed || !is_background {
        true => Some(ingest.journal.quotas().open_stream(caller.tenant()?).await?),
        false => None,
    };
    let mut found = ingest.start_response(&caller, &attempt, request).await?;
    drop(upload);

    let advice = format!("the response {} goes on, and can be retrieved", found.response.id());
    let object = match slot {
        Some(slot) if is_streamed => return Ok(ingest.stream(found, None, slot)),
        Some(_slot) => {
            ingest.wait_for(&mut found).await.map_err(|fault| attempt.after_write(fault, &advice))?;
            found.response.to_json()
        }
        None => {
            let mut object = found.response.to_json();
            object["status"] = "queued".into();
            object
        }
    };
    Ok(Json(object).into_response())
}

impl Ingest {
    async fn start_response(
        &self,
        caller: &Caller,
        attempt: &Attempt,
        mut request: Request,
    ) -> Result<FoundResponse, Error> {
        let own_key = caller.session(&ids::conversation(&attempt.key))?;
        let context = self.context(caller, &mut request).await?;
        let new = NewSession::of(caller, attempt, &request, own_key)?;
        if let Some(found) = self.earlier_attempt(caller, attempt, &request, &context, &new).await? {
            return Ok(found);
        }

        let turn = self.prepare(caller, attempt, request, &context, &new.key).await?;
        let uncertain = |fault| attempt.after_write(fault, "the response may have started");
        let key = self.send_turn(caller, &context, &new, turn).await.map_err(uncertain)?;

        let found = self.response_by_key(caller, &key, &attempt.key).await.map_err(uncertain)?;
        found.ok_or_else(|| uncertain(unexpected_reply()))
    }

    /// Checks all that can be checked before anything is stored.
    async fn prepare(
        &self,
        caller: &Caller,
        attempt: &Attempt,
        request: Request,
        context: &Predecessor,
        own_key: &SessionKey,
    ) -> Result<PreparedRun, Fault> {
        let Request { agent, input, end_user, options, mut record, .. } = request;
        agent::check_options(&options)?;
        check_schemas(&options)?;

        let skipped_count = record.whole_input.as_ref().map_or(0, |(count, _)| count - input.len());
        let mut given = self.given_items(caller, input, skipped_count).await?;
        given.iter_mut().for_each(|event| event.run_id = keyed::run_id(&attempt.key));
        self.check_results(caller, &given, context).await?;

        let is_from_user = |event: &mut Event| matches!(&event.body, Some(event::Body::ItemStarted(item)) if item.role() == Role::User);
        let parts = given.pop_if(is_from_user).map(|message| message.parts().to_vec()).unwrap_or_default();

        let (mut input, spec) =
            self.address(own_key, &agent, attempt.key.clone(), Assignment::default()).await?;
        check_tool_choice(&options, &spec)?;
        record.is_typed = !(options.output_schema.is_empty() && spec.output_schema.is_empty());
        let assignment = input.assignment.get_or_insert_default();
        (assignment.options, assignment.response_record) = (Some(options), json!(record).to_string());
        assignment.given_item_count = given.len() as u32;

        let labels = Some(Labels { values: record.metadata }).filter(|labels| !labels.values.is_empty());
        let description = SessionUpdated { end_user, labels, ..SessionUpdated::default() };
        Ok(PreparedRun { spec, input: InputQueued { parts, ..input }, given, description })
    }

    /// The input as events, with the item that each reference stands for.
    async fn given_items(
        &self,
        caller: &Caller,
        mut items: Vec<Value>,
        first_index: usize,
    ) -> Result<Vec<Event>, Fault> {
        let missing = |id: &str| {
            Reason::NotFound.because(format!("`input` refers to {id:.300?}, and there is no such item"))
        };
        let mut memory = Vec::new();

        let session_of =
            |item: &Value| input::reference(item).and_then(ids::read_item).map(|place| place.session_id);
        let sessions: BTreeSet<String> = items.iter().filter_map(session_of).collect();
        for session_id in sessions {
            let Ok(key) = caller.session(&session_id) else { continue };
            let Some(stored) = self.host.store.session(&key).await? else { continue };
            let mut known = self.items(&caller.work, &key, &stored, Order::Asc).await?;

            for item in items.iter_mut().filter(|item| session_of(item).as_ref() == Some(&session_id)) {
                let found = known.find(input::reference(item).unwrap_or_default()).await?;
                *item = known.write(found).await?;
            }
            memory.push(known.into_memory());
        }

        let event = |(index, item)| match input::reference(&item) {
            Some(id) => Err(missing(id)),
            None => input::event("input", index, item, Foreign::Refused),
        };
        (first_index..).zip(items).map(event).collect()
    }

    /// No model would be sent a result that has no call.
    async fn check_results(
        &self,
        caller: &Caller,
        given: &[Event],
        context: &Predecessor,
    ) -> Result<(), Fault> {
        let mut call_ids = input::answered_calls(given);
        if let Some((key, stored)) = context.session().filter(|_| !call_ids.is_empty()) {
            call_ids =
                self.items(&caller.work, key, stored, Order::Desc).await?.without_calls(call_ids).await?;
        }

        let unmatched = |id| {
            Reason::InvalidRequest
                .because(format!("`input` has an output for {id:?}, and there is no such call"))
        };
        call_ids.first().map_or(Ok(()), |id| Err(unmatched(id)))
    }

    /// Starts the run, and gives its session.
    async fn send_turn(
        &self,
        caller: &Caller,
        context: &Predecessor,
        new: &NewSession,
        turn: PreparedRun,
    ) -> Result<SessionKey, Fault> {
        if let Some((key, stored)) = context.session() {
            self.claim(key, &stored.header.end_user, turn.description.end_user()).await?;
        }

        for _ in 0..MAX_PLACEMENTS {
            let place = self.place(caller, context, new).await?;
            let terms = SendInput {
                busy_policy: if place.interrupts { BusyPolicy::Interrupt } else { BusyPolicy::Reject }.into(),
                description: Some(turn.description.clone())
                    .filter(|known| *known != SessionUpdated::default()),
                given: turn.given.clone(),
                expected_seq: place.expected_seq,
                ..SendInput::default()
            };

            match self.send_redacted(&place.key, &turn.spec, turn.input.clone(), terms).await {
                Err(fault) if fault.reason == Reason::UnexpectedSeq => {}
                sent => return sent.map(|_| place.key),
            }
        }
        Err(Reason::SessionBusy.because("the session keeps changing"))
    }

    /// Gives a session that is nobody's to the end user who speaks in it, so that budgets and erasure cover it.
    async fn claim(&self, key: &SessionKey, owner: &str, end_user: &str) -> Result<(), Fault> {
        if end_user.is_empty() || end_user == owner {
            return Ok(());
        }
        if !owner.is_empty() {
            return Err(Reason::InvalidRequest
                .because("`safety_identifier` or `user` is not the conversation's end user"));
        }

        let update = SessionUpdated { end_user: Some(end_user.to_owned()), ..SessionUpdated::default() };
        let event =
            Event::new(keyed::event_id(Purpose::Describe, end_user), "", event::Body::SessionUpdated(update));
        self.journal
            .append_all(key, AppendRequest { events: vec![event], ..AppendRequest::default() })
            .await
            .map(drop)
    }
}

fn check_tool_choice(options: &RunOptions, spec: &AgentSpec) -> Result<(), Fault> {
    let own_count = spec.tools.len() + spec.http_tools.len() + spec.mcp_servers.len() + spec.agents.len();
    let has_none = !spec.provider.is_empty() && own_count + options.client_tools.len() == 0;
    match &options.tool_choice {
        Some(choice) if choice.required && has_none => {
            Err(Reason::InvalidRequest.because("`tool_choice` is `required`, and there is no tool to call"))
        }
        _ => Ok(()),
    }
}
