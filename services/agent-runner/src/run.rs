//! One claimed run, from gathering what it needs to giving its lease back.

use futures::FutureExt;
use tracing::{Instrument, Span};
use turnlog_access::Secrets;
use turnlog_core::agent::with_model;
use turnlog_core::{Reason, TenantId};
use turnlog_host::telemetry;
use turnlog_journal::Claim;
use turnlog_proto::v1::{self, AgentSpec, Assignment, Role};
use turnlog_quotas::Work;
use turnlog_redact::Redactor;

use crate::agent::{Agent, ParentAgent, Provisions, provider};
use crate::client::{Endpoint, ModelClient};
use crate::credentials::Credentials;
use crate::drive::{Driver, Stopped};
use crate::failure::Failure;
use crate::identity::Identity;
use crate::limits::Limits;
use crate::log::Log;
use crate::meter::Payer;
use crate::next::ending;
use crate::notes::Notebook;
use crate::quote::presentable;
use crate::sink::{Sink, keep_alive, notice};
use crate::toolbox::{Listed, Toolbox};
use crate::{Runner, gen_ai};

/// Works on a run until it ends, waits for a person, is lost, or the host drains.
pub async fn work_on(runner: &Runner, claim: Claim) {
    let span = gen_ai::invoke_agent(&claim);
    let working = async {
        let outcome = tokio::select! {
            outcome = Box::pin(work(runner, &claim)) => outcome,
            fault = claim.lost() => Err(Failure::Elsewhere(fault)),
        };

        match outcome {
            Ok(()) => {}
            Err(Failure::Elsewhere(fault)) if fault.reason == Reason::RunAlreadyTerminal => return,
            Err(Failure::Elsewhere(fault)) => tracing::info!(reason = fault.reason.name(), "left the run"),
            // The lease is left to expire, so that the next claim counts as a takeover and retries are bounded.
            Err(Failure::Run(error) | Failure::Turn(error)) => {
                return tracing::warn!(error.code, "the run can neither go on nor fail");
            }
        }
        // If this fails, the lease expires by itself.
        claim.release().await.ok();
    };
    working.instrument(span).await;
}

/// What the agent of a claimed run shares with its sub-agents.
pub struct Job<'a> {
    pub runner: &'a Runner,
    pub claim: &'a Claim,
    pub work: Work,
    pub redactor: Redactor,
}

/// Which agent is to work, and for whom.
pub struct Worker {
    pub agent: v1::Agent,
    pub assignment: Assignment,
    pub callers: Vec<ParentAgent>,
}

async fn work(runner: &Runner, claim: &Claim) -> Result<(), Failure> {
    let (tenant, agent) = (claim.key.tenant(), claim.claimed.agent.clone().unwrap_or_default());
    let spec = agent.spec.clone().unwrap_or_default();
    // If the sub-agents cannot be had, that fails the run below, once there is a log to say so in.
    let team = match runner.journal.team(tenant, &agent.name, &spec).await {
        Err(fault) if fault.is_outage() => return Err(fault.into()),
        team => team.unwrap_or_default(),
    };
    let specs: Vec<&AgentSpec> =
        team.values().filter_map(|agent| agent.spec.as_ref()).chain([&spec]).collect();
    let redactor = Secrets(&runner.host).team_redactor(tenant, &specs).await?;
    let idle_timeout = Limits::new(&spec, &Default::default()).idle_timeout;
    drop((team, spec));

    let job = Job { runner, claim, work: runner.memory.work(tenant), redactor };
    let log = tokio::select! {
        log = Box::pin(Log::read(&runner.journal, &job.work, claim)) => log,
        fault = keep_alive(claim, idle_timeout) => Err(fault),
        () = runner.host.draining.cancelled() => return Ok(()),
    };
    if let Err(fault) = &log {
        runner.host.store.set_aside_if_unreadable(&claim.key, fault).await;
    }
    let mut log = log?;
    let sink = Sink::new(claim, log.turn.head_seq());

    let worker = Worker {
        agent,
        assignment: claim.claimed.assignment.clone().unwrap_or_default(),
        callers: Vec::new(),
    };
    let (mut error, takes_back) = match job.drive(worker, &mut log, &sink).boxed().await {
        Err(Failure::Run(error)) => (error, false),
        Err(Failure::Turn(error)) => (error, true),
        outcome => return outcome.map(drop),
    };
    error.message = presentable(&error.message, &job.redactor);
    telemetry::fail(&Span::current(), &error.code);

    log.catch_up(sink.head_seq()).await?;
    let mut bodies = ending::failed(&log.turn, (*error).clone());
    bodies.extend(takes_back.then(|| ending::taken_back(&log.turn, *error)));
    Ok(sink.append(bodies).await?)
}

