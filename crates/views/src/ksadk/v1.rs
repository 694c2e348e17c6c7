//! The `ksadk-v1` format: ksadk's first event schema, streamed as in its mode `identity_replace`.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{ContinuationKind, Event, InteractionKind, ItemKind, OutputRef, Phase};

use super::{Typed, event_type, is_prompt, scope, seconds, text_changes};
use crate::format::{Format, JSON_LINES, Writer};
use crate::hindsight::{Hindsight, Whole};
use crate::items::{Item, Items, calls, results};
use crate::surface;
use crate::value::{self, merged, parse, present, stated};
use crate::view::View;

pub(crate) static FORMAT: Format = Format {
    name: "ksadk-v1",
    version: 1,
    summary: "ksadk's version 1 runtime events",
    media_type: JSON_LINES,
    live: true,
    stateless: false,
    inline_artifacts: false,
    promises: &["event_type", "invocation_id", "payload", "payload.scope_id", "payload.item_id"],
    writer: Writer::View(|session_id| {
        Hindsight::over(V1 { session_id: session_id.to_owned(), ..V1::default() }, Whole::WhereDiscarded)
    }),
};

#[derive(Default)]
struct V1 {
    session_id: String,
    end_user: Option<String>,
    items: Items,
    runs: BTreeMap<String, Run>,
}

/// What later events of a run repeat from earlier ones. The maps are keyed by scope and id.
#[derive(Default)]
struct Run {
    agent: String,
    tool_names: BTreeMap<(String, String), String>,
    approval_calls: BTreeMap<(String, String), String>,
    /// The items that have held each artifact, whose places in this list are its versions.
    artifact_items: BTreeMap<String, Vec<u64>>,
}

impl View for V1 {
    fn push(&mut self, event: &Event, frames: &mut Vec<String>) {
        let Some(body) = &event.body else { return };
        match body {
            Body::SessionUpdated(update) if update.end_user.is_some() => {
                self.end_user.clone_from(&update.end_user)
            }
            Body::RunStarted(started) => {
                self.runs
                    .insert(event.run_id.clone(), Run { agent: started.agent.clone(), ..Run::default() });
            }
            _ => {}
        }
        let Some(run) = self.runs.get_mut(&event.run_id) else { return };

        let item = self.items.apply(event);
        let made = match &item {
            Some(item) => run.of_item(event, body, item),
            None => run.of_interaction(event, body).or_else(|| of_run(body)).into_iter().collect(),
        };
        for (ordinal, (event_type, payload)) in made.into_iter().enumerate() {
            let identity = json!({ "scope_id": scope(&event.scope_id), "source_event_id": event.event_id });
            let envelope = json!({
                "schema_version": 1,
                "event_id": event_id(event, ordinal),
                "event_type": event_type,
                "timestamp": seconds(event.happened_at()),
                "agent_id": stated(&run.agent).unwrap_or("agent"),
                "user_id": self.end_user.as_deref().and_then(stated).unwrap_or("user"),
                "session_id": self.session_id,
                "invocation_id": event.run_id,
                "seq_id": event.seq,
                "phase": item.as_ref().filter(|_| payload.get("text").is_some()).map(phase),
                "payload": merged(payload, identity),
            });
            frames.push(present(envelope).to_string());
        }

        if event.ends_run() {
            self.runs.remove(&event.run_id);
        }
    }

    fn is_holding(&self) -> bool {
        false
    }

    fn depends_on_ended_runs(&self) -> bool {
        self.end_user.is_some()
    }
}

impl Run {
    fn of_item(&mut self, event: &Event, body: &Body, item: &Item) -> Vec<Typed> {
        let mut made = Vec::new();
        if item.has_words() && !is_prompt(item) {
            made.extend(of_words(event, body, item));
        }
        made.extend(of_surface(event, body, item));
        made.extend(self.of_tools(event, item));
        made.extend(self.of_artifacts(event, body, item));

        let identified = |(event_type, payload)| (event_type, merged(payload, json!({ "item_id": item.id })));
        made.into_iter().map(identified).collect()
    }

