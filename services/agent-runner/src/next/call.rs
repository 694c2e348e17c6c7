//! What becomes of a call: a result at once, a question to somebody, or its execution beside its neighbours.

use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::json;
use turnlog_core::{cut, limits};
use turnlog_model::text_calls;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{
    Artifact, Decision as Verdict, InteractionKind, InteractionRequested, InteractionResolved, ItemCompleted,
    ItemKind, ItemStarted, Part, Role, ToolResult, ToolStarting, tool_result,
};
use turnlog_redact::{MASK, Redactor};
use turnlog_tools::{AskUser, Decision, Effect, Output, Rule, parse_arguments};

use super::{Step, budget, ending};
use crate::agent::Agent;
use crate::delegate::Task;
use crate::offer::{Executor, Means, Offer};
use crate::repetition::{self, Repetitions};
use crate::turn::{Call, Progress, Turn};

const CUT_OFF: &str =
    "Not executed: the response ended before this call was whole. Make it again, or a smaller one.";
const OUTCOME_UNKNOWN: &str = "tool_outcome_unknown: the runner stopped while this call was running, so it may or \
                               may not have taken effect. It was not run again. Check before you repeat it.";

/// An interaction is one event, and none of it can move into a blob.
const MAX_DETAIL_BYTES: usize = limits::EVENT_BYTES.max / 4;
const MAX_PROMPT_BYTES: usize = 4 * 1_024;
/// What the model is given of a client's result or a person's answer.
const MAX_ANSWER_BYTES: usize = 256 * 1_024;
/// The runner stops a tool itself. The reducer's limit is for when no runner is left, so it comes later.
const TAKEOVER_MARGIN: Duration = Duration::from_mins(10);

/// A call that the runner is to carry out.
pub struct Execution {
    pub call: Call,
    pub means: Means,
    /// What is left of the run's time.
    pub time_left: Duration,
    only_reads: bool,
    repetitions: Repetitions,
}

impl Execution {
    /// What must be in the log before a tool runs.
    pub fn starting(&self, agent: &Agent) -> Body {
        let timeout_ms =
            (agent.limits.tools.max_timeout + TAKEOVER_MARGIN).as_millis().try_into().unwrap_or(u32::MAX);
        Body::ToolStarting(ToolStarting { call_id: self.call.id.clone(), timeout_ms, ..Default::default() })
    }

    /// The events that give the call its result.
    pub fn result(&self, redactor: &Redactor, output: Output, images: Vec<Artifact>) -> Vec<Body> {
        result(&self.call, &self.repetitions, redactor, output, images)
    }
}

/// The step for the first call that has no result, if there is one. Reads that follow a read join it. Calls that are to
/// be handed over wait until no other is left, and then end the run.
pub(super) fn step(turn: &Turn, agent: &Agent, now_us: i64) -> Option<Step> {
    let (handed_over, own): (Vec<&Call>, Vec<&Call>) = turn.calls.due().partition(|call| {
        agent.offer(&call.name).is_some_and(|offer| matches!(offer.place, Executor::NextRun))
            && matches!(advance(call, turn, agent, now_us, 0), Ok(Step::Leave))
            && !matches!(call.progress, Progress::Waiting(_))
    });

    let mut calls = own.into_iter();
    let Some(first) = calls.next() else {
        return (!handed_over.is_empty()).then(|| Step::Write(ending::handed_over(&handed_over)));
    };
    let mut batch = match advance(first, turn, agent, now_us, 0) {
        Ok(Step::Execute(batch)) => batch,
        Ok(step) => return Some(step),
        Err(output) => {
            return Some(Step::Write(result(
                first,
                &turn.calls.repetitions,
                &agent.redactor,
                output,
                Vec::new(),
            )));
        }
    };

    let only_reads = |batch: &[Execution]| batch.iter().all(|execution| execution.only_reads);
    for call in calls.take(if only_reads(&batch) { agent.limits.parallel_calls - 1 } else { 0 }) {
        let new_sub_agents = batch.iter().filter(|execution| {
            matches!(execution.means, Means::SubAgent { .. })
                && !matches!(execution.call.progress, Progress::Delegated(_))
        });
        match advance(call, turn, agent, now_us, new_sub_agents.count()) {
            Ok(Step::Execute(next)) if only_reads(&next) => batch.extend(next),
            _ => break,
        }
    }
    Some(Step::Execute(batch))
}

