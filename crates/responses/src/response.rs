//! A run as a response.
//!
//! Words and reasoning stream as they come. Two things wait for the run's end, since the runner may yet turn them down:
//! a call, which the client would carry out, and an answer that has a schema.

use serde_json::{Value, json};
use turnlog_core::agent::{ANSWER_REFUSED, PROVIDER_STOPPED};
use turnlog_history::OpenItems;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::item_updated::Change;
use turnlog_proto::v1::part::Content;
use turnlog_proto::v1::{
    Error, Event, InteractionKind, ItemUpdated, Message, MessageKind, MessageStatus, Part, Role,
    RunCompleted, RunOptions, Usage,
};

use crate::output::Output;
use crate::{Item, Record, ids};

/// One event of a response's stream.
pub struct Frame {
    /// Its `sequence_number`.
    pub number: u64,
    /// Its `type`.
    pub kind: &'static str,
    /// All of it.
    pub json: Value,
}

/// A response, as far as its run's events have been pushed.
pub struct Response {
    /// What the log has of its request.
    pub record: Record,
    session_id: String,
    run_id: String,
    /// The object, but for its output and its usage.
    object: Value,
    /// The run's start, and the items that it was given, end here.
    input_end_seq: u64,
    client_tools: Vec<String>,
    open: OpenItems,
    output: Output,
    /// The calls that have no result.
    calls: Vec<Item>,
    /// The newest message, if it waits for the run's end.
    held: Option<Message>,
    is_truncated: bool,
    is_refused: bool,
    usage: Usage,
    frame_count: u64,
    is_over: bool,
}

impl Response {
    /// The response that this event starts, if it starts one.
    pub fn start(session_id: &str, event: &Event) -> Option<Response> {
        let Some(Body::RunStarted(started)) = &event.body else { return None };
        let assignment = started.assignment.as_ref()?;
        let record: Record = serde_json::from_str(&assignment.response_record).ok()?;
        let options = assignment.options.clone().unwrap_or_default();

        let mut object = describe(&record, &options);
        object["id"] = ids::write(ids::RESPONSE, session_id, event.seq, 0).into();
        (object["model"], object["created_at"]) = (started.agent.as_str().into(), seconds(event));

        let mut response = Response {
            record,
            session_id: session_id.to_owned(),
            run_id: event.run_id.clone(),
            object,
            input_end_seq: event.seq + 2 * u64::from(assignment.given_item_count),
            client_tools: options.client_tools.into_iter().map(|tool| tool.name).collect(),
            open: OpenItems::default(),
            output: Output::new(session_id),
            calls: Vec::new(),
            held: None,
            is_truncated: false,
            is_refused: false,
            usage: Usage::default(),
            frame_count: 0,
            is_over: false,
        };
        if response.record.background {
            response.tell("response.created", "queued");
            response.tell("response.queued", "queued");
        } else {
            response.tell("response.created", "in_progress");
        }
        response.tell("response.in_progress", "in_progress");
        Some(response)
    }

    /// Its id.
    pub fn id(&self) -> &str {
        self.object["id"].as_str().unwrap_or_default()
    }

    /// Its run.
    pub fn run_id(&self) -> &str {
        &self.run_id
    }

    /// The seq up to which the run has only what it was given. Its message, if it has one, follows.
    pub fn input_end_seq(&self) -> u64 {
        self.input_end_seq
    }

    /// Whether no later event changes it.
    pub fn is_over(&self) -> bool {
        self.is_over
    }

    /// Whether it has a use for this event.
    pub fn wants(&self, event: &Event) -> bool {
        let is_usage = matches!(event.body, Some(Body::UsageReported(_)));
        !self.is_over
            && event.run_id == self.run_id
            && event.seq > self.input_end_seq
            && (event.scope_id.is_empty() || is_usage)
    }

    /// Takes the next event that it wants, with its payloads resolved.
    pub fn push(&mut self, event: &Event) {
        match &event.body {
            Some(Body::UsageReported(report)) => self.usage += report.usage.unwrap_or_default(),
            Some(Body::ModelRequested(_)) => self.is_refused = false,
            Some(Body::ErrorNoted(noted)) => {
                self.is_refused = noted.error.as_ref().is_some_and(|error| error.code == ANSWER_REFUSED);
            }
            Some(Body::RunCompleted(completed)) => self.complete(event, completed, ""),
            Some(Body::RunFailed(failed)) => {
                let Error { code, message, .. } = failed.error.clone().unwrap_or_default();
                // The AI SDK takes no error without a type.
                self.object["error"] = json!({"type": "server_error", "code": code, "message": message});
                self.output.begin_if_silent(event.seq);
                self.end("response.failed", "failed");
            }
            // The protocol has no event for a cancel.
            Some(Body::RunCanceled(_)) => self.end("response.incomplete", "cancelled"),
            Some(Body::RunInterrupted(_)) => self.stop_short("interrupted"),
            // Such a run waits for its client, who can only answer with another request.
            Some(Body::InteractionRequested(request)) if request.kind() == InteractionKind::ClientTool => {
                self.complete(event, &RunCompleted::default(), &request.call_id);
            }
            _ => self.push_item(event),
        }
    }

    /// The events of its stream since the last call.
    pub fn take_frames(&mut self) -> Vec<Frame> {
        let frames =
            self.output.events.drain(..).zip(self.frame_count..).map(|((kind, mut json), number)| {
                (json["type"], json["sequence_number"]) = (kind.into(), number.into());
                Frame { number, kind, json }
            });
        let frames: Vec<Frame> = frames.collect();
        self.frame_count += frames.len() as u64;
        frames
    }

