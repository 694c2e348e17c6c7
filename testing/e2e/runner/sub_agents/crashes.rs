//! A runner that is killed at each step of a run with two sub-agents and parallel reads.

use futures::future::join_all;
use serde_json::json;
use turnlog_scripted_model::{Gate, Reply, Request, ScriptedModel};
use turnlog_testbed::Service;

use super::within;
use crate::harness::soon;
use crate::runner::backend::Backend;
use crate::runner::stage::{Chat, Stage, cluster, merged};

/// Where the first runner is stopped: in an agent's response of that number, or in a call to a tool.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Response(&'static str, usize),
    Tool(&'static str),
}

/// One run of `lead`, which reads twice and asks `reader` at once, and then asks `writer`.
struct Scene {
    step: Step,
    gate: Gate,
    reads: Backend,
    writes: Backend,
    agents: [Chat; 3],
}

impl Scene {
    async fn new(stage: &Stage, number: usize, step: Step) -> Scene {
        let gate = Gate::new();
        let backend = async |tool| match step == Step::Tool(tool) {
            true => Backend::behind(gate.clone(), &[]).await,
            false => Backend::start(&[]).await,
        };
        let (reads, writes) = (backend("read").await, backend("write").await);
        let name = |role: &str| format!("{role}-{number}");

        let agent = async |role: &'static str, spec, calls: Reply| {
            let gate = gate.clone();
            let script = move |request: &Request| {
                let reply =
                    if request.tool_results().is_empty() { calls.clone() } else { Reply::new().text(role) };
                if step == Step::Response(role, request.index) { reply.gate(&gate) } else { reply }
            };
            stage.named(&name(role), spec, ScriptedModel::with(script).await.unwrap()).await
        };
        let read_twice =
            || Reply::new().call("a", "order", json!({"id": 1})).call("b", "order", json!({"id": 2}));
        let (reading, task) = (reads.as_tool(json!({"readOnly": true})), json!({"prompt": "Do your part."}));

        let agents = [
            agent("reader", reading.clone(), read_twice()).await,
            agent("writer", writes.as_tool(json!({})), Reply::new().call("a", "order", json!({"id": 3})))
                .await,
            agent(
                "lead",
                merged(reading, json!({"agents": [name("reader"), name("writer")]})),
                read_twice().call("c", &name("reader"), &task).call("d", &name("writer"), &task),
            )
            .await,
        ];
        Scene { step, gate, reads, writes, agents }
    }

    async fn reach_step(&self) -> String {
        let run_id = self.agents[2].send("Go").await;
        soon("the step", self.gate.reached(if self.step == Step::Tool("read") { 4 } else { 1 })).await;
        run_id
    }

    async fn check(self, run_id: String) {
        let (step, [reader, writer, lead]) = (self.step, self.agents);
        lead.completion_of(&run_id).await;

        let read = [r#"{"id":1}"#, r#"{"id":2}"#];
        assert_eq!(lead.results().await, [read[0], read[1], "reader", "writer"], "{step:?}");
        assert_eq!(within(&lead, reader).results().await, read, "{step:?}");
        let written = if step == Step::Tool("write") { "tool_outcome_unknown" } else { r#"{"id":3}"# };
        assert!(within(&lead, writer).results().await[0].starts_with(written), "{step:?}");

        assert_eq!(self.writes.received().len(), 1, "{step:?}");
        assert!((4..=8).contains(&self.reads.received().len()), "{step:?}");
    }
}

#[tokio::test]
async fn killed_at_each_step_the_run_finishes_no_unsafe_tool_runs_twice_and_each_request_is_valid() {
    let mut stage = Stage::on(cluster().env("TURNLOG_LEASE_MS", "4000")).await;
    let responses =
        ["lead", "reader", "writer"].map(|role| [0, 1].map(|number| Step::Response(role, number)));
    let steps = responses.into_iter().flatten().chain(["read", "write"].map(Step::Tool));

    let scenes = join_all(steps.enumerate().map(|(number, step)| Scene::new(&stage, number, step))).await;
    let run_ids = join_all(scenes.iter().map(Scene::reach_step)).await;
    stage.cluster.replica(Service::AgentRunner, 0).kill().await;
    scenes.iter().for_each(|scene| scene.gate.open());
    stage.cluster.restart(Service::AgentRunner, 0).await.unwrap();

    join_all(scenes.into_iter().zip(run_ids).map(|(scene, run_id)| scene.check(run_id))).await;
}
