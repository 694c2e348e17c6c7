//! OpenAI's API, by plain HTTP. `scripts/interop` has the real SDKs.

mod branches;
mod conversations;
mod refusals;
mod responses;
mod retries;
mod streams;
mod tools;

use reqwest::RequestBuilder;
use serde_json::{Value, json};
use turnlog_scripted_model::Reply;
use turnlog_testbed::Cluster;

use crate::harness::{self, http, soon};
use crate::runner::stage::{self, Chat, Stage, merged};

/// A tenant's client of the API.
pub struct Api {
    url: String,
    key: String,
}

/// A cluster with a runner, and a client of it.
async fn start() -> (Stage, Api) {
    let (cluster, tenant) = harness::start_with(stage::cluster()).await;
    let api = Api::new(&cluster, &tenant.api_key);
    (Stage::set(cluster, tenant.client).await, api)
}

/// Makes the agent `a`.
async fn agent(stage: &Stage, spec: Value, replies: impl IntoIterator<Item = Reply>) -> Chat {
    stage.named("a", spec, turnlog_scripted_model::ScriptedModel::replying(replies).await.unwrap()).await
}

impl Api {
    pub fn new(cluster: &Cluster, key: &str) -> Api {
        Api { url: cluster.ingest_url().to_owned(), key: key.to_owned() }
    }

    /// `call` is a verb and a path under `/v1`.
    fn request(&self, call: &str, body: &Value) -> RequestBuilder {
        let (verb, path) = call.split_once(' ').unwrap();
        let request =
            http().request(verb.parse().unwrap(), format!("{}/v1{path}", self.url)).bearer_auth(&self.key);
        if body.is_null() { request } else { request.body(body.to_string()) }
    }

    pub async fn try_call(&self, call: &str, body: Value) -> (u16, Value) {
        answer(self.request(call, &body)).await
    }

    async fn call(&self, call: &str, body: Value) -> Value {
        let (status, answer) = self.try_call(call, body).await;
        assert_eq!(status, 200, "{call}: {answer}");
        answer
    }

    async fn get(&self, path: &str) -> Value {
        self.call(&format!("GET {path}"), Value::Null).await
    }

    /// A response of the agent `a`.
    async fn respond(&self, fields: Value) -> Value {
        self.call("POST /responses", merged(json!({"model": "a"}), fields)).await
    }

    async fn after(&self, previous: &Value, input: Value) -> Value {
        self.respond(json!({"previous_response_id": previous["id"], "input": input})).await
    }

    /// The events of a response's stream, with this further query.
    async fn events(&self, id: &str, query: &str) -> Vec<Value> {
        let request = self.request(&format!("GET /responses/{id}?stream=true{query}"), &Value::Null);
        events_in(&soon("the stream", async { request.send().await.unwrap().text().await.unwrap() }).await)
    }
}

async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = soon("an answer", request.send()).await.unwrap();
    (response.status().as_u16(), serde_json::from_str(&response.text().await.unwrap()).unwrap())
}

fn events_in(stream: &str) -> Vec<Value> {
    stream.lines().filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok()).collect()
}

fn id(object: &Value) -> &str {
    object["id"].as_str().unwrap()
}

fn session_of(response: &Value) -> &str {
    id(response).splitn(3, '_').nth(2).unwrap()
}

/// As the SDKs' `output_text`.
fn words(response: &Value) -> String {
    let content = response["output"].as_array().unwrap().iter().filter_map(|item| item["content"].as_array());
    content.flatten().map(|entry| entry["text"].as_str().unwrap()).collect()
}

/// One field of each entry of a list.
fn each<'a>(list: &'a Value, name: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|entry| &entry[name]).collect()
}

/// What an `openai-chat` model was last sent.
fn last_sent(chat: &Chat) -> Vec<String> {
    stage::lines(&chat.model.requests().pop().unwrap())
}
