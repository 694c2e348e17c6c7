//! An agent as one run sees it: its spec, with the message's options and the defaults filled in.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::Url;
use serde_json::Value;
use turnlog_core::agent::Declaration;
use turnlog_core::catalog;
use turnlog_model::providers::Provider;
use turnlog_model::quirks::{Quirks, default_output_tokens};
use turnlog_model::request::{Options, Preamble, plain_schema};
use turnlog_model::text_calls;
use turnlog_proto::v1::{AgentLimits, AgentSpec, Assignment, Prices, RunOptions, ToolCalling, Usage};
use turnlog_redact::Redactor;
use turnlog_tools::{Policy, Rule};
use xxhash_rust::xxh3::xxh3_64;

use crate::failure::Failure;
use crate::mcp::McpTool;
use crate::offer::{self, Offer};

const TOKENS_PER_PRICE: f64 = 1e6;

/// All that decides a run's steps, besides its log.
pub struct Agent {
    pub provider: &'static Provider,
    pub model: String,
    /// A hash of who is asked, which tells whether reasoning and lessons still hold.
    pub server: String,
    /// Those that the server is known to have.
    pub quirks: Quirks,
    pub tool_calling: ToolCalling,
    pub offers: Vec<Offer>,
    pub policy: Policy,
    pub limits: Limits,
    pub options: Options,
    pub redactor: Redactor,
    /// The run is to compact the history, and do nothing else.
    pub compacts_only: bool,
    /// It asks its model for the session's title.
    pub writes_title: bool,
    /// Its spans show what was said.
    pub traces_content: bool,
    system: String,
    /// The paragraph of the system prompt that has the notes, or nothing.
    notes: String,
    base_url: String,
    prices: Option<Prices>,
}

/// What a run is given from outside its spec.
#[derive(Default)]
pub struct Provisions {
    pub redactor: Redactor,
    pub notes: Vec<String>,
    /// The tools of each of the spec's MCP servers.
    pub mcp_tools: Vec<Vec<McpTool>>,
    /// The names of those that are down.
    pub absent_servers: Vec<String>,
    pub traces_content: bool,
}

impl Agent {
    pub fn new(spec: &AgentSpec, assignment: &Assignment, given: Provisions) -> Result<Agent, Failure> {
        let run = assignment.options.clone().unwrap_or_default();
        let offers = offer::all(spec, &run, given.mcp_tools)?;
        // A compaction lists no MCP server, and runs no tool.
        if !assignment.compact_only {
            offer::check_rules(spec, &run, &offers, &given.absent_servers)?;
        }
        let stated = [run.tool_calling(), spec.tool_calling()];

        let provider = provider(spec)?;
        let base_url = if spec.base_url.is_empty() { provider.default_base_url } else { &spec.base_url };
        let url = Url::parse(base_url).ok();
        let server = [provider.name, base_url, &spec.model, &spec.api_key_secret].join("\n");

        let (catalog_id, window_tokens) = catalog::describe(&spec.model, Some(base_url)).unwrap_or_default();
        let mut limits = Limits::new(spec, &run);
        limits.window_tokens =
            window_tokens.filter(|_| !limits.is_window_stated).unwrap_or(limits.window_tokens);

        let mut options = options(spec, &given.redactor)?;
        let of_model = default_output_tokens(provider.name, &catalog_id, &options);
        options.max_output_tokens = options.max_output_tokens.or(of_model);

        Ok(Agent {
            provider,
            server: format!("{:08x}", xxh3_64(server.as_bytes()) as u32),
            quirks: Quirks::known(
                provider.name,
                url.as_ref().and_then(Url::host_str).unwrap_or_default(),
                &spec.model,
            ),
            model: spec.model.clone(),
            tool_calling: stated
                .into_iter()
                .find(|way| *way != ToolCalling::Unspecified)
                .unwrap_or(ToolCalling::Auto),
            policy: offer::policy(spec, &run, &offers),
            offers,
            limits,
            options,
            system: given.redactor.redact(&system(spec, &run, &given.absent_servers)),
            notes: given.redactor.redact(&notes(&given.notes)),
            base_url: base_url.to_owned(),
            redactor: given.redactor,
            compacts_only: assignment.compact_only,
            writes_title: spec.writes_title,
            traces_content: given.traces_content,
            prices: spec.prices,
        })
    }

    pub fn offer(&self, name: &str) -> Option<&Offer> {
        self.offers.iter().find(|offer| offer.declaration.name == name)
    }

    pub fn has_notes(&self) -> bool {
        !self.notes.is_empty()
    }

    /// What goes before the history in a request for the next step.
    pub fn preamble(&self, calls_as_text: bool, has_notes: bool) -> Preamble {
        let mut system =
            paragraphs([self.system.clone(), if has_notes { self.notes.clone() } else { String::new() }]);
        let declared = self.offers.iter().map(|offer| &offer.declaration);
        let allowed = declared.filter(|tool| self.policy.tools.get(&tool.name) != Some(&Rule::Deny));
        let mut tools: Vec<_> = allowed.map(|tool| declare(tool, &self.redactor)).collect();

        if calls_as_text && !tools.is_empty() {
            system = paragraphs([system, text_calls::prompt(&tools)]);
            tools.clear();
        }
        Preamble { system, tools, options: self.options.clone() }
    }

    /// Its model, if neither its own prices nor public ones give that a cost.
    pub fn unpriced_model(&self) -> Option<&str> {
        self.priced(Usage::default()).cost_usd.is_none().then_some(&self.model)
    }

