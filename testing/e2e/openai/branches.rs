//! What a response follows: an earlier one by its id, or by an input that repeats it.

use futures::future::join_all;
use serde_json::{Value, json};
use turnlog_scripted_model::ScriptedModel;

use super::tools::{output, tools};
use super::{agent, id, last_sent, session_of, start, words};
use crate::data::{assert_sound, until_none};
use crate::runner::stage::{Chat, Stage, call, lines, say};

/// An agent that answers with all that users have said to it.
async fn parrot(stage: &Stage) -> Chat {
    let model = ScriptedModel::with(|request| {
        say(&lines(request).iter().filter_map(|line| line.strip_prefix("user: ")).collect::<String>())
    });
    stage.named("a", json!({}), model.await.unwrap()).await
}

#[tokio::test]
async fn the_newest_response_goes_on_in_its_session_and_an_older_one_branches_even_in_a_race() {
    let (stage, api) = start().await;
    let _chat = parrot(&stage).await;

    let a = api.respond(json!({"input": "A"})).await;
    let (b, c) = (api.after(&a, json!("B")).await, api.after(&a, json!("C")).await);
    assert_eq!([words(&b), words(&c), words(&api.after(&b, json!("D")).await)], ["AB", "AC", "ABD"]);
    assert!(session_of(&a) == session_of(&b) && session_of(&a) != session_of(&c));

    let rivals = join_all((0..6).map(|number| api.after(&c, json!(number.to_string())))).await;
    assert_eq!(
        Vec::from_iter(rivals.iter().map(words)),
        Vec::from_iter((0..6).map(|number| format!("AC{number}")))
    );
    assert_eq!(rivals.iter().filter(|rival| session_of(rival) == session_of(&c)).count(), 1);
    assert_sound(&stage.cluster).await;
}

#[tokio::test]
async fn a_deleted_response_leaves_every_later_context_and_the_last_takes_its_session_with_it() {
    let (stage, api) = start().await;
    let _chat = parrot(&stage).await;
    let delete =
        async |response: &Value| api.call(&format!("DELETE /responses/{}", id(response)), Value::Null).await;

    let a = api.respond(json!({"input": "A"})).await;
    let b = api.after(&a, json!("B")).await;
    let c = api.after(&b, json!("C")).await;
    delete(&a).await;
    assert_eq!(api.try_call(&format!("GET /responses/{}", id(&a)), Value::Null).await.0, 404);

    let (branch, next) = (api.after(&b, json!("D")).await, api.after(&c, json!("E")).await);
    assert_eq!([words(&branch), words(&next)], ["BD", "BCE"]);
    for response in [&b, &c, &next] {
        delete(response).await;
    }
    until_none(&stage.cluster, &format!("sessions WHERE session_id = '{}' AND head_seq > 0", session_of(&a)))
        .await;
}

#[tokio::test]
async fn a_client_that_sends_everything_each_time_has_one_session_until_it_changes_the_past() {
    let (stage, api) = start().await;
    let replies =
        [call("c", "weather", json!({"city": "Oslo"})), say("Cold."), say("Yes."), say("No."), say("Who?")];
    let chat = agent(&stage, json!({}), replies).await;
    let respond = async |input: &[Value]| api.respond(json!({"input": input, "tools": tools()})).await;

    let mut input = vec![json!({"role": "user", "content": "Weather?"})];
    let first = respond(&input).await;
    input.extend([first["output"][0].clone(), output("c", "-5")]);
    let second = respond(&input).await;
    input.extend([
        json!({"type": "item_reference", "id": second["output"][0]["id"]}),
        json!({"role": "user", "content": "Sure?"}),
    ]);
    let third = respond(&input).await;

    let mut sent = ["user: Weather?", "assistant: ", "tool: -5", "assistant: Cold.", "user: Sure?"];
    assert_eq!([session_of(&second), session_of(&third)], [session_of(&first); 2]);
    assert_eq!(last_sent(&chat), sent);

    (input[0]["content"], sent[0]) = (json!("And today?"), "user: And today?");
    let edited = respond(&input).await;
    assert_ne!(session_of(&edited), session_of(&first));
    assert_eq!(last_sent(&chat), sent);

    input[0]["content"] = json!("Weather?");
    let strangers = api.respond(json!({"input": input, "user": "bob"})).await;
    assert!(stage.client.get_session(session_of(&strangers)).await.unwrap().forked_from.is_none());
    assert_ne!(session_of(&strangers), session_of(&first));
}