impl Job<'_> {
    /// Gathers what an agent needs, and has it work in the scope of `log` and `sink`.
    pub async fn drive(&self, worker: Worker, log: &mut Log, sink: &Sink<'_>) -> Result<Stopped, Failure> {
        let (Job { runner, claim, redactor, .. }, tenant) = (self, self.claim.key.tenant());
        let Worker { agent: v1::Agent { name, spec, .. }, assignment, callers } = worker;
        let options = assignment.options.clone().unwrap_or_default();
        let spec = with_model(spec.unwrap_or_default(), &options.model).map_err(Failure::of_setup)?;
        let limits = Limits::new(&spec, &options);

        let api_key = runner.secret(tenant, &spec.api_key_secret).await?;
        let endpoint =
            Endpoint { base_url: &spec.base_url, api_key: &api_key, stall_timeout: limits.stall_timeout };
        let model = ModelClient::new(runner.http.clone(), provider(&spec)?, endpoint)?
            .with_redactor(redactor.clone());
        runner.admit("the model server", model.url().as_str()).await?;
        let team = runner.journal.team(tenant, &name, &spec).await.map_err(Failure::of_setup)?;

        let notebook = Notebook::of(runner, claim, log, &name);
        let notes = notebook.notes().await?;
        let credentials = Credentials { runner, identity: Identity::of(claim, log, &name) };
        let mut toolbox = Toolbox::new(
            credentials,
            claim.key.clone(),
            log.session,
            notebook,
            limits.tools,
            redactor.clone(),
        );

        let servers = if assignment.compact_only { &[][..] } else { &spec.mcp_servers };
        let Some(listed) = runner.host.draining.run_until_cancelled(toolbox.connect(servers).boxed()).await
        else {
            return Ok(Stopped::Left);
        };
        let Listed { tools: mcp_tools, absences } = listed?;
        let told = absences.iter().enumerate().flat_map(|(index, error)| {
            let item_id = format!("absence-{}-{index}", sink.head_seq());
            notice(item_id, Role::System, format!("The run goes on without some tools, as {error}"))
        });
        sink.append(told.collect()).await?;

        let provisions = Provisions {
            redactor: redactor.clone(),
            absent_servers: absences.into_iter().map(|error| error.server).collect(),
            traces_content: runner.traces_content,
            mcp_tools,
            notes,
            team,
            callers,
        };
        let agent = Agent::new(&spec, &assignment, provisions)?;
        let payer = Payer { session: log.session, end_user: log.end_user.clone() };
        Driver { payer, job: self, agent: &agent, model: &model, toolbox: &toolbox, sink }.drive(log).await
    }
}

impl Runner {
    /// Fails the run if `server` is at an address that agents may not reach.
    pub async fn admit(&self, server: &str, url: &str) -> Result<(), Failure> {
        let admitted = self.egress.admit(url).await;
        admitted.map_err(|refused| Failure::new("address_refused", format!("{server} is refused: {refused}")))
    }

    /// The value of a secret that an agent names, or nothing if it names none.
    pub async fn secret(&self, tenant: TenantId, name: &str) -> Result<String, Failure> {
        if name.is_empty() { Ok(String::new()) } else { Ok(Secrets(&self.host).get(tenant, name).await?) }
    }
}
