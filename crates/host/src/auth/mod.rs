//! The guard before every method and route: who is calling, whether the [`policy`] lets them, and the audit log.
//!
//! Auth is always on, and the key alone decides the tenant.

mod audit;
mod caller;
mod keys;
pub mod policy;

use std::sync::Arc;

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tracing::{Span, field};
use turnlog_core::Fault;

pub use self::caller::Caller;
pub(crate) use self::keys::Keys;
use self::policy::Line;
use crate::server::{refuse, wrong_method};

pub(crate) async fn guard(
    State(keys): State<Arc<Keys>>,
    route: MatchedPath,
    mut request: Request,
    next: Next,
) -> Response {
    // All that is served has a line, so a request with none has the right path and the wrong verb.
    let Some(line) = policy::find(request.method(), route.as_str()) else {
        return wrong_method(request).await.into_response();
    };
    let (caller, entry) = match admit(&keys, line, &mut request).await {
        Ok(admitted) => admitted,
        Err(fault) => return refuse(request.headers(), fault.into()),
    };

    let response = match caller.check(line) {
        Ok(()) => {
            request.extensions_mut().insert(caller);
            next.run(request).await
        }
        Err(fault) => refuse(request.headers(), fault.into()),
    };

    match entry {
        Some(entry) => entry.close(response).await,
        None => response,
    }
}

async fn admit(
    keys: &Keys,
    line: &Line,
    request: &mut Request,
) -> Result<(Caller, Option<audit::Entry>), Fault> {
    let mut caller = keys.identify(request.headers()).await?;
    if let Some(tenant) = caller.tenant {
        Span::current().record("tenant", field::display(tenant));
    }

    if !line.is_audited {
        return Ok((caller, None));
    }
    let entry = audit::Entry::open(&keys.store, &mut caller, line.name).await?;
    Ok((caller, Some(entry)))
}