    /// Arguments do not stream in this schema, so a call begins once they are whole.
    fn of_tools(&mut self, event: &Event, item: &Item) -> Vec<Typed> {
        let key = |call_id: &str| (event.scope_id.clone(), call_id.to_owned());
        let mut made = Vec::new();

        for (part_id, call) in calls(item.parts).filter(|(_, call)| call.arguments_complete || !item.is_open)
        {
            if self.tool_names.insert(key(&call.call_id), call.name.clone()).is_none() {
                let args = value::arguments(&call.arguments);
                let payload =
                    json!({ "call_id": call.call_id, "name": call.name, "args": args, "part_id": part_id });
                made.push(("tool.call.begin".into(), payload));
            }
        }
        for (part_id, result) in results(item.parts).filter(|_| !item.is_open) {
            let payload = json!({
                "call_id": result.call_id,
                "name": self.tool_names.get(&key(&result.call_id)).map_or("", String::as_str),
                "result": value::output(result),
                "error": result.is_error.then(|| value::output(result)),
                "part_id": part_id,
            });
            made.push(("tool.call.end".into(), payload));
        }
        made
    }

    fn of_artifacts(&mut self, event: &Event, body: &Body, item: &Item) -> Vec<Typed> {
        let parts = if let Body::ItemCompleted(_) = body { item.parts } else { event.parts() };
        let mut made = Vec::new();

        for part in parts.iter().filter(|_| item.kind == ItemKind::Artifact) {
            let Some(Content::Artifact(artifact)) = &part.content else { continue };
            let holders = self.artifact_items.entry(artifact.artifact_id.clone()).or_default();
            let event_type = if holders.is_empty() { "artifact.created" } else { "artifact.updated" };
            if !holders.contains(&item.seq) {
                holders.push(item.seq);
            }

            let payload = json!({
                "name": artifact.name,
                "version": holders.iter().take_while(|seq| **seq != item.seq).count() + 1,
                "uri": value::address(artifact),
                "mime": stated(&artifact.media_type),
                "data": parse(&artifact.data),
                "part_id": part.part_id,
            });
            made.push((event_type.into(), payload));
        }
        made
    }

    fn of_interaction(&mut self, event: &Event, body: &Body) -> Option<Typed> {
        let key = |id: &str| (event.scope_id.clone(), id.to_owned());

        let (event_type, id, payload) = match body {
            Body::InteractionRequested(request) if request.kind() == InteractionKind::Approval => {
                self.approval_calls.insert(key(&request.interaction_id), request.call_id.clone());
                let (call_id, detail) = (&request.call_id, parse(&request.detail));
                let payload = json!({ "call_id": call_id, "kind": request.subject, "detail": detail });
                ("approval.requested", &request.interaction_id, payload)
            }
            Body::InteractionResolved(resolved) => {
                let payload = json!({
                    "call_id": self.approval_calls.remove(&key(&resolved.interaction_id))?,
                    "decision": value::decision(resolved.decision()),
                    "data": parse(&resolved.data),
                });
                ("approval.resolved", &resolved.interaction_id, payload)
            }
            _ => return None,
        };
        Some((event_type.into(), merged(json!({ "approval_id": id, "item_id": id }), payload)))
    }
}

fn of_words(event: &Event, body: &Body, item: &Item) -> Vec<Typed> {
    let family = if item.kind == ItemKind::Reasoning { "reasoning" } else { "text" };
    let verb = if let Body::ItemCompleted(_) = body { "completed" } else { "delta" };

    let typed = |change: super::TextChange<'_>| {
        let payload =
            json!({ "text": change.text, "part_id": change.part_id, "operation": change.operation });
        (format!("{family}.{verb}"), payload)
    };
    text_changes(event, item).into_iter().map(typed).collect()
}

