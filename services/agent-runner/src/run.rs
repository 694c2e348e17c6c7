//! One claimed run, from gathering what it needs to giving its lease back.

use tracing::{Instrument, Span};
use turnlog_access::Secrets;
use turnlog_core::{Reason, TenantId};
use turnlog_host::telemetry;
use turnlog_journal::Claim;
use turnlog_proto::v1::{AgentSpec, Role};
use turnlog_quotas::Work;
use turnlog_redact::Redactor;

use crate::agent::{Agent, Limits, Provisions, provider};
use crate::client::{Endpoint, ModelClient};
use crate::drive::Driver;
use crate::failure::Failure;
use crate::log::Log;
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
            // It is left to its lease's expiry, so that it counts as a takeover and cannot go round for ever.
            Err(Failure::Run(error) | Failure::Turn(error)) => {
                return tracing::warn!(error.code, "the run can neither go on nor fail");
            }
        }
        // If this fails, the lease expires by itself.
        claim.release().await.ok();
    };
    working.instrument(span).await;
}

async fn work(runner: &Runner, claim: &Claim) -> Result<(), Failure> {
    let spec = claim.claimed.agent.as_ref().and_then(|agent| agent.spec.as_ref());
    let redactor =
        Secrets(&runner.host).redactor(claim.key.tenant(), spec.unwrap_or(&AgentSpec::default())).await?;
    let work = runner.memory.work(claim.key.tenant());
    let idle_timeout = Limits::new(spec.unwrap_or(&AgentSpec::default()), &Default::default()).idle_timeout;

    let log = tokio::select! {
        log = Box::pin(Log::read(&runner.journal, &work, claim)) => log,
        fault = keep_alive(claim, idle_timeout) => Err(fault),
        () = runner.host.draining.cancelled() => return Ok(()),
    };
    if let Err(fault) = &log {
        runner.host.store.set_aside_if_unreadable(&claim.key, fault).await;
    }
    let mut log = log?;
    let sink = Sink::new(claim, log.turn.head_seq());

    let (mut error, takes_back) = match drive(runner, claim, &work, redactor.clone(), &mut log, &sink).await {
        Err(Failure::Run(error)) => (error, false),
        Err(Failure::Turn(error)) => (error, true),
        outcome => return outcome,
    };
    error.message = presentable(&error.message, &redactor);
    telemetry::fail(&Span::current(), &error.code);

    log.catch_up(sink.head_seq()).await?;
    let mut bodies = ending::failed(&log.turn, (*error).clone());
    bodies.extend(takes_back.then(|| ending::taken_back(&log.turn, *error)));
    Ok(sink.append(bodies).await?)
}

async fn drive(
    runner: &Runner,
    claim: &Claim,
    work: &Work,
    redactor: Redactor,
    log: &mut Log,
    sink: &Sink<'_>,
) -> Result<(), Failure> {
    let Runner { host, http, .. } = runner;
    let stored = claim.claimed.agent.clone().unwrap_or_default();
    let spec = stored.spec.unwrap_or_default();
    let assignment = claim.claimed.assignment.clone().unwrap_or_default();
    let options = assignment.options.clone().unwrap_or_default();
    let limits = Limits::new(&spec, &options);

    let provider = provider(&spec)?;
    let api_key = runner.secret(claim.key.tenant(), &spec.api_key_secret).await?;
    let endpoint =
        Endpoint { base_url: &spec.base_url, api_key: &api_key, stall_timeout: limits.stall_timeout };
    let model = ModelClient::new(http.clone(), provider, endpoint)?.with_redactor(redactor.clone());
    runner.admit("the model server", model.url().as_str()).await?;

    let notebook = Notebook::of(runner, claim, log);
    let notes = notebook.notes().await?;
    let mut toolbox =
        Toolbox::new(runner, claim.key.clone(), log.session, notebook, limits.tools, redactor.clone());
    let servers = if assignment.compact_only { &[][..] } else { &spec.mcp_servers };
    let Some(listed) = host.draining.run_until_cancelled(Box::pin(toolbox.connect(servers))).await else {
        return Ok(());
    };
    let Listed { tools: mcp_tools, absences } = listed?;
    let told = absences.iter().enumerate().flat_map(|(index, error)| {
        let item_id = format!("absence-{}-{index}", sink.head_seq());
        notice(item_id, Role::System, format!("The run goes on without some tools, as {error}"))
    });
    sink.append(told.collect()).await?;

    let absent_servers = absences.into_iter().map(|error| error.server).collect();
    let provisions =
        Provisions { redactor, mcp_tools, absent_servers, notes, traces_content: runner.traces_content };

    let agent = Agent::new(&spec, &assignment, provisions)?;
    Driver {
        agent: &agent,
        model: &model,
        toolbox: &toolbox,
        sink,
        work,
        budgets: &runner.budgets,
        draining: &host.draining,
    }
    .drive(log)
    .await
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
