//! The `ksadk-actions` format: a row for each event, with the text that ksadk's older clients display.
//!
//! The labels are in Chinese because they are the ones that ksadk gives those clients.

use serde_json::json;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Error, Event, ItemKind, Role};

use super::{event_type, is_prompt, row_id, seconds};
use crate::format::{Format, JSON_LINES, Writer};
use crate::hindsight::{Hindsight, Whole};
use crate::items::{self, Item, Items, calls, results};
use crate::value::{self, enum_word, present, stated};
use crate::view::View;

pub(crate) static FORMAT: Format = Format {
    name: "ksadk-actions",
    version: 1,
    summary: "ksadk's session event rows, with text to display",
    media_type: JSON_LINES,
    live: true,
    stateless: false,
    inline_artifacts: false,
    promises: &[
        "EventId",
        "SessionId",
        "Author",
        "EventType",
        "Content",
        "Timestamp",
        "SeqId",
        "InvocationId",
    ],
    writer: Writer::View(|session_id| {
        let actions = Actions { session_id: session_id.to_owned(), items: Items::default() };
        Hindsight::over(actions, Whole::WhereDiscarded)
    }),
};

struct Actions {
    session_id: String,
    items: Items,
}

impl View for Actions {
    fn push(&mut self, event: &Event, frames: &mut Vec<String>) {
        let Some((body, event_type)) = event.body.as_ref().and_then(|body| Some((body, event_type(body)?)))
        else {
            return;
        };
        let framework =
            event.source.as_ref().and_then(|source| stated(&source.framework)).unwrap_or("turnlog");

        let (author, event_type, text) = match &self.items.apply(event) {
            Some(item) if item.role == Role::User && is_prompt(item) && !item.is_open => {
                ("user", "user_message", items::text(item.parts))
            }
            Some(item) if is_prompt(item) => return,
            Some(item) => (framework, event_type, of_item(event, body, item)),
            None => (framework, event_type, of_run(body)),
        };
        let checkpoint_id = match body {
            Body::ContinuationCreated(created) => Some(&created.continuation_id),
            _ => None,
        };
        let parts = stated(&text).map(|text| json!([{ "text": text }]));

        let row = json!({
            "EventId": row_id(event.seq),
            "SessionId": self.session_id,
            "Author": author,
            "EventType": event_type,
            "Content": present(json!({ "parts": parts, "checkpoint_id": checkpoint_id })),
            "Timestamp": seconds(event.happened_at()),
            "SeqId": event.seq,
            "InvocationId": event.run_id,
        });
        frames.push(row.to_string());
    }

    fn is_holding(&self) -> bool {
        false
    }

    fn depends_on_ended_runs(&self) -> bool {
        false
    }
}

fn of_item(event: &Event, body: &Body, item: &Item) -> String {
    let labelled = |label: &str, parts| {
        let name = calls(parts).find_map(|(_, call)| stated(&call.name));
        name.map(|name| format!("{label}：{name}")).unwrap_or_default()
    };

    match (body, item.kind) {
        (Body::ItemFailed(failed), _) => cause(failed.error.as_ref(), "执行失败"),
        (Body::ItemCompleted(_), ItemKind::Message) => items::text(item.parts),
        (Body::ItemCompleted(_), ItemKind::ToolCall) => labelled("工具调用完成", item.parts),
        (Body::ItemCompleted(_), ItemKind::ToolResult) => {
            results(item.parts).map(|(_, result)| value::output_text(result)).collect()
        }
        (Body::ItemCompleted(_), _) => String::new(),
        (_, ItemKind::Message | ItemKind::Reasoning) => items::text(event.parts()),
        (_, ItemKind::ToolCall) => labelled("调用工具", event.parts()),
        _ => String::new(),
    }
}

fn of_run(body: &Body) -> String {
    let continuation = |name| enum_word(name, "CONTINUATION_KIND_");

    match body {
        Body::RunStarted(_) => "运行开始".into(),
        Body::RunProgress(progress) => progress.message.clone(),
        Body::ErrorNoted(noted) => cause(noted.error.as_ref(), ""),
        Body::RunInterrupted(interrupted) => stated(&interrupted.reason).unwrap_or("运行已中断").into(),
        Body::RunCompleted(_) => "运行完成".into(),
        Body::RunFailed(failed) => cause(failed.error.as_ref(), "运行失败"),
        Body::RunCanceled(canceled) => stated(&canceled.reason).unwrap_or("运行已取消").into(),
        Body::InteractionRequested(request) => {
            format!("请求审批：{}", stated(&request.subject).unwrap_or("approval"))
        }
        Body::InteractionResolved(resolved) => value::decision(resolved.decision()),
        Body::ContinuationCreated(created) => {
            format!("创建恢复点：{}", continuation(created.kind().as_str_name()))
        }
        Body::ContinuationResumed(resumed) => {
            format!("恢复执行：{}", continuation(resumed.kind().as_str_name()))
        }
        Body::CompactionStarted(_) => "上下文压缩开始".into(),
        Body::CompactionCompleted(_) => "上下文压缩完成".into(),
        Body::UsageReported(report) => {
            format!("用量上报：{} tokens", report.usage.unwrap_or_default().total_tokens())
        }
        _ => String::new(),
    }
}

fn cause(error: Option<&Error>, fallback: &str) -> String {
    error.and_then(|error| stated(&error.message)).unwrap_or(fallback).into()
}