    /// The usage with its cost by the agent's prices. With no prices, the server's word stands, or else an estimate.
    pub fn priced(&self, usage: Usage) -> Usage {
        let Some(Prices { input, cache_read, cache_write, output }) = self.prices else {
            return catalog::priced(
                &self.model,
                Some(&self.base_url),
                usage,
                Timestamp::now().as_microsecond(),
            );
        };
        let buckets = [
            (usage.input_tokens, input),
            (usage.cache_read_tokens, cache_read.unwrap_or(input)),
            (usage.cache_write_tokens, cache_write.unwrap_or(input)),
            (usage.output_tokens, output),
            (usage.reasoning_tokens, output),
        ];

        let cost: f64 = buckets.into_iter().map(|(tokens, price)| tokens as f64 * price).sum();
        Usage { cost_usd: Some((cost / TOKENS_PER_PRICE).min(f64::MAX)), ..usage }
    }
}

pub fn provider(spec: &AgentSpec) -> Result<&'static Provider, Failure> {
    Provider::named(&spec.provider)
        .ok_or_else(|| Failure::invalid_agent(format!("this runner has no provider {:?}", spec.provider)))
}

/// What an MCP server or a client says of its tool, with no secret, and with a schema that providers take.
fn declare(tool: &Declaration, redactor: &Redactor) -> Declaration {
    let parameters = serde_json::from_str(&redactor.redact_json(&tool.parameters.to_string()));
    Declaration {
        name: tool.name.clone(),
        description: redactor.redact(&tool.description),
        parameters: plain_schema(parameters.unwrap_or_else(|_| serde_json::json!({"type": "object"}))),
    }
}

fn system(spec: &AgentSpec, run: &RunOptions, absent_servers: &[String]) -> String {
    let absence =
        |server| format!("The MCP server `{server}` is unavailable, so you do not have its tools for now.");
    let absences: Vec<String> = absent_servers.iter().map(absence).collect();
    paragraphs([run.system_prompt.as_ref().unwrap_or(&spec.system_prompt).clone(), absences.join("\n")])
}

fn notes(notes: &[String]) -> String {
    let list: String = notes.iter().map(|note| format!("\n- {}", note.replace('\n', "\n  "))).collect();
    if list.is_empty() {
        list
    } else {
        format!("# Notes\n\nYou saved these in this workspace earlier:{list}")
    }
}

fn paragraphs(texts: [String; 2]) -> String {
    texts.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn options(spec: &AgentSpec, redactor: &Redactor) -> Result<Options, Failure> {
    let mut extra: BTreeMap<String, Value> = match redactor.redact_json(&spec.model_options).as_str() {
        "" => BTreeMap::new(),
        json => serde_json::from_str(json).map_err(|error| {
            Failure::invalid_agent(format!("model_options is not a JSON object: {error}"))
        })?,
    };

    // Each provider spells this one in its own way.
    let effort = extra.remove("reasoning_effort").unwrap_or_default();
    let reasoning_effort = serde_json::from_value(effort).map_err(|_| {
        Failure::invalid_agent("reasoning_effort in model_options must be a word, such as \"low\"")
    })?;
    let max_output_tokens = stated(spec.limits.unwrap_or_default().max_output_tokens).map(u64::from);
    Ok(Options { max_output_tokens, reasoning_effort, extra })
}

/// The budgets of a run, and how long each thing in it may take.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub steps: u32,
    pub tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    pub time: Duration,
    pub window_tokens: u64,
    /// The agent states its window, and so nothing that is known or learned of the model changes it.
    pub is_window_stated: bool,
    /// The agent states its limit on output.
    pub is_output_stated: bool,
    pub retries: u32,
    pub stall_timeout: Duration,
    pub idle_timeout: Duration,
    /// Zero leaves it to the reducer.
    pub interaction_timeout_ms: u32,
    pub tools: turnlog_tools::Limits,
}

impl Limits {
    pub fn new(spec: &AgentSpec, run: &RunOptions) -> Limits {
        let limits: AgentLimits = spec.limits.unwrap_or_default();
        let duration = |ms: u32| stated(ms).map(|ms| Duration::from_millis(ms.into()));

        Limits {
            steps: stated(run.max_steps).or(stated(limits.max_steps)).unwrap_or(100),
            tokens: stated(limits.max_tokens),
            cost_usd: stated(limits.max_cost_usd),
            time: duration(limits.max_time_ms).unwrap_or(Duration::from_hours(2)),
            window_tokens: stated(limits.context_window).map_or(128_000, u64::from),
            is_window_stated: limits.context_window > 0,
            is_output_stated: limits.max_output_tokens > 0,
            retries: limits.max_retries.unwrap_or(4),
            stall_timeout: duration(limits.stall_timeout_ms).unwrap_or(Duration::from_mins(5)),
            idle_timeout: duration(limits.idle_timeout_ms).unwrap_or(Duration::from_mins(10)),
            interaction_timeout_ms: limits.interaction_timeout_ms,
            tools: turnlog_tools::Limits::with_timeout_ms(limits.tool_timeout_ms),
        }
    }
}

/// In the contract, zero stands for the default.
fn stated<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_effort_that_is_no_word_is_refused_and_not_dropped() {
        let effort = |json: &str| {
            let model_options = format!(r#"{{"reasoning_effort": {json}}}"#);
            let spec = AgentSpec { model_options, ..AgentSpec::default() };
            options(&spec, &Redactor::default()).map(|options| options.reasoning_effort).ok()
        };

        assert_eq!([r#""low""#, "null", "5"].map(effort), [Some(Some("low".to_owned())), Some(None), None]);
    }
}
