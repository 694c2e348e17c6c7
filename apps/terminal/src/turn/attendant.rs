//! What a run asks of its client: approvals, answers, and the results of tools.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use anyhow::Result;
use serde_json::Value;
use turnlog_client::v1::event::Body;
use turnlog_client::v1::{
    AnswerRequest, ClaimCallRequest, Decision, Event, InteractionKind, InteractionRequested,
};
use turnlog_client::{Client, Error};
use turnlog_command_line::{Permission, Terminal, output};
use turnlog_core::Reason;
use turnlog_redact::Redactor;
use turnlog_tools::{Decision as Ruling, Output};
use uuid::Uuid;

use super::live_output::LiveOutput;
use super::tools::{Tools, change_list};
use super::with_retries;

/// Errors that mean a lost race with another client. The log has the outcome.
const OVERTAKEN: [Reason; 2] = [Reason::InteractionAlreadyResolved, Reason::RunAlreadyTerminal];

/// A pending interaction.
#[derive(Clone)]
pub struct PendingRequest {
    run_id: String,
    scope_id: String,
    asked: InteractionRequested,
}

impl PendingRequest {
    pub fn of(event: Event) -> Option<PendingRequest> {
        let Some(Body::InteractionRequested(asked)) = event.body else { return None };
        Some(PendingRequest { run_id: event.run_id, scope_id: event.scope_id, asked })
    }

    pub fn is_resolved_by(&self, event: &Event) -> bool {
        let Some(Body::InteractionResolved(resolved)) = &event.body else { return false };
        event.scope_id == self.scope_id && resolved.interaction_id == self.asked.interaction_id
    }
}

pub struct Attendant {
    /// The calls that were denied because nobody could be asked.
    pub unasked_count: Cell<u64>,
    /// The tools that the person has allowed for the rest of the session.
    pub always_allowed: RefCell<HashSet<String>>,
    pub tools: Tools,
    client: Client,
    session_id: String,
    redactor: Redactor,
    approves_all: bool,
    terminal: Option<Terminal>,
    /// The approval that was given last, so that the call which follows it is not asked about again.
    approved: RefCell<Option<InteractionRequested>>,
    /// The approval that was asked for last, whoever answered it.
    last_approval: RefCell<Option<InteractionRequested>>,
}

impl Attendant {
    pub fn new(client: Client, session_id: String, tools: Tools, redactor: Redactor, yes: bool) -> Attendant {
        let (terminal, approved) = (Terminal::open(), RefCell::default());
        Attendant {
            client,
            session_id,
            tools,
            redactor,
            approves_all: yes,
            terminal,
            approved,
            last_approval: RefCell::default(),
            unasked_count: Cell::new(0),
            always_allowed: RefCell::default(),
        }
    }

    /// Whether to attend to a request of a run that another client began, and may still be serving. A call is
    /// meant for one folder, and with nobody to ask, it is not for this client to say no.
    pub fn stands_in_for(&self, request: &PendingRequest, may_work_here: bool) -> bool {
        let has_a_say = self.terminal.is_some();
        match request.asked.kind() {
            InteractionKind::ClientTool => {
                may_work_here && self.tools.serves(&request.asked.subject) && (has_a_say || self.approves_all)
            }
            InteractionKind::Approval => has_a_say || self.approves_all,
            InteractionKind::Question | InteractionKind::Unspecified => has_a_say,
        }
    }

    /// Takes in the run's next event.
    pub fn notice(&self, event: &Event) {
        match &event.body {
            Some(Body::RunStarted(_)) => self.tools.folder.note_session(&self.session_id),
            Some(Body::InteractionRequested(asked)) if asked.kind() == InteractionKind::Approval => {
                self.last_approval.replace(Some(asked.clone()));
            }
            _ => {}
        }
    }

    /// Resolves an interaction. Dropping the future kills the command that it runs.
    pub async fn attend(&self, request: PendingRequest) -> Result<()> {
        match self.resolve(&request).await {
            Err(error) if OVERTAKEN.iter().any(|reason| error.reason() == Some(reason.name())) => Ok(()),
            Err(error) if error.reason() == Some(Reason::CallAlreadyClaimed.name()) => {
                output::note("Another client has claimed this call, so it does not run here.");
                Ok(())
            }
            resolved => Ok(resolved?),
        }
    }

