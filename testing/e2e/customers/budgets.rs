//! Budgets for a tenant and for its end users.

use futures::future::join_all;
use serde_json::{Value, json};
use turnlog_testbed::Service;

use super::ledger::billed;
use super::shop::{Customer, RESPONSE_TOKENS, Shop, said};
use crate::front_ends::{deltas, frames};
use crate::harness::{eventually, read_until};
use crate::runner::stage::cluster;

async fn set(shop: &Shop, options: &str) {
    shop.command(&Vec::from_iter(["budgets", "set"].into_iter().chain(options.split(' ')))).await.success();
}

/// Why a new chat gets no answer, if it gets none.
async fn refusal(customer: &Customer<'_>) -> Option<String> {
    let frames = customer.say(&uuid::Uuid::new_v4().to_string(), "1", "Hi").await;
    let error = frames.iter().find_map(|frame| frame["errorText"].as_str().map(str::to_owned));
    assert_eq!(error.is_some(), deltas(&frames).is_empty(), "{frames:?}");
    error
}

#[tokio::test]
async fn an_end_users_own_budget_goes_before_the_default_and_the_page_is_told_why() {
    let shop = Shop::open().await;
    let (ada, bob) = (shop.customer("ada").await, shop.customer("bob").await);
    set(&shop, "--each-end-user --tokens 100 --per day").await;
    set(&shop, "--end-user bob --tokens 200 --per day").await;

    let used_up = Some("this user's daily budget is used up; it starts again at midnight UTC".to_owned());
    assert_eq!([refusal(&ada).await, refusal(&ada).await], [None, used_up.clone()]);
    assert_eq!(
        [refusal(&bob).await, refusal(&bob).await, refusal(&bob).await],
        [None, None, used_up.clone()]
    );

    let body = json!({"threadId": "s", "messages": [{"id": "1", "role": "user", "content": "Hi"}]});
    let ending = frames(ada.post("ag-ui", body).await).await.pop().unwrap();
    assert_eq!((&ending["code"], &ending["message"]), (&json!("run_blocked"), &json!(used_up)));
    assert_eq!(ada.load("s", "ai-sdk-messages").await[1]["metadata"]["error"]["message"], json!(used_up));

    let listed = shop.command(&["budgets", "list", "--end-user", "ada", "--json"]).await.success();
    assert_eq!(serde_json::from_str::<Value>(&listed).unwrap()["spent"]["inputTokens"], "100");
    let delete = ["budgets", "delete", "--each-end-user", "--per", "day"];
    let deleted = shop.command(&[&delete[..], &["--json"]].concat()).await.success();
    assert_eq!(serde_json::from_str::<Value>(&deleted).unwrap()["existed"], true);
    shop.command(&delete).await.fails_with(&["no such budget"]);
    assert_eq!(refusal(&ada).await, None);
}

#[tokio::test]
async fn a_budget_in_dollars_is_checked_within_a_run_and_deleting_chats_does_not_refill_it() {
    let prices = json!({"input": 10_000, "output": 0});
    let shop = Shop::on(cluster(), json!({"prices": prices})).await;
    let ada = shop.customer("ada").await;
    set(&shop, "--usd 1 --per month").await;

    let stopped = ada.say("s", "1", "Write this down").await;
    assert!(stopped.iter().any(|frame| frame["type"] == "tool-output-available"), "{stopped:?}");
    assert_eq!(shop.agent.model.requests().len(), 1);

    ada.client.delete_session("s").await.unwrap();
    assert!(refusal(&ada).await.unwrap().starts_with("the service's monthly budget is used up"));
}

#[tokio::test]
async fn a_budget_in_dollars_does_not_let_a_model_with_no_price_run_for_free() {
    let shop = Shop::open().await;
    let ada = shop.customer("ada").await;
    set(&shop, "--usd 100 --per day").await;

    assert_eq!(refusal(&ada).await, None);
    assert!(refusal(&ada).await.unwrap().contains("no prices for its model"));
}

#[tokio::test]
async fn twenty_sessions_on_two_runners_pass_a_budget_by_no_more_than_the_responses_under_way() {
    const SESSIONS: u64 = 20;
    const ALLOWED_RESPONSES: u64 = 50;
    let shop = Shop::on(cluster().replicas(Service::AgentRunner, 2), json!({})).await;
    let ada = shop.customer("ada").await;
    set(&shop, &format!("--end-user ada --tokens {} --per month", ALLOWED_RESPONSES * RESPONSE_TOKENS)).await;

    let chat_until_refused = async |session: u64| {
        for turn in 0.. {
            if deltas(&ada.say(&session.to_string(), &format!("m{turn}"), "Hi").await).is_empty() {
                break;
            }
        }
    };
    join_all((0..SESSIONS).map(chat_until_refused)).await;

    // The last that was allowed began with at most one under way in each other session.
    let response_count = shop.agent.model.requests().len() as u64;
    assert!((ALLOWED_RESPONSES..ALLOWED_RESPONSES + SESSIONS).contains(&response_count), "{response_count}");
    assert_eq!(billed(&shop).await, response_count * RESPONSE_TOKENS);
}

#[tokio::test]
async fn stopping_an_answer_does_not_get_round_a_budget() {
    let shop = Shop::open().await;
    let ada = shop.customer("ada").await;
    set(&shop, "--each-end-user --tokens 10 --per day").await;

    read_until(&mut ada.begin("s", said("1", "Hang on")).await, "Hmm").await;
    shop.command(&["sessions", "cancel", "s"]).await.success();
    eventually("the estimate", async || (billed(&shop).await > 10).then_some(())).await;

    assert!(refusal(&ada).await.is_some());
    crate::data::assert_sound(&shop.stage.cluster).await;
}
