//! The verifier and the message list of `@ag-ui/client`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Client, Shown, arguments, text};

#[derive(Default)]
pub struct AgUi {
    run_id: Option<String>,
    /// What is open, by family and id, with its owner.
    open: BTreeMap<(String, String), Value>,
    sub_agents: BTreeSet<String>,
    /// The agent's own words, by message.
    texts: BTreeMap<String, String>,
    calls: BTreeMap<String, Call>,
    retracted: BTreeSet<String>,
    endings: BTreeMap<String, &'static str>,
}

#[derive(Default)]
struct Call {
    message_id: String,
    name: String,
    arguments: String,
    /// It has started again, so its next fragment replaces its arguments.
    is_restarted: bool,
}

impl Client for AgUi {
    fn connect(&mut self) {
        self.run_id = None;
        self.open.clear();
    }

    fn read(&mut self, event: &Value) {
        assert!(event.as_object().unwrap().values().all(|field| !field.is_null()), "{event}");
        let (family, verb) = text(event, "type").rsplit_once('_').unwrap_or_default();
        assert_eq!(self.run_id.is_none(), (family, verb) == ("RUN", "STARTED"), "{event}");

        match family {
            "RUN" => self.run(verb, event),
            "TEXT_MESSAGE" | "REASONING" | "REASONING_MESSAGE" => {
                self.bracket(family, verb, "messageId", event)
            }
            "TOOL_CALL" if verb != "RESULT" => self.bracket(family, verb, "toolCallId", event),
            "SUBAGENT" => self.bracket(family, verb, "subagentRunId", event),
            _ => {}
        }
        self.apply(event);
    }

    fn shown(&self) -> Shown {
        let texts = self.texts.values().cloned().collect();
        let mut shown = Shown { texts, endings: self.endings.clone(), ..Shown::default() };
        self.calls.values().for_each(|call| shown.add_call(&call.name, &arguments(&call.arguments)));
        shown.sorted()
    }
}

impl AgUi {
    fn run(&mut self, verb: &str, event: &Value) {
        if verb == "STARTED" {
            self.sub_agents.clear();
            self.run_id = Some(text(event, "runId").into());
            return;
        }
        assert!(self.open.is_empty(), "{:?} is open at {event}", self.open);
        let run_id = self.run_id.take().unwrap();

        let ending = match event["outcome"]["type"].as_str() {
            None => "failed",
            Some("cancelled") => "canceled",
            Some("success") if event["outcome"].get("pendingToolCallIds").is_none() => "completed",
            Some("success") => return,
            Some(_) => return assert!(event["outcome"]["interrupts"][0]["id"].is_string()),
        };
        let earlier = self.endings.insert(run_id.split('~').next().unwrap().into(), ending);
        assert!(earlier.is_none_or(|earlier| earlier == ending));
    }

    fn bracket(&mut self, family: &str, verb: &str, id_field: &str, event: &Value) {
        let (key, owner) = ((family.to_owned(), text(event, id_field).to_owned()), &event["subagentRunId"]);
        match verb {
            "START" | "STARTED" => assert_eq!(self.open.insert(key, owner.clone()), None, "{event}"),
            "CONTENT" | "ARGS" => assert_eq!(self.open.get(&key), Some(owner), "{event}"),
            _ => assert_eq!(self.open.remove(&key).as_ref(), Some(owner), "{event}"),
        }
    }

    fn apply(&mut self, event: &Value) {
        let field = |name| text(event, name);
        match field("type") {
            "TEXT_MESSAGE_START" if event["role"] == "assistant" && event["subagentRunId"].is_null() => {
                assert!(!self.retracted.contains(field("messageId")), "{event}");
                self.texts.entry(field("messageId").into()).or_default();
            }
            "TEXT_MESSAGE_CONTENT" => {
                self.texts.entry(field("messageId").into()).and_modify(|text| text.push_str(field("delta")));
            }
            "TOOL_CALL_START" => {
                let is_restarted = self.calls.contains_key(field("toolCallId"));
                let call = self.calls.entry(field("toolCallId").into()).or_default();
                (call.message_id, call.name) =
                    (field("parentMessageId").into(), field("toolCallName").into());
                call.is_restarted = is_restarted;
            }
            "TOOL_CALL_ARGS" => {
                let call = self.calls.get_mut(field("toolCallId")).unwrap();
                if std::mem::take(&mut call.is_restarted) {
                    call.arguments.clear();
                }
                call.arguments.push_str(field("delta"));
            }
            "ACTIVITY_SNAPSHOT" => {
                assert!(event["content"].is_object(), "{event}");
                self.texts.remove(field("messageId"));
                self.calls.retain(|_, call| call.message_id != field("messageId"));
                self.retracted.insert(field("messageId").into());
            }
            "SUBAGENT_STARTED" => {
                assert!(
                    event["parentSubagentRunId"]
                        .as_str()
                        .is_none_or(|parent| self.sub_agents.contains(parent))
                );
                assert!(self.sub_agents.insert(field("subagentRunId").into()), "{event}");
            }
            _ => {}
        }
    }
}
