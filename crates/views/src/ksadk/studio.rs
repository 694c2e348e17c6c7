//! The `ksadk-studio` format: the events that ksadk's Studio reads.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use turnlog_history::error_text;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Event, InteractionKind, InteractionRequested, ItemKind, ToolResult};

use super::{TextChange, Typed, event_type, granularity, is_prompt, operation, scope, text_changes, usage};
use crate::format::{Format, JSON_LINES, Writer};
use crate::hindsight::{Hindsight, Whole};
use crate::items::{self, Item, Items, calls, results};
use crate::value::{self, merged, parse, present, stated};
use crate::view::View;

pub(crate) static FORMAT: Format = Format {
    name: "ksadk-studio",
    version: 1,
    summary: "The events that ksadk's Studio reads",
    media_type: JSON_LINES,
    live: true,
    stateless: false,
    inline_artifacts: false,
    promises: &[
        "type",
        "payload.runId",
        "payload.scopeId",
        "payload.itemId",
        "payload.partId",
        "payload.surfaceId",
        "payload.a2uiOperations",
    ],
    writer: Writer::View(|_| Hindsight::over(Studio::default(), Whole::WhereDiscarded)),
};

/// The tool whose calls Studio shows as commands.
const COMMAND: &str = "codex.command";

#[derive(Default)]
struct Studio {
    items: Items,
    /// The kinds of the unresolved interactions, which a resolution need not state: by run, scope and id.
    interactions: BTreeMap<(String, String, String), InteractionKind>,
}

impl View for Studio {
    fn push(&mut self, event: &Event, frames: &mut Vec<String>) {
        let Some(body) = &event.body else { return };
        let made = match &self.items.apply(event) {
            Some(item) if is_prompt(item) => Vec::new(),
            Some(item) => of_item(event, body, item),
            None => self.of_interaction(event, body).or_else(|| of_run(body)).into_iter().collect(),
        };

        let identity = json!({ "runId": event.run_id, "scopeId": scope(&event.scope_id) });
        for (event_type, payload) in made {
            frames.push(
                json!({ "type": event_type, "payload": merged(payload, identity.clone()) }).to_string(),
            );
        }
        if event.ends_run() {
            self.interactions.retain(|(run_id, ..), _| *run_id != event.run_id);
        }
    }

    fn is_holding(&self) -> bool {
        false
    }

    fn depends_on_ended_runs(&self) -> bool {
        false
    }
}

impl Studio {
    fn of_interaction(&mut self, event: &Event, body: &Body) -> Option<Typed> {
        let key = |id: &str| (event.run_id.clone(), event.scope_id.clone(), id.to_owned());

        let (id, (event_type, payload)) = match body {
            Body::InteractionRequested(request) => {
                self.interactions.insert(key(&request.interaction_id), request.kind());
                (&request.interaction_id, of_request(request))
            }
            Body::InteractionResolved(resolved) => {
                let (id, decision) = (&resolved.interaction_id, value::decision(resolved.decision()));
                let typed = match self.interactions.remove(&key(id))? {
                    InteractionKind::Approval => {
                        ("approval.resolved", json!({ "approvalId": id, "callId": "", "decision": decision }))
                    }
                    _ => ("a2ui.action", json!({ "interactionId": id })),
                };
                (id, typed)
            }
            _ => return None,
        };
        Some((event_type.into(), merged(payload, json!({ "itemId": id }))))
    }
}

fn of_request(request: &InteractionRequested) -> (&'static str, Value) {
    let InteractionRequested { interaction_id: id, call_id, subject, .. } = request;
    if request.kind() == InteractionKind::Approval {
        let detail = parse(&request.detail);
        return (
            "approval.requested",
            json!({ "approvalId": id, "callId": call_id, "kind": subject, "detail": detail }),
        );
    }

    let payload = json!({
        "interactionId": id,
        "kind": "form",
        "inputSchema": parse(&request.schema),
        "message": request.prompt,
        "callId": stated(call_id).unwrap_or(id),
    });
    ("a2ui.interaction", payload)
}

fn of_item(event: &Event, body: &Body, item: &Item) -> Vec<Typed> {
    let mut made = match body {
        Body::ItemFailed(_) => Vec::new(),
        _ if item.has_words() => of_words(event, body, item),
        _ => of_surface(body, item).into_iter().collect(),
    };
    made.extend(of_calls(body, item));
    if made.is_empty() {
        made.extend(event_type(body).map(|event_type| (event_type.into(), of_other(body, item))));
    }

    let parts = if item.is_open { event.parts() } else { item.parts };
    let identity = present(json!({
        "itemId": item.id,
        "partId": parts.first().map(|part| &part.part_id),
        "operation": event.is_delta().then(|| operation(event)),
    }));
    made.into_iter().map(|(event_type, payload)| (event_type, merged(identity.clone(), payload))).collect()
}

