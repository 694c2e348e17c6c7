//! Calls by HTTP, and their answers as a client of the release reads them.

use prost_reflect::{DescriptorPool, DeserializeOptions, DynamicMessage, MessageDescriptor};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use turnlog_testbed::Cluster;

use super::{Manifest, sha256};

/// Clients only hand these back, so their values may change.
const OPAQUE_FIELDS: [&str; 2] = ["nextPageToken", "sseId"];
/// What `GetQuotas` measures at the moment.
const PASSING_FIELDS: [&str; 2] = ["used", "measureTime"];
/// A longer text is pinned by its hash.
const LONG_TEXT_BYTES: usize = 16 * 1_024;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Call {
    /// A name in the manifest's keys.
    pub key: String,
    pub path: String,
    /// Null makes it a `GET`, and a string is sent as it is.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub body: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_event_id: Option<String>,
}

/// A line of the file `calls.jsonl`.
#[derive(Deserialize, Serialize)]
pub struct Exchange {
    #[serde(flatten)]
    pub call: Call,
    pub answer: Value,
}

impl Call {
    pub fn get(key: &str, path: impl Into<String>) -> Call {
        Call { key: key.into(), path: path.into(), body: Value::Null, last_event_id: None }
    }

    /// A call of a method, which is named as in `Session/GetRun`.
    pub fn method(key: &str, method: &str, body: Value) -> Call {
        Call { body, ..Call::get(key, format!("/turnlog.v1.{}", method.replace('/', "Service/"))) }
    }

    /// The answer as JSON. That of a failure is its status and its reason, under `refused`.
    pub async fn send(&self, cluster: &Cluster, manifest: &Manifest) -> Value {
        let is_read = self.body.is_null() || self.path.contains("SessionService");
        let url =
            format!("{}{}", if is_read { cluster.projector_url() } else { cluster.ingest_url() }, self.path);

        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        let mut request = match &self.body {
            Value::Null => http.get(url),
            Value::String(text) => http.post(url).body(text.clone()),
            body => http.post(url).json(body),
        };
        if let Some(id) = &self.last_event_id {
            request = request.header("last-event-id", id);
        }
        read(request.bearer_auth(&manifest.keys[&self.key]).send().await.unwrap()).await
    }

    /// The answer to a call that must succeed.
    pub async fn succeed(&self, cluster: &Cluster, manifest: &Manifest) -> Value {
        let answer = self.send(cluster, manifest).await;
        assert!(answer.get("refused").is_none(), "{} {:.300}: {answer}", self.path, self.body.to_string());
        answer
    }

    /// What is pinned of an answer. Fields that the release's descriptors lack are left out, as its clients would.
    pub fn pinned(&self, mut answer: Value, descriptors: &DescriptorPool) -> Value {
        if let Some(message) = self.answer_type(descriptors).filter(|_| answer.get("refused").is_none()) {
            let options = DeserializeOptions::new().deny_unknown_fields(false);
            answer = json!(DynamicMessage::deserialize_with_options(message, answer, &options).unwrap());
        }
        steady(&mut answer);
        answer
    }

    fn answer_type(&self, descriptors: &DescriptorPool) -> Option<MessageDescriptor> {
        if self.path.starts_with("/v1/import") {
            return descriptors.get_message_by_name("turnlog.v1.ImportSummary");
        }
        let (service, name) = self.path[1..].split_once('/')?;
        let method = descriptors.get_service_by_name(service)?.methods().find(|method| method.name() == name);
        Some(method?.output())
    }
}

impl Exchange {
    /// Where today's answer departs from the pinned one, if it does.
    pub fn departure(&self, mut answer: Value, descriptors: &DescriptorPool) -> Option<String> {
        if descriptors.get_enum_by_name("turnlog.v1.TitleSource").is_none() {
            drop_derived_titles(&mut answer);
        }
        // Proto3 JSON leaves out a default, so there a known field that appears is one that has changed.
        let may_add = self.call.answer_type(descriptors).is_none();
        let mut answer = self.call.pinned(answer, descriptors);
        if self.call.path.ends_with("/ListSessions") {
            allow_earlier_dates(&self.answer, &mut answer);
        }

        let place = departure(&self.answer, &answer, may_add)?;
        Some(format!("{} {:.200}: answer{place}", self.call.path, self.call.body.to_string()))
    }
}

/// A session that a release gave no title has one from its first message.
fn drop_derived_titles(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_derived_titles),
        Value::Object(fields)
            if fields.get("titleSource").is_some_and(|source| source == "TITLE_SOURCE_FIRST_MESSAGE") =>
        {
            fields.remove("title");
        }
        Value::Object(fields) => fields.values_mut().for_each(drop_derived_titles),
        _ => {}
    }
}

