//! Event bodies, briefly.

use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::item_updated::Change;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::*;

pub fn start() -> Body {
    Body::RunStarted(RunStarted::default())
}

pub fn progress() -> Body {
    Body::RunProgress(RunProgress::default())
}

pub fn interrupt() -> Body {
    Body::RunInterrupted(RunInterrupted::default())
}

pub fn finish(outputs: &[(&str, &str)]) -> Body {
    let output = |&(item, part): &(&str, &str)| OutputRef {
        item_id: item.into(),
        part_id: part.into(),
        ..Default::default()
    };
    Body::RunCompleted(RunCompleted {
        output_refs: outputs.iter().map(output).collect(),
        ..Default::default()
    })
}

pub fn enter(parent: &str) -> Body {
    Body::ScopeStarted(ScopeStarted { parent_scope_id: parent.into(), ..Default::default() })
}

pub fn leave() -> Body {
    Body::ScopeEnded(ScopeEnded::default())
}

pub fn open(item: &str, parts: Vec<Part>) -> Body {
    Body::ItemStarted(ItemStarted {
        item_id: item.into(),
        kind: ItemKind::Message.into(),
        parts,
        ..Default::default()
    })
}

pub fn update(item: &str, change: Change) -> Body {
    Body::ItemUpdated(ItemUpdated { item_id: item.into(), change: Some(change), ..Default::default() })
}

pub fn append(item: &str, part: Part) -> Body {
    update(item, Change::Append(part))
}

pub fn replace_all(item: &str, parts: Vec<Part>) -> Body {
    Body::ItemSnapshotReplaced(ItemSnapshotReplaced { item_id: item.into(), parts, ..Default::default() })
}

pub fn close(item: &str, snapshot: Option<Vec<Part>>) -> Body {
    let snapshot = snapshot.map(|parts| Snapshot { parts });
    Body::ItemCompleted(ItemCompleted { item_id: item.into(), snapshot, ..Default::default() })
}

pub fn fail(item: &str, kind: ItemKind) -> Body {
    Body::ItemFailed(ItemFailed { item_id: item.into(), kind: kind.into(), error: None })
}

pub fn ask(id: &str) -> Body {
    let kind = InteractionKind::Approval.into();
    Body::InteractionRequested(InteractionRequested { interaction_id: id.into(), kind, ..Default::default() })
}

pub fn resolve(id: &str, kind: InteractionKind) -> Body {
    let (interaction_id, kind, decision) = (id.into(), kind.into(), Decision::Approved.into());
    Body::InteractionResolved(InteractionResolved { interaction_id, kind, decision, ..Default::default() })
}

pub fn checkpoint(id: &str) -> Body {
    let kind = ContinuationKind::GraphCheckpoint.into();
    Body::ContinuationCreated(ContinuationCreated { continuation_id: id.into(), kind, ..Default::default() })
}

pub fn resume(id: &str, kind: ContinuationKind) -> Body {
    Body::ContinuationResumed(ContinuationResumed {
        continuation_id: id.into(),
        kind: kind.into(),
        ..Default::default()
    })
}

pub fn run_tool(call_id: &str, timeout_ms: u32) -> Body {
    Body::ToolStarting(ToolStarting { call_id: call_id.into(), timeout_ms, ..Default::default() })
}

pub fn queue(input_id: &str) -> Body {
    Body::InputQueued(InputQueued { input_id: input_id.into(), ..Default::default() })
}

pub fn withdraw(input_id: &str) -> Body {
    Body::InputWithdrawn(InputWithdrawn { input_id: input_id.into() })
}

pub fn text(text: &str) -> Part {
    Part::text("p", text)
}

pub fn data(json: &str) -> Part {
    Part::new("p", Content::Data(json.into()))
}

pub fn call(call_id: &str, arguments: &str, arguments_complete: bool) -> Part {
    let call = ToolCall {
        call_id: call_id.into(),
        arguments: arguments.into(),
        arguments_complete,
        ..Default::default()
    };
    Part::new("p", Content::ToolCall(call))
}

pub fn result(call_id: &str) -> Part {
    Part::new("p", Content::ToolResult(ToolResult { call_id: call_id.into(), ..Default::default() }))
}
