//! A case for every method and route. It says again who may call it, so a wrong line in the policy fails here.
//!
//! In a request, `$NAME` is a busy session, an agent, a secret and an end user. `$NAME-idle` is a session with one finished
//! turn, and `$NAME-waiting` one whose run waits for a worker. `$BLOB`, `$KEY`, `$HOOK` and `$RESPONSE` are the ids
//! of a blob, a key, a webhook and one of OpenAI's responses.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use turnlog_client::v1::{KeyScope, TokenRight};

pub struct Case {
    /// As in the policy.
    pub name: &'static str,
    /// The least scope that may call it. With none, it is the operator's alone.
    pub scope: Option<KeyScope>,
    /// The rights that a browser token needs for it. With none, no token may call it.
    pub rights: &'static [TokenRight],
    /// A route's path and query.
    pub path: &'static str,
    /// A method's request as proto3 JSON, or a route's body.
    pub body: Value,
    /// What its own tenant is answered: `ok`, or a reason.
    pub outcome: &'static str,
    /// It answers with a stream that does not end.
    pub is_endless: bool,
    /// The operator may also call it outside any tenant.
    pub spans_tenants: bool,
    /// It takes no credential.
    pub is_for_anyone: bool,
}

#[rustfmt::skip]
pub fn all() -> Vec<Case> {
    use TokenRight::{Answer, Cancel, Manage, Read, Send};

    let event = json!({"eventId": "e1", "runId": "new", "runStarted": {}});
    let append = json!({"sessionId": "$NAME", "events": [event]});
    let import = json!({"sessionId": "$NAME", "data": BASE64_STANDARD.encode(event.to_string())});
    let (session, named) = (json!({"sessionId": "$NAME"}), json!({"name": "$NAME"}));
    let webhook = json!({"webhookId": "$HOOK"});
    let lease = json!({"sessionId": "$NAME", "runId": "r", "leaseToken": 1});
    let words = json!([{"type": "text", "text": "Hello"}]);
    let of_run = |more: Value| {
        let mut request = json!({"sessionId": "$NAME", "runId": "r"});
        request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        request
    };

    vec![
        write("IngestService/Append", &append),
        write("IngestService/AppendStream", &json!({"append": append})),
        write("IngestService/Import", &import),
        write("IngestService/AppendTranscript", &json!({"sessionId": "$NAME", "lines": ["{}"]})).gives("source_mismatch"),
        write("IngestService/KeepAlive", &lease),
        write("IngestService/AcquireLease", &of_run(json!({"holder": "rival"}))).gives("lease_held"),
        write("IngestService/RenewLease", &lease),
        write("IngestService/ReleaseLease", &lease),
        write("IngestService/PutBlob", &json!({"content": "aGk="})),
        write("POST /v1/import", &event).at("/v1/import?session=$NAME"),
        write("POST /v1/blobs", &event).at("/v1/blobs"),
        write("WorkerService/ClaimRun", &json!({"agent": "$NAME"})),
        write("WorkerService/TakeSteering", &of_run(json!({"leaseToken": 1, "inputId": "queued"})))
            .gives("input_not_queued"),

        write("ControlService/SendMessage", &json!({"sessionId": "$NAME", "parts": [{"text": "Hi"}]}))
            .token(&[Send]),
        write("ControlService/WithdrawMessage", &json!({"sessionId": "$NAME", "inputId": "queued"})).token(&[Cancel]),
        write("ControlService/ClearContext", &json!({"sessionId": "$NAME-idle"})),
        write("ControlService/Rewind", &json!({"sessionId": "$NAME-idle", "runId": "done"})),
        write("ControlService/Compact", &session),
        write("ControlService/ClaimCall", &of_run(json!({"interactionId": "tool"}))).token(&[Answer]),
        write("ControlService/Cancel", &session).token(&[Cancel]),
        write("ControlService/Answer", &of_run(json!({"interactionId": "ask", "decision": 1}))).token(&[Answer]),
        write("ControlService/Fork", &json!({"sessionId": "$NAME", "newSessionId": "$NAME-fork"})),
        write("ControlService/UpdateSession", &json!({"sessionId": "$NAME", "title": "changed"})).token(&[Manage]),
        write("ControlService/PutFeedback", &of_run(json!({"name": "thumbs", "value": 1}))).token(&[Send]),
        write("ControlService/DeleteSession", &session).token(&[Manage]),
        write("POST /v1/agents/{name}/ag-ui", &json!({
            "threadId": "$NAME-idle", "messages": [{"id": "1", "role": "user", "content": words}],
        })).at("/v1/agents/$NAME/ag-ui").token(&[Send, Read]).endless(),
        write("POST /v1/agents/{name}/ai-sdk", &json!({
            "id": "$NAME-idle", "messages": [{"id": "1", "role": "user", "parts": words}],
        })).at("/v1/agents/$NAME/ai-sdk").token(&[Send, Read]).endless(),
        read("GET /v1/agents/{name}/ai-sdk/{id}/stream", &Value::Null)
            .at("/v1/agents/$NAME/ai-sdk/$NAME/stream").token(&[Read]).endless(),

        write("POST /v1/responses", &json!({
            "model": "$NAME", "conversation": "$NAME-idle", "input": [{"id": "msg_3_$NAME"}], "background": true,
        })),
        read("GET /v1/responses/{id}", &Value::Null).at("/v1/responses/$RESPONSE"),
        write("DELETE /v1/responses/{id}", &Value::Null).at("/v1/responses/$RESPONSE"),
        write("POST /v1/responses/{id}/cancel", &Value::Null).at("/v1/responses/$RESPONSE/cancel"),
        read("GET /v1/responses/{id}/input_items", &Value::Null).at("/v1/responses/$RESPONSE/input_items"),
        write("POST /v1/conversations", &json!({})),
        read("GET /v1/conversations/{id}", &Value::Null).at("/v1/conversations/$NAME"),
        write("POST /v1/conversations/{id}", &json!({"metadata": {"a": "b"}})).at("/v1/conversations/$NAME"),
        write("DELETE /v1/conversations/{id}", &Value::Null).at("/v1/conversations/$NAME"),
        write("POST /v1/conversations/{id}/items", &json!({"items": "Hi"})).at("/v1/conversations/$NAME-idle/items"),
        read("GET /v1/conversations/{id}/items", &Value::Null).at("/v1/conversations/$NAME/items"),
        read("GET /v1/conversations/{id}/items/{item}", &Value::Null).at("/v1/conversations/$NAME/items/msg_3_$NAME"),
        write("DELETE /v1/conversations/{id}/items/{item}", &Value::Null)
            .at("/v1/conversations/$NAME-idle/items/msg_3_$NAME-idle"),
        read("GET /v1/models", &Value::Null),
        read("GET /v1/models/{id}", &Value::Null).at("/v1/models/$NAME"),

        read("SessionService/GetSession", &session).token(&[Read]),
        read("SessionService/ListSessions", &json!({"pageSize": 1000})).token(&[Read]),
        read("SessionService/SearchMessages", &json!({"query": "words", "pageSize": 1000})).token(&[Read]),
        read("SessionService/ListUsage", &json!({"groupBy": [2, 3], "pageSize": 1000})),
        read("SessionService/ListUsage", &json!({"groupBy": [4, 5, 6], "pageSize": 1000})),
        read("SessionService/SearchRuns", &json!({"pageSize": 1000})),
        read("SessionService/GetStatistics", &json!({"subject": 3, "pageSize": 1000})),
        read("SessionService/ListChanges", &json!({"pageSize": 1000, "filter": {"types": ["session.created"]}})),
        read("SessionService/SubscribeChanges", &json!({"filter": {"types": ["session.created"]}})).endless(),
        read("SessionService/GetRun", &of_run(json!({}))).token(&[Read]),
        read("SessionService/ListRuns", &session).token(&[Read]),
        read("SessionService/GetEvent", &json!({"sessionId": "$NAME", "seq": 3})),
        read("SessionService/ListEvents", &session),
        read("SessionService/GetMessage", &json!({"sessionId": "$NAME", "seq": 3})).token(&[Read]),
        read("SessionService/ListMessages", &session).token(&[Read]),
        read("SessionService/ReadPart", &json!({"sessionId": "$NAME", "seq": 3, "partId": "text"})).token(&[Read]),
        read("SessionService/GetModelRequest", &session).gives("not_found"),
        read("SessionService/ListCheckpoints", &session),
        read("SessionService/ListTranscripts", &session),
        read("GET /v1/sessions/{id}/transcript", &Value::Null).at("/v1/sessions/$NAME/transcript"),
        read("SessionService/GetBlob", &json!({"blobId": "$BLOB"})),
        read("SessionService/Subscribe", &session).endless(),
        read("GET /v1/sessions/{id}/stream", &Value::Null)
            .at("/v1/sessions/$NAME/stream?format=ag-ui&follow=false").token(&[Read]),
        read("GET /v1/sessions/{id}/export", &Value::Null)
            .at("/v1/sessions/$NAME/export?format=messages").token(&[Read]),
        read("GET /v1/blobs/{id}", &Value::Null).at("/v1/blobs/$BLOB?session=$NAME").token(&[Read]),

        admin("AdminService/ApplyAgent", &json!({"name": "$NAME", "spec": {"description": "changed"}})),
        read("AdminService/GetAgent", &named),
        read("AdminService/ListAgents", &json!({})),
        admin("AdminService/PutSecret", &json!({"name": "$NAME", "value": "changed"})),
        admin("AdminService/DeleteSecret", &named),
        admin("AdminService/ListSecrets", &json!({})),
        admin("AdminService/PutSecret", &json!({"endUser": "$NAME", "name": "$NAME", "value": "changed"})),
        admin("AdminService/DeleteSecret", &json!({"endUser": "$NAME", "name": "$NAME"})),
        admin("AdminService/ListSecrets", &json!({"endUser": "$NAME"})),
        admin("AdminService/CreateWebhook", &json!({"url": "http://127.0.0.1/$NAME"})),
        admin("AdminService/ListWebhooks", &json!({})),
        admin("AdminService/DeleteWebhook", &webhook),
        admin("AdminService/RotateWebhookSecret", &webhook),
        admin("AdminService/ListDeliveries", &webhook),
        admin("AdminService/Redeliver", &webhook),
        read("AdminService/ListNotes", &json!({"pageSize": 1000})),
        write("AdminService/DeleteNotes", &json!({"filter": {"sessionId": "$NAME", "workspace": "$NAME"}})),
        admin("AdminService/SetBudget", &json!({"budget": {"endUser": "$NAME", "period": 1, "maxTokens": 1}})),
        read("AdminService/ListBudgets", &json!({"pageSize": 1000})),
        read("AdminService/ListEndUserSessions", &json!({"endUser": "ada"})),
        write("AdminService/DeleteEndUser", &json!({"endUser": "$NAME"})),
        read("AdminService/GetRetention", &json!({})),
        admin("AdminService/SetRetention", &json!({"retention": {"idleSeconds": 86_400}})),
        read("AdminService/GetQuotas", &json!({})),
        admin("AdminService/CreateKey", &json!({"name": "$NAME", "scope": 1})),
        admin("AdminService/ListKeys", &json!({"pageSize": 1000})),
        admin("AdminService/RevokeKey", &json!({"keyId": "$KEY"})),
        read("AdminService/CreateToken", &json!({"grant": {"sessionId": "$NAME", "rights": [1]}})),
        Case { spans_tenants: true, ..admin("AdminService/ListAuditEntries", &json!({"pageSize": 1000})) },
        Case { spans_tenants: true, ..read("AdminService/GetCaller", &json!({})).token(&[Read]) },
        admin("AdminService/SetIdentityProvider", &json!({})),
        admin("AdminService/GetIdentityProvider", &json!({})),
        anyone("AdminService/BeginSignIn"),
        anyone("AdminService/FinishSignIn"),

        operator("AdminService/CreateTenant"),
        operator("AdminService/ListTenants"),
        operator("AdminService/SuspendTenant"),
        operator("AdminService/ResumeTenant"),
        operator("SessionService/ListTenantUsage"),
        operator("AdminService/StartRebuild"),
        operator("AdminService/GetRebuild"),
        operator("AdminService/MoveBlobs"),
        operator("AdminService/SetQuotas"),
        operator("AdminService/DeleteTenant"),
        operator("AdminService/ExportTenant"),
        operator("AdminService/ImportTenant"),
        operator("SessionService/Verify"),
    ]
}

fn read(name: &'static str, body: &Value) -> Case {
    Case { scope: Some(KeyScope::Read), body: body.clone(), ..operator(name) }
}

fn write(name: &'static str, body: &Value) -> Case {
    Case { scope: Some(KeyScope::Write), ..read(name, body) }
}

fn admin(name: &'static str, body: &Value) -> Case {
    Case { scope: Some(KeyScope::Admin), ..read(name, body) }
}

fn anyone(name: &'static str) -> Case {
    Case { is_for_anyone: true, body: json!({"tenant": "acme"}), ..operator(name).gives("not_found") }
}

fn operator(name: &'static str) -> Case {
    let (scope, body) = (None, json!({}));
    Case {
        name,
        scope,
        rights: &[],
        path: "",
        body,
        outcome: "ok",
        is_endless: false,
        spans_tenants: false,
        is_for_anyone: false,
    }
}

impl Case {
    fn at(self, path: &'static str) -> Case {
        Case { path, ..self }
    }

    fn token(self, rights: &'static [TokenRight]) -> Case {
        Case { rights, ..self }
    }

    fn gives(self, outcome: &'static str) -> Case {
        Case { outcome, ..self }
    }

    fn endless(self) -> Case {
        Case { is_endless: true, ..self }
    }
}
