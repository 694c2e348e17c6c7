//! Who may call what: a rule for each gRPC method and HTTP route. A server that has one with no rule does not start.
//!
//! To add one, give it a rule here and a case in the isolation test. An administrative act also takes
//! [`RouteRule::audited`], and the guard then writes its entry in the audit log: who, what, when, and how it ended.
//! Its handler adds only what the act is done to:
//!
//! ```text
//! caller.audit_target(&request.name);   // `caller.session(id)` does this by itself
//! caller.audit_tenant(tenant);          // only where the operator's request names a tenant
//! ```
//!
//! A rule that lets browser tokens in needs a handler that holds them to their grant: see [`crate::Caller::reach`].

use http::Method;
use turnlog_proto::v1::{KeyScope as Scope, TokenRight as Right};

/// Every method and route, but for the probes and the files that belong to no tenant.
pub static RULES: &[RouteRule] = &[
    write("IngestService/Append"),
    write("IngestService/AppendStream"),
    write("IngestService/Import"),
    write("IngestService/AppendTranscript"),
    write("IngestService/KeepAlive"),
    write("IngestService/AcquireLease"),
    write("IngestService/RenewLease"),
    write("IngestService/ReleaseLease"),
    write("IngestService/PutBlob"),
    write("POST /v1/import"),
    write("POST /v1/blobs"),
    write("WorkerService/ClaimRun"),
    write("WorkerService/TakeSteering"),
    // What a user does.
    write("ControlService/SendMessage").or_token(Right::Send),
    write("ControlService/WithdrawMessage").or_token(Right::Cancel),
    write("ControlService/ClearContext"),
    write("ControlService/Rewind"),
    write("ControlService/Compact"),
    write("ControlService/ClaimCall").or_token(Right::Answer),
    write("ControlService/Cancel").or_token(Right::Cancel),
    write("ControlService/Answer").or_token(Right::Answer),
    write("ControlService/Fork"),
    write("ControlService/UpdateSession").or_token(Right::Manage),
    write("ControlService/PutFeedback").or_token(Right::Send),
    write("ControlService/DeleteSession").or_token(Right::Manage).audited(),
    write("POST /v1/agents/{name}/ag-ui").or_token(Right::Send),
    write("POST /v1/agents/{name}/ai-sdk").or_token(Right::Send),
    read("GET /v1/agents/{name}/ai-sdk/{id}/stream").or_token(Right::Read).in_query(),
    // OpenAI's API.
    write("POST /v1/responses"),
    read("GET /v1/responses/{id}"),
    write("DELETE /v1/responses/{id}").audited(),
    write("POST /v1/responses/{id}/cancel"),
    read("GET /v1/responses/{id}/input_items"),
    write("POST /v1/conversations"),
    read("GET /v1/conversations/{id}"),
    write("POST /v1/conversations/{id}"),
    write("DELETE /v1/conversations/{id}").audited(),
    write("POST /v1/conversations/{id}/items"),
    read("GET /v1/conversations/{id}/items"),
    read("GET /v1/conversations/{id}/items/{item}"),
    write("DELETE /v1/conversations/{id}/items/{item}"),
    read("GET /v1/models"),
    read("GET /v1/models/{id}"),
    // Reads.
    read("SessionService/GetSession").or_token(Right::Read),
    read("SessionService/ListSessions").or_token(Right::Read),
    read("SessionService/SearchMessages").or_token(Right::Read),
    read("SessionService/SearchRuns"),
    read("SessionService/GetStatistics"),
    read("SessionService/ListChanges"),
    read("SessionService/SubscribeChanges"),
    read("SessionService/ListUsage"),
    read("SessionService/GetRun").or_token(Right::Read),
    read("SessionService/ListRuns").or_token(Right::Read),
    read("SessionService/GetEvent"),
    read("SessionService/ListEvents"),
    read("SessionService/GetMessage").or_token(Right::Read),
    read("SessionService/ListMessages").or_token(Right::Read),
    read("SessionService/ReadPart").or_token(Right::Read),
    read("SessionService/GetModelRequest"),
    read("SessionService/ListCheckpoints"),
    read("SessionService/ListTranscripts"),
    read("SessionService/GetBlob"),
    read("SessionService/Subscribe"),
    read("GET /v1/sessions/{id}/stream").or_token(Right::Read).in_query(),
    read("GET /v1/sessions/{id}/export").or_token(Right::Read),
    read("GET /v1/sessions/{id}/transcript"),
    read("GET /v1/blobs/{id}").or_token(Right::Read).in_query(),
    // A tenant's setup. Whoever may change an agent can have it send any secret anywhere.
    admin("AdminService/ApplyAgent").audited(),
    read("AdminService/GetAgent"),
    read("AdminService/ListAgents"),
    admin("AdminService/PutSecret").audited(),
    admin("AdminService/DeleteSecret").audited(),
    admin("AdminService/ListSecrets"),
    admin("AdminService/CreateWebhook").audited(),
    admin("AdminService/ListWebhooks"),
    admin("AdminService/DeleteWebhook").audited(),
    admin("AdminService/RotateWebhookSecret").audited(),
    admin("AdminService/ListDeliveries"),
    admin("AdminService/Redeliver").audited(),
    read("AdminService/ListNotes"),
    write("AdminService/DeleteNotes").audited(),
    read("AdminService/GetRetention"),
    admin("AdminService/SetRetention").audited(),
    admin("AdminService/SetBudget").audited(),
    read("AdminService/ListBudgets"),
    read("AdminService/ListEndUserSessions"),
    write("AdminService/DeleteEndUser").audited(),
    read("AdminService/GetQuotas"),
    admin("AdminService/CreateKey").audited(),
    admin("AdminService/ListKeys"),
    admin("AdminService/RevokeKey").audited(),
    read("AdminService/CreateToken"),
    admin("AdminService/ListAuditEntries").or_operator(),
    read("AdminService/GetCaller").or_token(Right::Read).or_operator(),
    // Signing in.
    admin("AdminService/SetIdentityProvider").audited(),
    admin("AdminService/GetIdentityProvider"),
    anyone("AdminService/BeginSignIn"),
    anyone("AdminService/FinishSignIn"),
    // The service as a whole.
    operator("AdminService/CreateTenant").audited(),
    operator("AdminService/ListTenants"),
    operator("AdminService/SuspendTenant").audited(),
    operator("AdminService/ResumeTenant").audited(),
    operator("AdminService/SetQuotas").audited(),
    operator("SessionService/ListTenantUsage"),
    operator("AdminService/StartRebuild").audited(),
    operator("AdminService/GetRebuild"),
    operator("AdminService/MoveBlobs").audited(),
    operator("AdminService/DeleteTenant").audited(),
    operator("AdminService/ExportTenant").audited(),
    operator("AdminService/ImportTenant").audited(),
    operator("SessionService/Verify").audited(),
];