/// A session that is dated by its producer's times may be older than a release said, and so later in a list.
fn allow_earlier_dates(pinned: &Value, now: &mut Value) {
    let (Some(pinned), Some(now)) = (pinned["sessions"].as_array(), now["sessions"].as_array_mut()) else {
        return;
    };
    let time = |value: &Value| value.as_str()?.parse::<jiff::Timestamp>().ok();

    for session in now.iter_mut() {
        let Some(before) = pinned.iter().find(|before| before["sessionId"] == session["sessionId"]) else {
            continue;
        };
        let has_own_times = session.get("framework").is_some();
        for field in ["createTime", "updateTime"] {
            if has_own_times && time(&session[field]) < time(&before[field]) {
                session[field] = before[field].clone();
            }
        }
    }
    now.sort_by_key(|session| std::cmp::Reverse(time(&session["createTime"])));
}

async fn read(response: reqwest::Response) -> Value {
    let status = response.status();
    let media_type = response.headers().get("content-type").map(|value| value.to_str().unwrap().to_owned());
    let text = response.text().await.unwrap();
    let parse = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| json!(text));

    match media_type.unwrap_or_default().split(';').next().unwrap() {
        _ if !status.is_success() => json!({"refused": status.as_u16(), "reason": parse(&text)["reason"]}),
        "application/x-ndjson" => text.lines().map(parse).collect(),
        "text/event-stream" => {
            let frame = |frame: &str| {
                let field =
                    |name: &str| frame.lines().find_map(|line| Some(line.strip_prefix(name)?.trim_start()));
                Some(json!({"sseId": field("id:"), "data": parse(field("data:")?)}))
            };
            text.split("\n\n").filter_map(frame).collect()
        }
        _ => parse(&text),
    }
}

/// Takes out what may differ between two right answers, and shortens long texts.
fn steady(value: &mut Value) {
    match value {
        Value::String(text) if text.len() > LONG_TEXT_BYTES => *text = format!("sha256:{}", sha256(&*text)),
        Value::Array(items) => items.iter_mut().for_each(steady),
        Value::Object(fields) => {
            fields.retain(|name, _| !PASSING_FIELDS.contains(&name.as_str()));
            for (name, field) in fields {
                if OPAQUE_FIELDS.contains(&name.as_str()) && field.is_string() {
                    *field = json!("opaque");
                }
                steady(field);
            }
        }
        _ => {}
    }
}

fn departure(pinned: &Value, now: &Value, may_add: bool) -> Option<String> {
    match (pinned, now) {
        (Value::Object(pinned), Value::Object(now)) => {
            let added = now.keys().filter(|_| !may_add);
            pinned.keys().chain(added).find_map(|name| match (pinned.get(name), now.get(name)) {
                (Some(pinned), Some(now)) => Some(format!(".{name}{}", departure(pinned, now, may_add)?)),
                (_, Some(now)) => Some(format!(".{name} was not set, and is {:.200}", now.to_string())),
                (_, None) => Some(format!(".{name} is lost")),
            })
        }
        (Value::Array(pinned), Value::Array(now)) => {
            let mut pairs = pinned.iter().zip(now).enumerate();
            let changed = pairs.find_map(|(index, (pinned, now))| {
                Some(format!("[{index}]{}", departure(pinned, now, may_add)?))
            });
            let counts = format!(" had {} entries, and has {}", pinned.len(), now.len());
            changed.or((pinned.len() != now.len()).then_some(counts))
        }
        _ => (pinned != now)
            .then(|| format!(" was {:.200}, and is {:.200}", pinned.to_string(), now.to_string())),
    }
}

#[test]
fn an_added_field_is_no_departure_but_a_lost_or_changed_one_is() {
    let descriptors = DescriptorPool::decode(turnlog_proto::DESCRIPTORS).unwrap();
    let method = Call::method("acme", "Session/GetSession", json!({}));

    for (call, is_proto) in [(method, true), (Call::get("acme", "/v1/sessions/s/export"), false)] {
        let pinned = Exchange { call, answer: json!({"session": {"title": "a", "agent": "b"}}) };
        let departs = |session: Value| pinned.departure(json!({"session": session}), &descriptors).is_some();

        assert!(!departs(json!({"title": "a", "agent": "b", "addedLater": 1})));
        assert!(departs(json!({"title": "a"})));
        assert!(departs(json!({"title": "a", "agent": "c"})));
        assert_eq!(departs(json!({"title": "a", "agent": "b", "endUser": "was empty"})), is_proto);
    }
    assert!(departure(&json!([1]), &json!([1, 2]), true).is_some());
}
