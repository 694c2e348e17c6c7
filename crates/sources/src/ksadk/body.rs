//! The body that each of ksadk's event types stands for.

use serde_json::value::RawValue;
use turnlog_core::{Fault, Reason};
use turnlog_proto::v1::artifact::Location;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::item_updated::Change;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::tool_result::Output;
use turnlog_proto::v1::{self, ContinuationKind, Decision, InteractionKind, ItemKind, Phase};

use super::KsadkRun;
use super::wire::{self, ContentType, Envelope, Operation, UsageMode};
use crate::record::{self, parse, required};
use crate::usage;

/// Gives nothing for an event type that is not known.
pub fn read(
    event_type: &str,
    record: &str,
    envelope: &Envelope,
    run: &mut KsadkRun,
) -> Result<Option<Body>, Fault> {
    match event_type.rsplit_once('.').unwrap_or_default() {
        ("run", verb) => of_run(verb, parse(record)?, run),
        ("item", verb) => of_item(verb, parse(record)?),
        ("interaction", "requested") => requested(parse(record)?).map(Some),
        ("interaction", "resolved") => resolved(parse(record)?).map(Some),
        ("continuation", verb) => of_continuation(verb, parse(record)?),
        ("context.compaction", verb) => Ok(of_compaction(verb, parse(record)?)),
        ("usage", "reported") => Ok(Some(of_usage(parse(record)?, envelope, run))),
        _ => Ok(None),
    }
}

fn of_run(verb: &str, fields: wire::RunFields, run: &KsadkRun) -> Result<Option<Body>, Fault> {
    let reason = fields.reason.unwrap_or_default();
    let output_ref = |native: wire::OutputRef| v1::OutputRef {
        scope_id: run.scope(&native.scope_id),
        item_id: native.item_id,
        part_id: native.part_id.unwrap_or_default(),
    };

    Ok(Some(match verb {
        "started" => Body::RunStarted(v1::RunStarted::default()),
        "progress" => Body::RunProgress(v1::RunProgress {
            progress: fields.progress,
            message: fields.message.unwrap_or_default(),
        }),
        "interrupted" => Body::RunInterrupted(v1::RunInterrupted {
            reason,
            interaction_id: fields.interaction_id.unwrap_or_default(),
            continuation_id: fields.continuation_id.unwrap_or_default(),
            input_ended: false,
        }),
        "completed" => Body::RunCompleted(v1::RunCompleted {
            output_refs: fields.output_refs.into_iter().map(output_ref).collect(),
            ..Default::default()
        }),
        "failed" => {
            Body::RunFailed(v1::RunFailed { error: error(fields.error)?, ..Default::default() }.into())
        }
        "canceled" => Body::RunCanceled(v1::RunCanceled { reason, discard: false }),
        _ => return Ok(None),
    }))
}

fn of_item(verb: &str, fields: wire::ItemFields) -> Result<Option<Body>, Fault> {
    let item_id = fields.item_id;
    let kind = named("item_kind", &fields.item_kind, ItemKind::from_str_name)?;

    Ok(Some(match verb {
        "started" => Body::ItemStarted(v1::ItemStarted {
            item_id,
            kind,
            phase: fields.phase.map_or(Ok(0), |phase| named("phase", &phase, Phase::from_str_name))?,
            parts: fields.initial.map_or(Ok(Vec::new()), parts)?,
            ..Default::default()
        }),
        "updated" => {
            let update = part(required(fields.update, "update")?)?;
            let change = match required(fields.op, "op")? {
                Operation::Append => Change::Append(update),
                Operation::Replace => Change::Replace(update),
            };
            Body::ItemUpdated(v1::ItemUpdated { item_id, kind, change: Some(change) })
        }
        "snapshot_replaced" => {
            let parts = parts(required(fields.snapshot, "snapshot")?)?;
            Body::ItemSnapshotReplaced(v1::ItemSnapshotReplaced { item_id, kind, parts })
        }
        "completed" => {
            let snapshot = Some(v1::Snapshot { parts: parts(required(fields.snapshot, "snapshot")?)? });
            Body::ItemCompleted(v1::ItemCompleted { item_id, kind, snapshot, ..Default::default() })
        }
        "failed" => Body::ItemFailed(v1::ItemFailed { item_id, kind, error: error(fields.error)? }),
        _ => return Ok(None),
    }))
}

fn parts(snapshot: wire::Snapshot) -> Result<Vec<v1::Part>, Fault> {
    snapshot.parts.into_iter().map(part).collect()
}