/// Who may call one method or route.
#[derive(Clone, Copy, Debug)]
pub struct RouteRule {
    /// A method as `Service/Method`, or a route as `VERB /path`.
    pub name: &'static str,
    /// The least scope of a tenant's key. With none, no tenant may call it.
    pub scope: Option<Scope>,
    /// The operator may call it without acting in a tenant.
    pub is_for_operator: bool,
    /// It takes no credential, and any that is sent is ignored.
    pub is_for_anyone: bool,
    /// The right that lets a browser token call it.
    pub right: Option<Right>,
    /// A browser token may come in its query, since `EventSource` and `<img>` can send no header.
    pub takes_token_in_query: bool,
    /// Each call gets an entry in the audit log.
    pub is_audited: bool,
}

const fn read(name: &'static str) -> RouteRule {
    RouteRule { scope: Some(Scope::Read), ..nobody(name) }
}

const fn write(name: &'static str) -> RouteRule {
    RouteRule { scope: Some(Scope::Write), ..nobody(name) }
}

const fn admin(name: &'static str) -> RouteRule {
    RouteRule { scope: Some(Scope::Admin), ..nobody(name) }
}

const fn operator(name: &'static str) -> RouteRule {
    nobody(name).or_operator()
}

const fn anyone(name: &'static str) -> RouteRule {
    RouteRule { is_for_anyone: true, ..nobody(name) }
}

const fn nobody(name: &'static str) -> RouteRule {
    RouteRule {
        name,
        scope: None,
        is_for_operator: false,
        is_for_anyone: false,
        right: None,
        takes_token_in_query: false,
        is_audited: false,
    }
}

impl RouteRule {
    const fn or_operator(self) -> RouteRule {
        RouteRule { is_for_operator: true, ..self }
    }

    const fn or_token(self, right: Right) -> RouteRule {
        RouteRule { right: Some(right), ..self }
    }

    const fn in_query(self) -> RouteRule {
        RouteRule { takes_token_in_query: true, ..self }
    }

    /// Makes it an administrative act.
    pub const fn audited(self) -> RouteRule {
        RouteRule { is_audited: true, ..self }
    }
}

/// The rule for a request that matched `route`.
pub(crate) fn find(verb: &Method, route: &str) -> Option<&'static RouteRule> {
    if let Some(method) = route.strip_prefix("/turnlog.v1.") {
        return RULES.iter().find(|rule| rule.name == method);
    }

    let verb = if verb == Method::HEAD { "GET" } else { verb.as_str() };
    RULES.iter().find(|rule| rule.name.split_once(' ') == Some((verb, route)))
}

/// Refuses to serve an endpoint that has no rule.
pub(crate) fn check(endpoints: &[(Method, String)]) -> anyhow::Result<()> {
    match endpoints.iter().find(|(verb, route)| find(verb, route).is_none()) {
        Some((verb, route)) => anyhow::bail!("{verb} {route} has no rule in the policy, so it is not served"),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use turnlog_host::server::{Api, Routes};

    #[test]
    fn a_route_with_no_line_is_not_served_though_its_path_has_one_for_another_verb() {
        let check_routes = |routes| check(&Api::default().http(routes).endpoints().unwrap());

        check_routes(Routes::default().post("/v1/blobs", "")).unwrap();
        let refusal = check_routes(Routes::default().get("/v1/blobs", "")).unwrap_err();
        assert_eq!(refusal.to_string(), "GET /v1/blobs has no rule in the policy, so it is not served");
    }
}
