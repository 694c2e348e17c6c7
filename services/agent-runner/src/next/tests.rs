//! A run is taken up after each single commit to its log, which no timing of a real kill could reach.

use serde_json::json;
use turnlog_model::response::Event::{Delta, Ended, Started};
use turnlog_model::response::{Answer, Block, Finish, Kind};
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{Assignment, Event, UsageReported};
use turnlog_tools::Output;

use super::{PreparedRequest, Step, draft, step};
use crate::agent::{Agent, Provisions};
use crate::recorder::Recorder;
use crate::turn::Turn;

/// A log, and what the runners that wrote it have done to the world.
#[derive(Clone)]
struct World {
    log: Vec<Body>,
    executions: Vec<String>,
    last_request: String,
}

impl World {
    fn new() -> World {
        let bodies = [
            json!({"runStarted": {}}),
            json!({"itemStarted": {"itemId": "u", "kind": 1, "role": "ROLE_USER", "parts": [{"text": "Go"}]}}),
            json!({"itemCompleted": {"itemId": "u"}}),
        ];
        let log = bodies.map(|event| serde_json::from_value::<Event>(event).unwrap().body.unwrap()).into();
        World { log, executions: Vec::new(), last_request: String::new() }
    }

    /// Works on the run, each step from a new fold, until it ends or the log has `max_events`.
    fn work(&mut self, agent: &Agent, max_events: usize) {
        while self.log.len() < max_events {
            let mut turn = Turn::new(
                turnlog_model::context::Scope { run_id: "r".into(), id: String::new() },
                Default::default(),
            );
            for (seq, body) in (1..).zip(&self.log) {
                turn.apply(&Event { seq, ..Event::new("", "r", body.clone()) });
            }

            let step = match step(&turn, agent, 0).unwrap() {
                Step::Draft => {
                    let edits = turn.context.requests.last_step.as_ref().map(|last| last.recipe.edits);
                    draft(&turn, agent, turn.context.conversation().unwrap(), edits.unwrap_or_default(), 0)
                        .unwrap()
                }
                step => step,
            };
            let commits = match step {
                Step::Write(bodies) => vec![bodies],
                Step::Ask(question) => self.ask(agent, *question),
                Step::Execute(batch) => {
                    let execution = &batch[0];
                    self.executions.push(execution.call.arguments.clone());
                    let result = execution.result(&agent.redactor, Output::success("ran"), Vec::new());
                    vec![vec![execution.starting(agent)], result]
                }
                _ => return,
            };
            for commit in commits {
                if self.log.len() < max_events {
                    self.log.extend(commit);
                }
            }
        }
    }

    /// The model makes two calls, and answers once it has their results.
    fn ask(&mut self, agent: &Agent, question: PreparedRequest) -> Vec<Vec<Body>> {
        let PreparedRequest { requested, body, mut call_ids, .. } = question;
        let block = |kind, text: &str| Block {
            kind,
            text: text.into(),
            item_data: None,
            part_data: None,
            cut_off: false,
        };
        let mut call =
            |arguments| block(Kind::Call { id: call_ids.assign(None), name: "shell".into() }, arguments);
        let blocks = match body.json.contains("tool_call_id") {
            false => vec![block(Kind::Reasoning, "Hm."), block(Kind::Text, "Wait."), call("{}"), call("{ }")],
            true => vec![block(Kind::Text, "Done.")],
        };
        self.last_request = body.json;

        let mut recorder = Recorder::new(requested.history_seq.to_string(), agent.redactor.clone(), None);
        let mut commits = vec![vec![Body::ModelRequested(requested)]];
        for (index, block) in blocks.iter().cloned().enumerate() {
            let (kind, text) = (block.kind.clone(), block.text.clone());
            for event in [Started { index, kind }, Delta { index, text }, Ended { index, block }] {
                recorder.push(event);
                commits.push(recorder.take());
            }
        }

        recorder.finish(Answer { blocks, usage: None, finish: Finish::Stop });
        commits.push([recorder.take(), vec![Body::UsageReported(UsageReported::default())]].concat());
        commits
    }
}

#[test]
fn after_a_kill_at_any_point_and_another_soon_after_the_run_completes_and_each_tool_has_run_once() {
    let spec = json!({"provider": "openai-chat", "tools": ["shell"], "policy": {"*": "TOOL_POLICY_ALLOW"}});
    let agent =
        Agent::new(&serde_json::from_value(spec).unwrap(), &Assignment::default(), Provisions::default());
    let agent = agent.unwrap();

    for (first, second) in (3..32).flat_map(|first| [0, 1, 2, 5].map(|more| (first, first + more))) {
        let mut world = World::new();
        [first, second, 200].into_iter().for_each(|max_events| world.work(&agent, max_events));

        let count = |words: &str| world.last_request.matches(words).count();
        assert!(matches!(world.log.last(), Some(Body::RunCompleted(_))), "killed at {first} and {second}");
        assert_eq!(world.executions, ["{}", "{ }"], "killed at {first} and {second}");
        assert_eq!(
            (count("Wait."), count("Done."), count(r#""ran""#) + count("tool_outcome_unknown")),
            (1, 0, 2)
        );
    }
}