fn part(native: wire::Part) -> Result<v1::Part, Fault> {
    let json = |value: Option<&RawValue>| value.map_or("null", RawValue::get).to_owned();

    let content = match native.content_type {
        ContentType::Text => Content::Text(required(native.text, "text")?),
        ContentType::Json => Content::Json(json(native.value)),
        ContentType::Data => Content::Data(json(native.data)),
        ContentType::ToolCall => Content::ToolCall(v1::ToolCall {
            call_id: required(native.call_id, "call_id")?,
            name: required(native.name, "name")?,
            arguments: native.arguments.and_then(record::string).unwrap_or_else(|| json(native.arguments)),
            // ksadk's arguments are a value, so nothing can be appended to them.
            arguments_complete: true,
        }),
        ContentType::ToolResult => Content::ToolResult(v1::ToolResult {
            call_id: required(native.call_id, "call_id")?,
            output: Some(match native.result.and_then(record::string) {
                Some(text) => Output::Text(text),
                None => Output::Json(json(native.result)),
            }),
            is_error: native.is_error.unwrap_or_default(),
        }),
        ContentType::Artifact => Content::Artifact(v1::Artifact {
            artifact_id: required(native.artifact_id, "artifact_id")?,
            name: native.name.unwrap_or_default(),
            media_type: native.mime_type.unwrap_or_default(),
            location: native.uri.map(Location::Uri),
            data: record::json(native.data),
        }),
    };
    Ok(v1::Part::new(native.part_id, content))
}

fn requested(fields: wire::InteractionFields) -> Result<Body, Fault> {
    let request = required(fields.request, "request")?;

    Ok(Body::InteractionRequested(v1::InteractionRequested {
        interaction_id: fields.interaction_id,
        kind: interaction_kind(fields.interaction_kind, request.request_type)?.into(),
        call_id: request.call_id.unwrap_or_default(),
        subject: request.kind.unwrap_or_default(),
        prompt: request.prompt.unwrap_or_default(),
        detail: record::json(request.detail),
        schema: record::json(request.schema),
        ..Default::default()
    }))
}

fn resolved(fields: wire::InteractionFields) -> Result<Body, Fault> {
    let response = required(fields.response, "response")?;
    let kind = interaction_kind(fields.interaction_kind, response.response_type)?;
    let decision = match kind {
        InteractionKind::Approval => {
            named("decision", &required(response.decision, "decision")?, Decision::from_str_name)?
        }
        _ => Decision::Answered.into(),
    };

    Ok(Body::InteractionResolved(v1::InteractionResolved {
        interaction_id: fields.interaction_id,
        kind: kind.into(),
        decision,
        data: record::json(response.data),
        ..Default::default()
    }))
}

fn interaction_kind(
    outer: wire::InteractionKind,
    inner: wire::InteractionKind,
) -> Result<InteractionKind, Fault> {
    if outer != inner {
        return Err(
            Reason::InvalidEvent.because("interaction_kind is not the type of its request or response")
        );
    }
    Ok(match outer {
        wire::InteractionKind::Approval => InteractionKind::Approval,
        wire::InteractionKind::StructuredInput => InteractionKind::Question,
    })
}

fn of_continuation(verb: &str, fields: wire::ContinuationFields) -> Result<Option<Body>, Fault> {
    let continuation_id = fields.continuation_id;
    let kind = named("continuation_kind", &fields.continuation_kind, ContinuationKind::from_str_name)?;

    Ok(Some(match verb {
        "created" => Body::ContinuationCreated(v1::ContinuationCreated {
            continuation_id,
            kind,
            resumable: fields.resumable.unwrap_or_default(),
            reference: record::json(fields.reference),
        }),
        "resumed" => Body::ContinuationResumed(v1::ContinuationResumed {
            continuation_id,
            kind,
            attempt_id: required(fields.resume_attempt_id, "resume_attempt_id")?,
        }),
        _ => return Ok(None),
    }))
}

/// ksadk's markers have no summary, and its `compacted_until_seq` counts in another log.
fn of_compaction(verb: &str, wire::CompactionFields { trigger }: wire::CompactionFields) -> Option<Body> {
    match verb {
        "started" => Some(Body::CompactionStarted(v1::CompactionStarted { trigger })),
        "completed" => {
            Some(Body::CompactionCompleted(v1::CompactionCompleted { trigger, ..Default::default() }))
        }
        _ => None,
    }
}

fn of_usage(fields: wire::UsageFields, envelope: &Envelope, run: &mut KsadkRun) -> Body {
    let reported = usage::disjoint(v1::Usage {
        input_tokens: fields.input_tokens,
        cache_read_tokens: fields.cached_tokens.unwrap_or_default(),
        output_tokens: fields.output_tokens,
        reasoning_tokens: fields.reasoning_tokens.unwrap_or_default(),
        ..Default::default()
    });
    let is_total = matches!(fields.mode, Some(UsageMode::Cumulative | UsageMode::Snapshot));

    let usage = Some(run.increment(envelope, reported, is_total));
    Body::UsageReported(v1::UsageReported { usage, ..Default::default() })
}

fn error(native: Option<wire::Error>) -> Result<Option<v1::Error>, Fault> {
    let wire::Error { code, message } = required(native, "error")?;
    Ok(Some(v1::Error { code, message: message.unwrap_or_default(), detail: String::new() }))
}

/// The contract spells ksadk's `tool_call` in the field `item_kind` as `ITEM_KIND_TOOL_CALL`, and so on.
fn named<T: Into<i32>>(field: &str, value: &str, from_name: fn(&str) -> Option<T>) -> Result<i32, Fault> {
    let unknown =
        || Reason::InvalidEvent.because(format!("{field} {:?} is not known", crate::fit::id(value)));
    from_name(&format!("{field}_{value}").to_uppercase()).map(Into::into).ok_or_else(unknown)
}
