//! An agent as one run sees it: its spec, with the message's options and the defaults filled in.

use std::collections::BTreeMap;

use jiff::Timestamp;
use reqwest::Url;
use serde_json::Value;
use turnlog_core::agent::Declaration;
use turnlog_core::catalog;
use turnlog_journal::Team;
use turnlog_model::context::Scope;
use turnlog_model::providers::Provider;
use turnlog_model::quirks::{Quirks, default_output_tokens};
use turnlog_model::request::{Options, Preamble, plain_schema};
use turnlog_model::schema::Schema;
use turnlog_model::text_calls;
use turnlog_proto::v1::{AgentSpec, Assignment, Prices, RunOptions, ToolCalling, ToolChoice, Usage};
use turnlog_redact::Redactor;
use turnlog_tools::{Policy, Rule};
use xxhash_rust::xxh3::xxh3_64;

use crate::failure::Failure;
use crate::limits::{Limits, stated};
use crate::mcp::McpTool;
use crate::offer::{self, Offer};
use crate::system_prompt::{in_words, notes, paragraphs, system};

const TOKENS_PER_PRICE: f64 = 1e6;

/// All that decides a run's steps, besides its log.
pub struct Agent {
    pub provider: &'static Provider,
    pub model: String,
    /// A hash of the provider, URL, model and key's name. Signed reasoning and learned quirks hold only while it is the same.
    pub server: String,
    /// The server's known quirks.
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
    /// What its answer must match.
    pub output_schema: Option<Schema>,
    /// The message's, which its sub-agents get too.
    pub context: BTreeMap<String, String>,
    /// The agents that wait for it, if it is a sub-agent.
    pub callers: Vec<ParentAgent>,
    tool_choice: Option<ToolChoice>,
    system: String,
    /// The paragraph of the system prompt that has the notes, or nothing.
    notes: String,
    base_url: String,
    prices: Option<Prices>,
}

/// An agent that waits for a sub-agent, and whose limits hold for that too.
#[derive(Clone)]
pub struct ParentAgent {
    pub scope: Scope,
    pub limits: Limits,
    /// When its time is up, by the database's clock.
    pub deadline_us: i64,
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
    pub team: Team,
    pub callers: Vec<ParentAgent>,
}

