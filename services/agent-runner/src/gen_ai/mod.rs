//! A run's spans and metrics, by version 1.41 of OpenTelemetry's conventions for generative AI.

mod content;

use std::sync::LazyLock;
use std::time::Duration;

use tracing::Span;
use turnlog_host::telemetry::instruments::{Histogram, KeyValue, meter};
use turnlog_host::telemetry::{self, SpanExt};
use turnlog_journal::Claim;
use turnlog_model::providers::Provider;
use turnlog_model::response::{self, Answer, Finish, Kind};
use turnlog_proto::v1::{self, Usage};
use turnlog_tools::Output;

use crate::agent::Agent;
use crate::client::ModelClient;
use crate::next::{Execution, PreparedRequest, Step};
use crate::offer::Means;
use crate::turn::Turn;

static DURATION: LazyLock<Histogram<f64>> =
    LazyLock::new(|| seconds("gen_ai.client.operation.duration", "How long a model took over a request."));

static TOKENS: LazyLock<Histogram<u64>> = LazyLock::new(|| {
    meter()
        .u64_histogram("gen_ai.client.token.usage")
        .with_unit("{token}")
        .with_description("The tokens of a request to a model.")
        .with_boundaries((0..14).map(|power| 4_f64.powi(power)).collect())
        .build()
});

static FIRST_CHUNK: LazyLock<Histogram<f64>> = LazyLock::new(|| {
    seconds("gen_ai.client.operation.time_to_first_chunk", "How long a model took to begin its response.")
});

static TOOL_DURATION: LazyLock<Histogram<f64>> =
    LazyLock::new(|| seconds("turnlog_tool_duration", "How long a tool that the agent-runner called took."));

fn seconds(name: &'static str, what: &'static str) -> Histogram<f64> {
    let boundaries = (0..14).map(|power| 0.01 * 2_f64.powi(power)).collect();
    meter().f64_histogram(name).with_unit("s").with_description(what).with_boundaries(boundaries).build()
}

/// A span of a claimed run, named for its operation and what that acts on.
macro_rules! operation {
    ($operation:literal, $subject:expr, $claim:expr, $($fields:tt)+) => {
        tracing::info_span!(
            $operation,
            otel.name = format!("{} {}", $operation, $subject),
            tenant = %$claim.key.tenant(),
            session = $claim.key.id(),
            run = $claim.run_id(),
            gen_ai.operation.name = $operation,
            gen_ai.conversation.id = $claim.key.id(),
            $($fields)+
        )
    };
}

/// The span of one holder's work on a run, in the trace that the run started in.
pub fn invoke_agent(claim: &Claim) -> Span {
    let span = agent_span(claim, claim.claimed.agent.as_ref());
    telemetry::set_parent(&span, &claim.claimed.trace_parent);
    span
}

/// The span of an agent's work, within the current one.
pub fn agent_span(claim: &Claim, agent: Option<&v1::Agent>) -> Span {
    let (name, spec) = (agent.map_or("", |agent| &agent.name), agent.and_then(|agent| agent.spec.as_ref()));

    operation!(
        "invoke_agent",
        name,
        claim,
        gen_ai.agent.name = name,
        gen_ai.agent.version = agent.map(|agent| agent.version.to_string()),
        gen_ai.provider.name = spec.and_then(|spec| Some(Provider::named(&spec.provider)?.telemetry_name)),
        gen_ai.request.model = spec.map(|spec| &spec.model),
    )
}

/// The span of a step, if it is a request to the model.
pub fn step(step: &Step, turn: &Turn, claim: &Claim, agent: &Agent, model: &ModelClient) -> Span {
    match step {
        Step::Ask(question) => chat(question, turn, claim, agent, model),
        _ => Span::none(),
    }
}

fn chat(question: &PreparedRequest, turn: &Turn, claim: &Claim, agent: &Agent, model: &ModelClient) -> Span {
    let span = operation!(
        "chat",
        agent.model,
        claim,
        otel.kind = "client",
        gen_ai.provider.name = agent.provider.telemetry_name,
        gen_ai.request.model = agent.model,
        gen_ai.request.max_tokens = question.body.max_output_tokens.map(signed),
        server.address = model.url().host_str(),
        server.port = model.url().port_or_known_default().map(i64::from),
    );

    if agent.traces_content {
        let conversation = turn.context.history.conversation();
        span.set_attribute("gen_ai.system_instructions", content::instructions(agent, &conversation));
        span.set_attribute("gen_ai.input.messages", content::input(&agent.redactor, &conversation));
    }
    span
}

