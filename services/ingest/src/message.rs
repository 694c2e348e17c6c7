//! Addressing a message: which agent, and which version of it.

use turnlog_access::Caller;
use turnlog_core::{Fault, Reason, SessionKey, agent, check_optional_id};
use turnlog_proto::internal::SendInput;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{
    AgentMode, AgentSpec, Assignment, BusyPolicy, ClientMessage, InputQueued, Labels, RunOptions,
    SendMessageRequest, SendMessageResponse, SessionUpdated, ToolPolicy,
};

use crate::agents::check_schema;
use crate::{Ingest, ensure_key};

impl Ingest {
    pub(crate) async fn send_to_agent(
        &self,
        caller: &Caller,
        key: &SessionKey,
        mut request: SendMessageRequest,
        client_messages: Vec<ClientMessage>,
    ) -> Result<SendMessageResponse, Fault> {
        if request.parts.is_empty() {
            return Err(Reason::InvalidRequest.because("the message has no parts"));
        }
        if request.parts.len() > 1 && request.parts.iter().all(|part| part.part_id.is_empty()) {
            request.parts.iter_mut().enumerate().for_each(|(index, part)| part.part_id = index.to_string());
        }
        check_optional_id("replace_run_id", &request.replace_run_id)?;
        if !request.replace_run_id.is_empty() {
            self.inherit_options(caller, key, &mut request).await?;
        }
        if let Some(grant) = caller.grant().filter(|grant| !grant.context.is_empty()) {
            request.options.get_or_insert_default().context.clone_from(&grant.context);
        }
        request.options.as_ref().map_or(Ok(()), agent::check_options)?;
        let policy = BusyPolicy::try_from(request.busy_policy)
            .map_err(|error| Reason::InvalidRequest.because(format!("busy_policy: {error}")))?;
        let options = request.options.clone().unwrap_or_default();
        // A message that steers leaves its options behind, so one that needs them gets a run of its own.
        let policy =
            if policy == BusyPolicy::Steer && needs_own_run(&options) { BusyPolicy::Queue } else { policy };

        let assignment = Assignment { options: request.options, ..Assignment::default() };
        let (input, spec) = self.address(key, &request.agent, request.idempotency_key, assignment).await?;
        agent::check_rules(&spec, &options.policy, &options.client_tools)?;
        check_schemas(&options)?;
        let spec = agent::with_model(spec, &options.model)?;

        let description = SessionUpdated {
            end_user: Some(request.end_user).filter(|end_user| !end_user.is_empty()),
            labels: Some(Labels { values: request.labels }).filter(|labels| !labels.values.is_empty()),
            ..SessionUpdated::default()
        };
        let terms = SendInput {
            busy_policy: policy.into(),
            description: Some(description).filter(|description| *description != SessionUpdated::default()),
            replace_run_id: request.replace_run_id,
            ..SendInput::default()
        };
        self.send_redacted(key, &spec, InputQueued { parts: request.parts, client_messages, ..input }, terms)
            .await
    }

    /// A turn that was only to read must not act when it is asked again. A browser token gains no right that way.
    async fn inherit_options(
        &self,
        caller: &Caller,
        key: &SessionKey,
        request: &mut SendMessageRequest,
    ) -> Result<(), Fault> {
        let Some(stored) = self.host.store.session(key).await? else { return Ok(()) };
        let run = self.host.store.find_runs(stored.session, &[&request.replace_run_id]).await?.pop();
        let Some(seq) = run.and_then(|record| record.run).map(|run| run.first_seq) else { return Ok(()) };

        let start = self.journal.replay(&caller.work, stored.session, seq - 1, seq).next().await?;
        let Some(Body::RunStarted(start)) = start.and_then(|event| event.body) else { return Ok(()) };
        let Some(mut earlier) = start.assignment.and_then(|assignment| assignment.options) else {
            return Ok(());
        };

        if caller.grant().is_none() {
            request.options.get_or_insert(earlier);
            return Ok(());
        }
        let options = request.options.get_or_insert_default();
        if matches!(earlier.mode(), AgentMode::ReadOnly | AgentMode::DryRun) {
            options.mode = earlier.mode;
        }
        earlier.policy.retain(|_, rule| *rule == i32::from(ToolPolicy::Deny));
        options.policy.append(&mut earlier.policy);
        Ok(())
    }

    /// An input with no parts, for the newest version of the named agent, or else of the session's, and that
    /// version's spec.
    pub(crate) async fn address(
        &self,
        key: &SessionKey,
        named_agent: &str,
        mut retry_key: String,
        assignment: Assignment,
    ) -> Result<(InputQueued, AgentSpec), Fault> {
        check_optional_id("idempotency_key", &retry_key)?;
        ensure_key(&mut retry_key);

        let name = match named_agent {
            "" => self.host.store.session(key).await?.map(|stored| stored.header.agent).unwrap_or_default(),
            name => name.to_owned(),
        };
        if name.is_empty() {
            return Err(Reason::InvalidRequest.because("the session has no agent yet, so name one"));
        }

        let agent = self.find_agent(key.tenant(), &name, 0).await?;
        let spec = agent.spec.unwrap_or_default();
        let limits = spec.limits.unwrap_or_default();
        let assignment = Assignment {
            agent_version: agent.version,
            hosted: !spec.provider.is_empty(),
            worker_timeout_ms: limits.worker_timeout_ms,
            idle_timeout_ms: limits.idle_timeout_ms,
            ..assignment
        };
        let input = InputQueued {
            input_id: retry_key,
            agent: name,
            assignment: Some(assignment.into()),
            ..InputQueued::default()
        };
        Ok((input, spec))
    }
}

pub(crate) fn check_schemas(options: &RunOptions) -> Result<(), Fault> {
    let mut strict = options.client_tools.iter().filter(|tool| tool.strict);
    strict
        .try_for_each(|tool| check_schema(&format!("the parameters of {:?}", tool.name), &tool.parameters))?;
    check_schema("output_schema", &options.output_schema)
}

fn needs_own_run(options: &RunOptions) -> bool {
    !(options.output_schema.is_empty() && options.model.is_empty())
        || options.hands_over_calls
        || options.tool_choice.is_some()
        || matches!(options.mode(), AgentMode::ReadOnly | AgentMode::DryRun)
        || options.policy.values().any(|rule| *rule != i32::from(ToolPolicy::Allow))
}