impl Agent {
    pub fn new(spec: &AgentSpec, assignment: &Assignment, given: Provisions) -> Result<Agent, Failure> {
        let run = assignment.options.clone().unwrap_or_default();
        let offers = offer::all(spec, &run, given.mcp_tools, &given.team)?;
        // A compaction lists no MCP server, and runs no tool.
        if !assignment.compact_only {
            offer::check_rules(spec, &run, &offers, &given.absent_servers)?;
        }
        let ways = [run.tool_calling(), spec.tool_calling()];

        let provider = provider(spec)?;
        let base_url = if spec.base_url.is_empty() { provider.default_base_url } else { &spec.base_url };
        let url = Url::parse(base_url).ok();
        let server = [provider.name, base_url, &spec.model, &spec.api_key_secret].join("\n");

        let (catalog_id, window_tokens) = catalog::describe(&spec.model, Some(base_url)).unwrap_or_default();
        let mut limits = Limits::new(spec, &run);
        limits.window_tokens =
            window_tokens.filter(|_| !limits.is_window_stated).unwrap_or(limits.window_tokens);

        let mut options = options(spec, &run, &given.redactor)?;
        let of_model = default_output_tokens(provider.name, &catalog_id, &options);
        let of_run = stated(run.max_output_tokens).map(u64::from);
        options.max_output_tokens = options.max_output_tokens.or(of_model).into_iter().chain(of_run).min();
        limits.is_output_stated |= of_run.is_some();

        let output_schema =
            [&run.output_schema, &spec.output_schema].into_iter().find(|schema| !schema.is_empty());
        let output_schema = output_schema.map(|schema| Schema::parse(schema)).transpose();
        let output_schema =
            output_schema.map_err(|problem| Failure::invalid_agent(format!("output_schema: {problem}")))?;

        Ok(Agent {
            provider,
            server: format!("{:08x}", xxh3_64(server.as_bytes()) as u32),
            quirks: Quirks::known(
                provider.name,
                url.as_ref().and_then(Url::host_str).unwrap_or_default(),
                &spec.model,
            ),
            model: spec.model.clone(),
            tool_calling: ways
                .into_iter()
                .find(|way| *way != ToolCalling::Unspecified)
                .unwrap_or(ToolCalling::Auto),
            policy: offer::policy(spec, &run, &offers),
            offers,
            limits,
            options,
            system: given.redactor.redact(&system(spec, &run, &given.absent_servers, output_schema.as_ref())),
            notes: given.redactor.redact(&notes(&given.notes)),
            base_url: base_url.to_owned(),
            redactor: given.redactor,
            compacts_only: assignment.compact_only,
            writes_title: spec.writes_title && given.callers.is_empty(),
            output_schema,
            context: run.context,
            tool_choice: run.tool_choice,
            callers: given.callers,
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
    pub fn preamble(&self, calls_as_text: bool, has_notes: bool, is_first: bool) -> Preamble {
        let mut system =
            paragraphs([self.system.clone(), if has_notes { self.notes.clone() } else { String::new() }]);
        let declared = self.offers.iter().map(|offer| &offer.declaration);
        let allowed = declared.filter(|tool| self.policy.tools.get(&tool.name) != Some(&Rule::Deny));
        let mut tools: Vec<_> = allowed.map(|tool| declare(tool, &self.redactor)).collect();

        let mut options = self.options.clone();
        // A model that always had to call a tool could never answer.
        let choice = self.tool_choice.clone().map(|choice| match is_first {
            true => choice,
            false => ToolChoice { required: false, name: String::new(), ..choice },
        });
        if !calls_as_text || tools.is_empty() {
            options.tool_choice = choice;
            let schema = self
                .output_schema
                .as_ref()
                .map(|schema| self.redactor.redact_json(&schema.json().to_string()));
            options.output_schema = schema.and_then(|schema| serde_json::from_str(&schema).ok());
        } else {
            system =
                paragraphs([system, text_calls::prompt(&tools), choice.map(in_words).unwrap_or_default()]);
            tools.clear();
        }
        Preamble { system, tools, options }
    }

    /// Its model, if neither its own prices nor public ones give that a cost.
    pub fn unpriced_model(&self) -> Option<&str> {
        self.priced(Usage::default()).cost_usd.is_none().then_some(&self.model)
    }

    /// The usage with its cost by the agent's prices. With no prices, the cost is the one that the server reported, or
    /// else an estimate.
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

fn options(spec: &AgentSpec, run: &RunOptions, redactor: &Redactor) -> Result<Options, Failure> {
    let mut extra = BTreeMap::new();
    for json in [&spec.model_options, &run.model_options].into_iter().filter(|json| !json.is_empty()) {
        let fields: BTreeMap<String, Value> =
            serde_json::from_str(&redactor.redact_json(json)).map_err(|error| {
                Failure::invalid_agent(format!("model_options is not a JSON object: {error}"))
            })?;
        extra.extend(fields);
    }

    // Each provider spells this one in its own way.
    let effort = extra.remove("reasoning_effort").unwrap_or_default();
    let reasoning_effort = serde_json::from_value(effort).map_err(|_| {
        Failure::invalid_agent("reasoning_effort in model_options must be a word, such as \"low\"")
    })?;
    let max_output_tokens = stated(spec.limits.unwrap_or_default().max_output_tokens).map(u64::from);
    Ok(Options { max_output_tokens, reasoning_effort, extra, ..Options::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_effort_that_is_no_word_is_refused_and_not_dropped() {
        let effort = |json: &str| {
            let model_options = format!(r#"{{"reasoning_effort": {json}}}"#);
            let spec = AgentSpec { model_options, ..AgentSpec::default() };
            options(&spec, &RunOptions::default(), &Redactor::default())
                .map(|options| options.reasoning_effort)
                .ok()
        };

        assert_eq!([r#""low""#, "null", "5"].map(effort), [Some(Some("low".to_owned())), Some(None), None]);
    }
}