    async fn resolve(&self, request: &PendingRequest) -> Result<(), Error> {
        let (decision, text) = match request.asked.kind() {
            InteractionKind::Approval => self.approve(&request.asked).await,
            InteractionKind::Question => self.reply(&request.asked).await,
            InteractionKind::ClientTool => match self.call(request).await? {
                Output { text, is_error: false } => (Decision::Answered, text),
                Output { text, is_error: true } => (Decision::Rejected, text),
            },
            InteractionKind::Unspecified => return Ok(()),
        };

        let answer = AnswerRequest {
            session_id: self.session_id.clone(),
            run_id: request.run_id.clone(),
            scope_id: request.scope_id.clone(),
            interaction_id: request.asked.interaction_id.clone(),
            decision: decision.into(),
            data: Value::from(self.redactor.redact(&text)).to_string(),
            idempotency_key: Uuid::new_v4().to_string(),
            ..Default::default()
        };
        with_retries(|| async { self.client.control().answer(answer.clone()).await }).await.map(drop)
    }

    async fn approve(&self, asked: &InteractionRequested) -> (Decision, String) {
        if !self.may(asked).await {
            return (Decision::Rejected, String::new());
        }
        self.approved.replace(Some(asked.clone()));
        (Decision::Approved, String::new())
    }

    async fn reply(&self, asked: &InteractionRequested) -> (Decision, String) {
        let Some(terminal) = &self.terminal else {
            output::note(format!("There is no terminal, so this goes unanswered: {}", asked.prompt));
            return (Decision::Rejected, "Nobody is there to ask.".to_owned());
        };
        terminal
            .ask(asked)
            .await
            .map_or((Decision::Rejected, String::new()), |text| (Decision::Answered, text))
    }

    async fn call(&self, request: &PendingRequest) -> Result<Output, Error> {
        let InteractionRequested { interaction_id, call_id, subject, detail, .. } = &request.asked;
        let is_for_this_call = |approval: InteractionRequested| {
            (&approval.call_id, &approval.subject, &approval.detail) == (call_id, subject, detail)
        };
        let is_approved_here = self.approved.take().is_some_and(is_for_this_call);
        let is_approved_anywhere = self.last_approval.take().is_some_and(is_for_this_call);

        match self.tools.decide(subject) {
            Ruling::Skip(output) => return Ok(output),
            Ruling::Ask | Ruling::AskStaff if !is_approved_here => {
                if is_approved_anywhere && !self.approves_all && !self.is_always_allowed(&request.asked) {
                    output::note(
                        "The call was approved elsewhere, but it runs on this computer, so it needs a yes here.",
                    );
                }
                if !self.may(&request.asked).await {
                    return Ok(Output::error("Not executed: the user did not allow this call."));
                }
            }
            Ruling::Ask | Ruling::AskStaff | Ruling::Run => {}
        }

        let claim = ClaimCallRequest {
            session_id: self.session_id.clone(),
            run_id: request.run_id.clone(),
            scope_id: request.scope_id.clone(),
            interaction_id: interaction_id.clone(),
            idempotency_key: Uuid::new_v4().to_string(),
            timeout_ms: self.tools.claim_timeout_ms,
        };
        with_retries(|| async { self.client.control().claim_call(claim.clone()).await }).await?;

        let workspace = self.tools.workspace.listing_changes(&change_list(&self.session_id, &request.run_id));
        let mut live = LiveOutput::new(&self.redactor);
        Ok(workspace.run_watched(subject, detail, |bytes| live.push(bytes)).await)
    }

    /// What only staff may approve is always asked about.
    fn is_always_allowed(&self, asked: &InteractionRequested) -> bool {
        !asked.staff_only && self.always_allowed.borrow().contains(&asked.subject)
    }

    async fn ask_permission(&self, terminal: &Terminal, asked: &InteractionRequested) -> bool {
        let change = self.tools.preview(&asked.subject, &asked.detail);
        let texts = change.map(|it| {
            [it.path, self.redactor.redact_lines(&it.before), self.redactor.redact_lines(&it.after)]
        });
        let change = texts.as_ref().map(|texts| texts.each_ref().map(String::as_str));
        if asked.staff_only || asked.subject.is_empty() {
            return terminal.confirm(asked, change).await;
        }

        let permission = terminal.permit(asked, change).await;
        if permission == Permission::Always {
            self.always_allowed.borrow_mut().insert(asked.subject.clone());
        }
        permission != Permission::Denied
    }

    async fn may(&self, asked: &InteractionRequested) -> bool {
        match &self.terminal {
            _ if self.approves_all || self.is_always_allowed(asked) => true,
            Some(terminal) => loop {
                let shown = || self.tools.preview(&asked.subject, &asked.detail).map(|change| change.before);
                let (before, is_allowed) = (shown(), self.ask_permission(terminal, asked).await);
                if !is_allowed || shown() == before {
                    break is_allowed;
                }
                output::note("The file has changed meanwhile, so the change is another.");
            },
            None => {
                output::note(format!(
                    "Denied `{}`: there is no terminal to ask in. --yes allows it.",
                    asked.subject
                ));
                self.unasked_count.update(|count| count + 1);
                false
            }
        }
    }
}