/// The step that takes a call further, or else its result. `starting_count` sub-agents are about to start before it.
fn advance(
    call: &Call,
    turn: &Turn,
    agent: &Agent,
    now_us: i64,
    starting_count: usize,
) -> Result<Step, Output> {
    let execute = |offer: &Offer, means: &Means| {
        Ok(Step::Execute(vec![Execution {
            call: call.clone(),
            means: means.clone(),
            time_left: budget::time_left(turn, agent, now_us),
            only_reads: offer.effect == Effect::Read,
            repetitions: turn.calls.repetitions.clone(),
        }]))
    };

    let bar = budget::bars_calls(turn, agent, now_us);
    let may_repeat = bar.is_none() && agent.offer(&call.name).is_some_and(|offer| offer.safe_to_repeat);
    let is_approved = match &call.progress {
        Progress::Made => false,
        Progress::Waiting(InteractionKind::ClientTool) => return Ok(Step::AwaitClient),
        Progress::Waiting(_) => return Ok(Step::Leave),
        Progress::Resolved(InteractionKind::Approval, answer) if answer.decision() == Verdict::Approved => {
            true
        }
        Progress::Resolved(kind, answer) => {
            let is_for_staff = agent.policy.tools.get(&call.name) == Some(&Rule::AskStaff);
            return Err(output_of(*kind, answer, is_for_staff, &agent.redactor));
        }
        Progress::Started if may_repeat => true,
        // It goes on from its own events, and ends its scope itself if a limit has been reached.
        Progress::Delegated(_)
            if let Some(offer @ Offer { place: Executor::Runner(means), .. }) = agent.offer(&call.name) =>
        {
            return execute(offer, means);
        }
        Progress::Started | Progress::Delegated(_) => return Err(Output::error(OUTCOME_UNKNOWN)),
    };

    if let Some(reason) = bar {
        return Err(Output::error(format!("Not executed: {reason}.")));
    }
    let offer = check(call, turn, agent).map_err(Output::error)?;
    if let Executor::Runner(Means::SubAgent { .. }) = offer.place {
        check_delegation(call, agent, turn.spending.sub_agent_count + starting_count)
            .map_err(Output::error)?;
    }

    let interaction = match (agent.policy.decide(&call.name, offer.effect), &offer.place) {
        (Decision::Skip(output), _) => return Err(output),
        (Decision::Ask, _) if !is_approved => approval(call),
        (Decision::AskStaff, _) if !is_approved => {
            InteractionRequested { staff_only: true, ..approval(call) }
        }
        (_, Executor::Client) => for_client(call).map_err(Output::error)?,
        (_, Executor::NextRun) => return Ok(Step::Leave),
        (_, Executor::User) => question(call).map_err(Output::error)?,
        (_, Executor::Runner(means)) => return execute(offer, means),
    };
    let timeout_ms = agent.limits.interaction_timeout_ms;
    Ok(Step::Write(vec![Body::InteractionRequested(InteractionRequested { timeout_ms, ..interaction })]))
}

/// The call's tool, or what to tell the model about a call that cannot run.
fn check<'a>(call: &Call, turn: &Turn, agent: &'a Agent) -> Result<&'a Offer, String> {
    if let Some(stop) = turn.response.stop.as_ref().filter(|stop| stop.is_refusal || call.is_cut_off) {
        return Err(format!("Not executed: {}.", stop.reason));
    }
    if let Some(malformed) = text_calls::malformed(&call.name, &call.arguments) {
        return Err(malformed.to_string());
    }
    if call.is_cut_off {
        return Err(CUT_OFF.to_owned());
    }

    let offer = agent.offer(&call.name).ok_or_else(|| {
        let names: Vec<&str> = agent.offers.iter().map(|offer| offer.declaration.name.as_str()).collect();
        format!(
            "Not executed: there is no tool named `{}`. The tools are: [{}].",
            call.name,
            names.join(", ")
        )
    })?;
    // Either a secret was taken out of the call, or the model copied the mask. Run so, it would do something else
    // than was meant, such as write the mask over the secret.
    if call.arguments.contains(MASK) {
        return Err(format!(
            "Not executed: the arguments hold {MASK}, which stands for a secret that a call cannot carry. Leave \
             the secret where it is: edit only the text around it, or have a command read it from its file."
        ));
    }
    parse_arguments::<IgnoredAny>(&call.arguments)?;

    let checked = offer.schema.as_ref().map_or(Ok(()), |schema| schema.check(call.arguments_json()));
    checked
        .map(|()| offer)
        .map_err(|problem| format!("Not executed: the arguments do not match the tool's schema: {problem}"))
}