/// The span of a call to a tool or a sub-agent.
pub fn execute_tool(Execution { call, means, .. }: &Execution, claim: &Claim, agent: &Agent) -> Span {
    let span = operation!(
        "execute_tool",
        call.name,
        claim,
        gen_ai.tool.name = call.name,
        gen_ai.tool.call.id = call.id,
        "gen_ai.tool.type" =
            if matches!(means, Means::Mcp { .. } | Means::Http(_)) { "extension" } else { "function" },
    );

    if agent.traces_content {
        span.set_attribute("gen_ai.tool.call.arguments", content::text(&agent.redactor, &call.arguments));
    }
    span
}

/// Ends the current `chat`. It has no outcome if the run's time ran out.
pub fn answered(agent: &Agent, outcome: Option<&Result<Answer, response::Error>>, duration: Duration) {
    let span = Span::current();
    let mut labels = chat_labels(agent);

    match outcome.map_or(Err("timeout"), |outcome| outcome.as_ref().map_err(|error| error.kind.code())) {
        Ok(answer) => {
            let reason = finish_reason(answer);
            span.set_attribute("gen_ai.response.finish_reasons", telemetry::list([reason]));
            if let Some(usage) = answer.usage {
                spend(&span, usage, &labels);
            }
            if agent.traces_content {
                span.set_attribute(
                    "gen_ai.output.messages",
                    content::output(&agent.redactor, answer, reason),
                );
            }
        }
        Err(code) => {
            telemetry::fail(&span, code);
            labels.push(KeyValue::new("error.type", code));
        }
    }
    DURATION.record(duration.as_secs_f64(), &labels);
}

/// Notes that a model's response has begun.
pub fn began(agent: &Agent, delay: Duration) {
    Span::current().set_attribute("gen_ai.response.time_to_first_chunk", delay.as_secs_f64());
    FIRST_CHUNK.record(delay.as_secs_f64(), &chat_labels(agent));
}

fn chat_labels(agent: &Agent) -> Vec<KeyValue> {
    vec![
        KeyValue::new("gen_ai.operation.name", "chat"),
        KeyValue::new("gen_ai.provider.name", agent.provider.telemetry_name),
    ]
}

/// Measures a call by where it ran. A tool's name is a tenant's choice, so it is no label.
pub fn ran(means: &Means, output: &Output, duration: Duration) {
    let place = match means {
        Means::Sandbox => "sandbox",
        Means::Mcp { .. } => "mcp",
        Means::Http(_) => "http",
        Means::Notes | Means::SubAgent { .. } => "runner",
    };
    let outcome = if output.is_error { "error" } else { "ok" };
    TOOL_DURATION
        .record(duration.as_secs_f64(), &[KeyValue::new("place", place), KeyValue::new("outcome", outcome)]);
}

/// Ends the current `execute_tool`.
pub fn executed(agent: &Agent, output: &Output) {
    let span = Span::current();
    if output.is_error {
        telemetry::fail(&span, "tool_error");
    }
    if agent.traces_content {
        span.set_attribute("gen_ai.tool.call.result", content::text(&agent.redactor, &output.text));
    }
}

/// The log's buckets are disjoint, while here the input includes the cache, and the output the reasoning.
fn spend(span: &Span, usage: Usage, labels: &[KeyValue]) {
    let (input_tokens, output_tokens) = (usage.prompt_tokens(), usage.generated_tokens());

    for (name, tokens) in [
        ("gen_ai.usage.input_tokens", input_tokens),
        ("gen_ai.usage.cache_read.input_tokens", usage.cache_read_tokens),
        ("gen_ai.usage.cache_creation.input_tokens", usage.cache_write_tokens),
        ("gen_ai.usage.output_tokens", output_tokens),
        ("gen_ai.usage.reasoning.output_tokens", usage.reasoning_tokens),
    ] {
        span.set_attribute(name, signed(tokens));
    }

    for (kind, tokens) in [("input", input_tokens), ("output", output_tokens)] {
        // A tenant's server may report any number, and must not overflow a sum that all tenants share.
        let labels = [labels, &[KeyValue::new("gen_ai.token.type", kind)]].concat();
        TOKENS.record(tokens.min(u32::MAX.into()), &labels);
    }
}

fn finish_reason(answer: &Answer) -> &'static str {
    let has_calls = answer.blocks.iter().any(|block| matches!(block.kind, Kind::Call { .. }));
    match answer.finish {
        Finish::Stop if has_calls => "tool_call",
        Finish::Stop => "stop",
        Finish::Length => "length",
        Finish::Refused | Finish::Barred(_) => "content_filter",
        Finish::Other(_) => "error",
    }
}

/// OpenTelemetry has no unsigned numbers, and would get one as text.
fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}