fn of_surface(event: &Event, body: &Body, item: &Item) -> Option<Typed> {
    let surface = item.surface?;
    let all = || json!({ "data": surface::data(item.parts).collect::<Vec<_>>() });

    let (verb, fields) = match body {
        Body::ItemStarted(_) => ("begin", all()),
        Body::ItemUpdated(_) => (
            "update",
            json!({ "data": surface::data(event.parts()).next()?, "part_id": event.parts().first()?.part_id }),
        ),
        Body::ItemCompleted(_) if !surface.is_batch => ("end", all()),
        _ if item.operations.is_empty() => return None,
        _ => ("update", json!({ "data": item.operations })),
    };
    Some((
        format!("a2ui.surface.{verb}"),
        merged(json!({ "surface_id": surface.id, "catalog": null }), fields),
    ))
}

fn of_run(body: &Body) -> Option<Typed> {
    let payload = match body {
        Body::RunStarted(_) => json!({ "status": "running" }),
        Body::RunProgress(progress) => {
            json!({ "status": "running", "progress": progress.progress, "message": stated(&progress.message) })
        }
        Body::ErrorNoted(noted) => {
            let message = noted.error.as_ref().map(turnlog_history::error_text);
            json!({ "status": "running", "progress": null, "message": message })
        }
        Body::RunInterrupted(interrupted) => json!({
            "status": "interrupted",
            "reason": stated(&interrupted.reason),
            "interaction_id": stated(&interrupted.interaction_id),
            "continuation_id": stated(&interrupted.continuation_id),
        }),
        Body::RunCompleted(completed) => {
            let outputs: Vec<Value> = completed.output_refs.iter().map(output).collect();
            json!({ "status": "completed", "output_refs": outputs })
        }
        Body::RunFailed(failed) => {
            let error = failed.error.clone().unwrap_or_default();
            json!({ "status": "failed", "error": { "code": error.code, "message": stated(&error.message) } })
        }
        Body::RunCanceled(canceled) => json!({ "status": "canceled", "reason": stated(&canceled.reason) }),
        Body::CompactionStarted(started) => json!({ "phase": "started", "trigger": started.trigger }),
        Body::CompactionCompleted(completed) => json!({
            "phase": "completed",
            "trigger": completed.trigger,
            "compacted_until_seq_id": completed.covers_seq,
        }),
        Body::UsageReported(report) => super::usage(
            report,
            ["input_tokens", "output_tokens", "total_tokens", "cached_tokens", "reasoning_tokens"],
        ),
        _ => return of_checkpoint(body),
    };
    Some((event_type(body)?.into(), payload))
}

fn of_checkpoint(body: &Body) -> Option<Typed> {
    let (event_type, id, payload) = match body {
        Body::ContinuationCreated(created) if created.kind() == ContinuationKind::GraphCheckpoint => {
            let target = parse(&created.reference);
            let payload = json!({
                "granularity": super::granularity(&target),
                "resume_target": target,
                "resumable": created.resumable,
            });
            ("checkpoint.created", &created.continuation_id, payload)
        }
        Body::ContinuationResumed(resumed)
            if matches!(
                resumed.kind(),
                ContinuationKind::GraphCheckpoint | ContinuationKind::Unspecified
            ) =>
        {
            (
                "checkpoint.resumed",
                &resumed.continuation_id,
                json!({ "resume_attempt_id": resumed.attempt_id }),
            )
        }
        _ => return None,
    };
    Some((event_type.into(), merged(json!({ "checkpoint_id": id, "item_id": id }), payload)))
}

fn output(output: &OutputRef) -> Value {
    let OutputRef { scope_id, item_id, part_id } = output;
    present(json!({ "scope_id": scope(scope_id), "item_id": item_id, "part_id": stated(part_id) }))
}

fn phase(item: &Item) -> &'static str {
    if item.kind == ItemKind::Reasoning || item.phase == Phase::Commentary {
        "commentary"
    } else {
        "final_answer"
    }
}

fn event_id(event: &Event, ordinal: usize) -> String {
    let digest = Sha256::digest(json!([event.run_id, event.event_id, ordinal]).to_string());
    format!("evt_v1_{}", hex::encode(&digest[..16]))
}