fn check_delegation(call: &Call, agent: &Agent, started_count: usize) -> Result<(), String> {
    if parse_arguments::<Task>(&call.arguments)?.prompt.trim().is_empty() {
        return Err("Not executed: the prompt is empty.".to_owned());
    }
    let checked =
        limits::SUB_AGENT_CALLS.check("the number of the run's calls to sub-agents", started_count + 1);
    let checked =
        checked.and(limits::SUB_AGENT_DEPTH.check("the depth of the sub-agents", agent.callers.len() + 1));
    checked.map_err(|fault| format!("Not executed: {}.", fault.message))
}

fn interaction(call: &Call, kind: InteractionKind, label: &str) -> InteractionRequested {
    InteractionRequested {
        interaction_id: format!("{label}-{}", call.item_id),
        kind: kind.into(),
        call_id: call.id.clone(),
        subject: call.name.clone(),
        ..InteractionRequested::default()
    }
}

fn approval(call: &Call) -> InteractionRequested {
    InteractionRequested {
        prompt: format!("Run {} {}?", call.name, cut(&call.arguments, MAX_PROMPT_BYTES)),
        detail: detail(call).unwrap_or_default(),
        ..interaction(call, InteractionKind::Approval, "approval")
    }
}

fn for_client(call: &Call) -> Result<InteractionRequested, String> {
    Ok(InteractionRequested {
        detail: detail(call)?,
        ..interaction(call, InteractionKind::ClientTool, "call")
    })
}

fn question(call: &Call) -> Result<InteractionRequested, String> {
    let AskUser { question, options } = parse_arguments(&detail(call)?)?;
    Ok(InteractionRequested {
        prompt: question,
        detail: options.map(|options| json!({ "options": options }).to_string()).unwrap_or_default(),
        ..interaction(call, InteractionKind::Question, "question")
    })
}

fn detail(call: &Call) -> Result<String, String> {
    match call.arguments.len() {
        0..=MAX_DETAIL_BYTES => Ok(call.arguments.clone()),
        bytes => Err(format!(
            "Not executed: the arguments are {bytes} bytes, and the limit is {MAX_DETAIL_BYTES}."
        )),
    }
}

/// What the model is told of an interaction that does not let its call go on.
fn output_of(
    kind: InteractionKind,
    answer: &InteractionResolved,
    is_for_staff: bool,
    redactor: &Redactor,
) -> Output {
    let text: String = serde_json::from_str(&answer.data).unwrap_or_else(|_| answer.data.clone());
    let text = cut(&redactor.redact(&text), MAX_ANSWER_BYTES);

    let outcome = match (kind, answer.decision()) {
        (InteractionKind::Approval, Verdict::Rejected) if is_for_staff => {
            "Not executed: staff denied this call."
        }
        (InteractionKind::Approval, Verdict::Rejected) => "Not executed: the user denied this call.",
        (InteractionKind::Approval, _) => "Not executed: nobody approved this call.",
        (_, Verdict::Answered | Verdict::Approved) => return Output::success(text),
        (InteractionKind::ClientTool, Verdict::Rejected) if !text.is_empty() => return Output::error(text),
        (InteractionKind::ClientTool, _) => "The client gave no result for this call.",
        _ => "The user did not answer.",
    };
    Output::error(format!("{outcome} {text}").trim_end())
}

fn result(
    call: &Call,
    counts: &Repetitions,
    redactor: &Redactor,
    output: Output,
    images: Vec<Artifact>,
) -> Vec<Body> {
    let mut text = redactor.redact(&output.text);
    if counts.judge(&call.name, &call.arguments, &text) == repetition::Verdict::Warn {
        text += repetition::WARNING;
    }

    let result = ToolResult {
        call_id: call.id.clone(),
        output: Some(tool_result::Output::Text(text)),
        is_error: output.is_error,
    };
    let images = (1..)
        .zip(images)
        .map(|(number, image)| Part::new(format!("image-{number}"), Content::Artifact(image)));

    let item_id = format!("{}.result", call.item_id);
    let started = ItemStarted {
        item_id: item_id.clone(),
        kind: ItemKind::ToolResult.into(),
        role: Role::Tool.into(),
        parts: [Part::new("", Content::ToolResult(result))].into_iter().chain(images).collect(),
        ..ItemStarted::default()
    };
    vec![
        Body::ItemStarted(started),
        Body::ItemCompleted(ItemCompleted { item_id, ..ItemCompleted::default() }),
    ]
}