    /// Its output items as they now stand.
    pub fn output(&self) -> Vec<Value> {
        self.output.items()
    }

    /// The response as it now stands.
    pub fn to_json(&self) -> Value {
        let mut object = self.object.clone();
        object["output"] = self.output().into();
        object["usage"] = self.is_over.then(|| usage(self.usage)).into();
        object
    }

    fn push_item(&mut self, event: &Event) {
        let Some(item) = self.open.apply(event) else { return };
        let is_said = item.role() == Role::Assistant
            && matches!(item.kind(), MessageKind::Message | MessageKind::Reasoning);
        let is_held = self.record.is_typed && item.kind() == MessageKind::Message;

        match &event.body {
            _ if !is_said => {}
            _ if is_held && item.status() == MessageStatus::Completed => self.held = Some(item.clone()),
            _ if is_held => {}
            Some(Body::ItemUpdated(ItemUpdated { change: Some(Change::Append(part)), .. })) => {
                if let Some(Content::Text(delta)) = &part.content {
                    self.output.append(item, delta);
                }
            }
            _ => self.output.update(item),
        }

        if item.status() == MessageStatus::Completed {
            self.is_truncated = item.truncated;
            self.calls.extend(
                Item::split(&self.session_id, item, None).into_iter().filter(|item| item.call_id().is_some()),
            );
            for part in &item.parts {
                if let Some(Content::ToolResult(result)) = &part.content {
                    self.calls.retain(|call| call.call_id() != Some(&result.call_id));
                }
            }
        }
    }

    fn complete(&mut self, event: &Event, completed: &RunCompleted, awaited_call_id: &str) {
        if completed.limit_reached {
            return self.stop_short(if completed.budget_reached {
                "budget_reached"
            } else {
                "limit_reached"
            });
        }

        let mut calls = std::mem::take(&mut self.calls);
        calls.retain(|call| match call.message.parts.first().and_then(|part| part.content.as_ref()) {
            Some(Content::ToolCall(call)) => {
                self.client_tools.contains(&call.name) || call.call_id == awaited_call_id
            }
            _ => false,
        });
        // Words on the way to a call do not match the schema, and an SDK would fail to parse them.
        if let Some(mut answer) = self.held.take().filter(|_| calls.is_empty()) {
            if !completed.output.is_empty() {
                answer.parts = vec![Part::text("", &completed.output)];
            }
            self.output.update(&answer);
        }
        calls.into_iter().for_each(|call| self.output.add_call(call));

        if self.is_refused {
            self.stop_short("content_filter");
        } else if completed.reason.starts_with(PROVIDER_STOPPED) {
            self.stop_short("provider_stopped");
        } else if self.is_truncated {
            self.stop_short("max_output_tokens");
        } else {
            self.object["completed_at"] = seconds(event);
            self.end("response.completed", "completed");
        }
    }

    fn stop_short(&mut self, reason: &str) {
        self.object["incomplete_details"] = json!({"reason": reason});
        self.end("response.incomplete", "incomplete");
    }

    fn end(&mut self, kind: &'static str, status: &str) {
        self.is_over = true;
        self.output.break_off();
        self.tell(kind, status);
    }

    fn tell(&mut self, kind: &'static str, status: &str) {
        self.object["status"] = status.into();
        self.output.events.push((kind, json!({"response": self.to_json()})));
    }
}

/// The fields that follow from the request, with OpenAI's defaults for those that it lacks.
fn describe(record: &Record, options: &RunOptions) -> Value {
    let tools = options.client_tools.iter().map(|tool| {
        let parameters: Option<Value> = serde_json::from_str(&tool.parameters).ok();
        let description = Some(&tool.description).filter(|text| !text.is_empty());
        json!({"type": "function", "name": tool.name, "description": description, "parameters": parameters, "strict": tool.strict})
    });

    let mut object = json!({
        "id": null, "object": "response", "completed_at": null, "error": null, "incomplete_details": null,
        "instructions": Some(&options.instructions).filter(|text| !text.is_empty()),
        "tools": tools.collect::<Value>(), "tool_choice": "auto", "parallel_tool_calls": true, "max_tool_calls": null,
        "text": {"format": {"type": "text"}}, "reasoning": null, "max_output_tokens": null, "truncation": "auto",
        "temperature": 1.0, "top_p": 1.0, "presence_penalty": 0.0, "frequency_penalty": 0.0, "top_logprobs": 0,
        "store": true, "background": record.background, "service_tier": "default", "metadata": record.metadata,
        "conversation": record.conversation.as_ref().map(|id| json!({"id": id})),
        "previous_response_id": null, "safety_identifier": null, "prompt_cache_key": null,
    });
    record.echoed.iter().for_each(|(name, value)| object[name] = value.clone());
    object
}

fn usage(usage: Usage) -> Value {
    json!({
        "input_tokens": usage.prompt_tokens(),
        "input_tokens_details": {"cached_tokens": usage.cache_read_tokens, "cache_write_tokens": usage.cache_write_tokens},
        "output_tokens": usage.generated_tokens(),
        "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
        "total_tokens": usage.total_tokens(),
    })
}

fn seconds(event: &Event) -> Value {
    event.commit_time.unwrap_or_default().seconds.into()
}