fn of_words(event: &Event, body: &Body, item: &Item) -> Vec<Typed> {
    let family = if item.kind == ItemKind::Reasoning { "thinking" } else { "message" };
    let delta = |TextChange { part_id, text, operation }| {
        (format!("{family}.delta"), json!({ "text": text, "partId": part_id, "operation": operation }))
    };
    let deltas: Vec<Typed> = text_changes(event, item).into_iter().map(delta).collect();

    match body {
        Body::ItemCompleted(_) => {
            vec![(format!("{family}.completed"), json!({ "text": items::text(item.parts) }))]
        }
        Body::ItemStarted(_) if deltas.is_empty() => vec![(format!("{family}.started"), json!({}))],
        _ => deltas,
    }
}

fn of_surface(body: &Body, item: &Item) -> Option<Typed> {
    let surface = item.surface?;
    let verb = match body {
        Body::ItemStarted(_) => "begin",
        Body::ItemCompleted(_) if !surface.is_batch => "end",
        _ => "update",
    };
    Some((
        format!("a2ui.surface.{verb}"),
        json!({ "surfaceId": surface.id, "a2uiOperations": item.operations }),
    ))
}

/// A call's arguments may not be whole at its start, so its completion repeats them.
fn of_calls(body: &Body, item: &Item) -> Vec<Typed> {
    let mut made = Vec::new();
    for (part_id, call) in calls(item.parts) {
        let (verb, fields) = match body {
            Body::ItemStarted(_) => ("started", json!({})),
            _ if item.is_open => continue,
            _ => {
                let result = results(item.parts)
                    .map(|(_, result)| result)
                    .find(|result| result.call_id == call.call_id);
                ("completed", outcome(result))
            }
        };

        let args = value::arguments(&call.arguments);
        let (family, described) = match call.name.as_str() {
            COMMAND => ("command", present(json!({ "command": args["command"], "cwd": args["cwd"] }))),
            tool => ("tool", json!({ "tool": tool, "args": args })),
        };
        let payload = merged(json!({ "callId": call.call_id, "partId": part_id }), merged(described, fields));
        made.push((format!("{family}.{verb}"), payload));
    }
    made
}

fn outcome(result: Option<&ToolResult>) -> Value {
    let Some(result) = result else { return json!({ "status": "", "durationMs": null, "output": "" }) };
    let (fields, whole) = (value::output(result), value::output_text(result));
    let status = if result.is_error { "failed" } else { fields["status"].as_str().unwrap_or_default() };

    let always = json!({
        "status": status,
        "durationMs": fields["duration_ms"],
        "output": fields["output"].as_str().unwrap_or(whole),
    });
    let error = result.is_error.then(|| fields["error"].as_str().unwrap_or(whole));
    merged(always, present(json!({ "exitCode": fields["exit_code"], "error": error })))
}

/// Studio finds a result in the raw event, which is left out here, so the payload carries it.
fn of_other(body: &Body, item: &Item) -> Value {
    match (body, results(item.parts).next()) {
        (Body::ItemFailed(failed), _) => json!({ "error": failed.error.as_ref().map_or("", error_text) }),
        (Body::ItemCompleted(_), Some((_, result))) => {
            merged(json!({ "callId": result.call_id }), outcome(Some(result)))
        }
        _ => json!({}),
    }
}

fn of_run(body: &Body) -> Option<Typed> {
    let payload = match body {
        Body::RunProgress(progress) => {
            json!({ "progress": progress.progress, "message": stated(&progress.message) })
        }
        Body::ErrorNoted(noted) => {
            json!({ "progress": null, "message": noted.error.as_ref().map(error_text) })
        }
        Body::RunInterrupted(interrupted) => json!({ "reason": interrupted.reason }),
        Body::RunFailed(failed) => json!({ "error": failed.error.as_ref().map_or("", error_text) }),
        Body::RunCanceled(canceled) => {
            return Some(("run.cancelled".into(), json!({ "reason": canceled.reason })));
        }
        Body::UsageReported(report) => {
            usage(report, ["inputTokens", "outputTokens", "totalTokens", "cachedTokens", "reasoningTokens"])
        }
        Body::ContinuationCreated(created) => {
            let (id, reference) = (&created.continuation_id, parse(&created.reference));
            let payload = json!({
                "checkpointId": id,
                "itemId": id,
                "granularity": granularity(&reference),
                "resumable": created.resumable,
            });
            return Some(("checkpoint.created".into(), payload));
        }
        Body::ContinuationResumed(resumed) => {
            let id = &resumed.continuation_id;
            let payload = json!({ "checkpointId": id, "itemId": id, "resumeAttemptId": resumed.attempt_id });
            return Some(("checkpoint.resumed".into(), payload));
        }
        _ => json!({}),
    };
    Some((event_type(body)?.into(), payload))
}
