//! What a tool's server is told of who is calling. None of it comes from the model but the call's own id and tool.

use jiff::Timestamp;
use serde_json::{Value, json};
use turnlog_core::{TenantId, tool_name};
use turnlog_journal::Claim;
use turnlog_model::context::Scope;
use turnlog_proto::v1::{Actor, ActorKind};
use turnlog_store::SessionRef;
use xxhash_rust::xxh3::xxh3_128;

use crate::log::Log;
use crate::turn::Call;

const LIFETIME_SECONDS: i64 = 300;
/// Some libraries refuse a token that was issued in what their clock takes for the future.
const CLOCK_SKEW_SECONDS: i64 = 30;

/// One agent at work in one run.
pub struct Identity {
    pub end_user: String,
    session: SessionRef,
    session_id: String,
    scope: Scope,
    agent: String,
}

impl Identity {
    pub fn of(claim: &Claim, log: &Log, agent: &str) -> Identity {
        Identity {
            end_user: log.end_user.clone(),
            session: log.session,
            session_id: claim.key.id().to_owned(),
            scope: log.turn.scope.clone(),
            agent: agent.to_owned(),
        }
    }

    pub fn tenant(&self) -> TenantId {
        self.session.tenant
    }

    /// The same each time that a call is sent. A model's ids repeat between sessions, so it has more than that.
    pub fn idempotency_key(&self, call: &Call) -> String {
        let place = json!([
            self.tenant().to_string(),
            self.session.uuid.to_string(),
            self.scope.run_id,
            self.scope.id,
            call.item_id
        ]);
        format!(
            "{}-{:032x}",
            tool_name::plain(&call.id, tool_name::MAX_BYTES),
            xxh3_128(place.to_string().as_bytes())
        )
    }

    /// The claims for a request to the server at `url`. One that only lists tools has no call.
    ///
    /// All tenants share the key, so the issuer names the tenant, where any library checks it.
    pub fn claims(&self, tenant_name: &str, url: &str, call: Option<&Call>) -> Value {
        let now = Timestamp::now().as_second();
        let mut claims = json!({
            "iss": format!("turnlog:{tenant_name}"),
            "aud": url,
            "sub": Some(&self.end_user).filter(|name| !name.is_empty()),
            "iat": now - CLOCK_SKEW_SECONDS,
            "exp": now + LIFETIME_SECONDS,
            "tenant": tenant_name,
            "session_id": self.session_id,
            "run_id": self.scope.run_id,
            "agent": self.agent,
            "call_id": call.map(|call| &call.id),
            "tool": call.map(|call| &call.name),
            "idempotency_key": call.map(|call| self.idempotency_key(call)),
            "approved_by": call.and_then(|call| call.approver.as_deref()).map(approver),
        });
        claims.as_object_mut().into_iter().for_each(|claims| claims.retain(|_, value| !value.is_null()));
        claims
    }
}

fn approver(actor: &Actor) -> Value {
    let kind = match actor.kind() {
        ActorKind::Token => "token",
        ActorKind::Key => "key",
        ActorKind::Operator => "operator",
        ActorKind::Person => "person",
        ActorKind::Unspecified => "",
    };
    json!({"kind": kind, "id": actor.id, "person": actor.person})
}
