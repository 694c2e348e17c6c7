//! Function tools, which the client runs between two responses.

use serde_json::{Value, json};
use turnlog_client::v1::{Decision, InteractionKind, RunStatus};

use super::{agent, each, id, session_of, start, words};
use crate::data::assert_sound;
use crate::harness::{eventually, run};
use crate::runner::stage::{Chat, PROVIDERS, call, say};
use crate::workers::worker::{AGENT, Worker, register};

pub(super) fn tools() -> Value {
    let parameters =
        json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]});
    json!([{"type": "function", "name": "weather", "parameters": parameters, "strict": true}])
}

pub(super) fn output(call_id: &str, text: &str) -> Value {
    json!({"type": "function_call_output", "call_id": call_id, "output": text})
}

#[tokio::test]
async fn the_client_gets_its_own_valid_calls_at_once_and_the_model_their_results_with_new_instructions() {
    let (stage, api) = start().await;

    for (provider, forced) in
        PROVIDERS.into_iter().zip([r#""required""#, r#""required""#, r#"{"type":"any"}"#])
    {
        let calls = call("c1", "weather", json!({"city": "Oslo"}))
            .call("c2", "remember", json!({"note": "Hm."}))
            .call("c3", "weather", json!({"city": 5}))
            .call("c4", "weather", json!({"city": "Rome"}));
        let chat =
            agent(&stage, json!({"provider": provider, "tools": ["remember"]}), [calls, say("Pack both.")])
                .await;

        let first =
            api.respond(json!({"input": "Weather?", "tools": tools(), "tool_choice": "required"})).await;
        assert_eq!(
            (each(&first["output"], "call_id"), &first["status"]),
            (vec![&json!("c1"), &json!("c4")], &json!("completed"))
        );
        let input = [output("c4", "Hot"), output("c1", "Cold")];
        let second = api
            .respond(json!({"previous_response_id": first["id"], "input": input, "instructions": "Advise."}))
            .await;
        assert_eq!((words(&second).as_str(), session_of(&second)), ("Pack both.", session_of(&first)));

        let chat = Chat { id: session_of(&first).to_owned(), ..chat };
        let (requests, results) = (chat.requests().await, chat.results().await);
        assert_eq!(requests[0].json["tool_choice"].to_string(), forced);
        assert!(requests[1].json["tool_choice"].is_null() && requests[1].body.contains("Advise."));
        assert!(
            results[0] == "Cold" && results[2].contains("do not match") && results[3] == "Hot",
            "{results:?}"
        );
    }
    assert_sound(&stage.cluster).await;
}

#[tokio::test]
async fn a_call_that_needs_approval_reaches_the_client_only_once_it_has_it() {
    let (stage, api) = start().await;
    let calls = call("c1", "weather", json!({"city": "Oslo"})).call("c2", "weather", json!({"city": "Rome"}));
    let chat = agent(&stage, json!({"policy": {"*": "TOOL_POLICY_ASK"}}), [calls]).await;

    let response = api.respond(json!({"input": "Weather?", "tools": tools(), "background": true})).await;
    let (path, chat) =
        (format!("/responses/{}", id(&response)), Chat { id: session_of(&response).to_owned(), ..chat });
    let run_id = chat.first("the run", |event| event.starts_run()).await.run_id;

    chat.resolve(&run_id, Decision::Approved, "").await;
    assert_eq!(chat.pending(&run_id).await.call_id, "c2");
    assert_eq!(api.get(&path).await["output"], json!([]));
    chat.resolve(&run_id, Decision::Rejected, "").await;

    chat.completion_of(&run_id).await;
    assert_eq!(each(&api.get(&path).await["output"], "call_id"), ["c1"]);
}

#[tokio::test]
async fn a_worker_answers_and_one_that_waits_for_a_tool_gets_its_result_in_a_new_run() {
    let (stage, api) = start().await;
    register(&stage.client, Default::default()).await;
    let input = json!([{"role": "assistant", "content": "Hello."}, {"role": "user", "content": "List it."}]);

    let asking = async {
        let mut worker = Worker::claim(&stage.client).await;
        assert_eq!(worker.question(), "List it.");
        worker.call("c", InteractionKind::ClientTool, 0).await;
        worker
    };
    let (first, waiting) = tokio::join!(api.respond(json!({"model": AGENT, "input": input})), asking);
    assert_eq!(each(&first["output"], "name"), ["shell"]);

    let answering = async {
        let mut worker = Worker::claim(&stage.client).await;
        assert!(worker.claimed.parts.is_empty());
        worker.finish("Two files.").await;
    };
    let request = json!({"model": AGENT, "previous_response_id": first["id"], "input": [output("c", "a b")]});
    assert_eq!(words(&tokio::join!(api.respond(request), answering).0), "Two files.");

    let has_given_way = async || {
        run(&stage.client, session_of(&first), &waiting.run_id).await.status() == RunStatus::Canceled
    };
    eventually("the first run's end", async || has_given_way().await.then_some(())).await;
    assert_eq!(api.get(&format!("/responses/{}", id(&first))).await, first);
}
