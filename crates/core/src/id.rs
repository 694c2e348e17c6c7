//! Checked names for tenants and sessions.

use std::fmt;
use std::sync::Arc;

use uuid::Uuid;

use crate::{Fault, Reason, limits};

/// A tenant. Every call to the store takes one, and only authentication makes one from a caller's input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TenantId(pub Uuid);

impl fmt::Display for TenantId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A session as a caller names it: the tenant, and the tenant's own id for it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionKey {
    tenant: TenantId,
    id: Arc<str>,
}

impl SessionKey {
    /// Checks `id`.
    pub fn new(tenant: TenantId, id: &str) -> Result<SessionKey, Fault> {
        check_id("session_id", id)?;
        Ok(SessionKey { tenant, id: id.into() })
    }

    /// The tenant.
    pub fn tenant(&self) -> TenantId {
        self.tenant
    }

    /// The tenant's id for the session.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The fault for a session that does not exist, which is all that another tenant's looks like.
    pub fn not_found(&self) -> Fault {
        Reason::SessionNotFound.because(format!("there is no session {:?}", self.id))
    }

    /// The fault for a write to a deleted session, and for those who were following it.
    pub fn deleted(&self) -> Fault {
        Reason::SessionDeleted.because(format!("session {:?} has been deleted", self.id))
    }
}

/// Checks that `id` is 1 to 256 bytes with no control characters. `field` names it in the fault.
pub fn check_id(field: &str, id: &str) -> Result<(), Fault> {
    if id.is_empty() {
        return Err(Reason::InvalidRequest.because(format!("{field} is missing")));
    }
    check_optional_id(field, id)
}

/// Like [`check_id`], for a field that may be left empty.
pub fn check_optional_id(field: &str, id: &str) -> Result<(), Fault> {
    if id.len() > limits::ID_BYTES.max {
        return limits::ID_BYTES.check(&format!("the length of {field}"), id.len());
    }

    // Every id of every event comes by here. A scan with no early exit takes many bytes at a step.
    let is_plain_ascii = id.bytes().fold(true, |so_far, byte| so_far & matches!(byte, b' '..=b'~'));
    if !is_plain_ascii && id.chars().any(char::is_control) {
        return Err(Reason::InvalidRequest.because(format!("{field} {id:?} has a control character")));
    }
    Ok(())
}
