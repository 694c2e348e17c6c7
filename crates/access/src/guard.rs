//! The guard before every method and route: who is calling, whether the [`policy`] lets them, and the audit log.
//!
//! Auth is always on. A key or a browser token alone decides its tenant. The operator names one, and so does a JWT's
//! holder: any tenant may claim any issuer, so a JWT alone could lead its holder into a stranger's.

use std::sync::Arc;

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use http::request::Parts;
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;
use tokio::time::Instant;
use tracing::{Span, field};
use turnlog_core::{Fault, Reason, TenantId};
use turnlog_host::Host;
use turnlog_host::server::{Api, download, is_grpc, refuse, refuse_by, wrong_method};
use turnlog_proto::v1::TokenRight;
use turnlog_quotas::MemoryBudget;
use turnlog_store::{KeyRef, KeyStanding, Store};
use uuid::Uuid;

use crate::caller::{Actor, Caller};
use crate::policy::{self, RouteRule};
use crate::revocation::Revocation;
use crate::sign_in::SignIn;
use crate::standings::{SWEEP_INTERVAL, Standings};
use crate::{audit, credential, token};

const SWEEPS_PER_TIDYING: u64 = 600;
/// Calls with no credential share the memory of this tenant, which does not exist.
const STRANGERS: TenantId = TenantId(Uuid::max());

/// What the guard knows.
struct Authenticator {
    store: Store,
    memory: MemoryBudget,
    keys: Standings<KeyStanding>,
    sign_in: Arc<SignIn>,
    /// Keys are compared by hash, so that the time a comparison takes tells nothing of them.
    operator_sha256: Option<[u8; 32]>,
}

/// A caller who is known. Only the operator's calls cannot be revoked.
type Identity = (Caller, Option<Revocation>);

/// Serves `api` behind the guard, until the host has drained and stopped.
pub async fn serve(host: Host, listener: TcpListener, api: Api) -> anyhow::Result<()> {
    policy::check(&api.endpoints()?)?;
    let authenticator = Arc::new(Authenticator {
        store: host.store.clone(),
        memory: host.memory.clone(),
        keys: Standings::new(host.store.clone()),
        sign_in: SignIn::new(&host).into(),
        operator_sha256: host.settings.admin_key.as_ref().map(|key| Sha256::digest(key).into()),
    });

    let sweeping = Arc::clone(&authenticator);
    host.spawn(async move { sweeping.sweep_for_ever().await });
    let guarded = |router: Router| router.route_layer(middleware::from_fn_with_state(authenticator, guard));
    host.serve(listener, api, guarded).await
}

async fn guard(
    State(authenticator): State<Arc<Authenticator>>,
    route: MatchedPath,
    request: Request,
    next: Next,
) -> Response {
    // All that is served has a rule, so a request with none has the right path and the wrong verb.
    let Some(rule) = policy::find(request.method(), route.as_str()) else {
        return wrong_method(request).await.into_response();
    };
    let (mut head, body) = request.into_parts();
    head.extensions.insert(Arc::clone(&authenticator.sign_in));
    if rule.is_for_anyone {
        head.extensions.insert(authenticator.memory.work(STRANGERS));
        return next.run(Request::from_parts(head, body)).await;
    }

    let ((caller, revocation), entry) = match authenticator.admit(rule, &mut head).await {
        Ok(admitted) => admitted,
        Err(fault) => return refuse(&head.headers, fault.into()),
    };

    let verdict = caller.check(rule);
    let by_grpc = is_grpc(&head.headers);
    head.extensions.insert(caller.clone());
    head.extensions.insert(caller.work.clone());
    let response = match (verdict, revocation) {
        (Err(fault), _) => refuse(&head.headers, fault.into()),
        (Ok(()), Some(revocation)) => revocation.run(Request::from_parts(head, body), next).await,
        (Ok(()), None) => next.run(Request::from_parts(head, body)).await,
    };

    // Every token's read is checked again here, so that no handler can forget to.
    if let Some(admission) = caller.admission().filter(|_| rule.right == Some(TokenRight::Read))
        && let Err(fault) = admission.confirm(&authenticator.store).await
    {
        return refuse_by(by_grpc, fault.into());
    }

    let response = match entry {
        Some(entry) => entry.close(response).await,
        None => response,
    };
    download(response, caller.work)
}

impl Authenticator {
    async fn sweep_for_ever(&self) {
        // With a connection of its own, no flood of reads can put a revocation off.
        let store = self.store.apart(1);

        for count in 1_u64.. {
            tokio::time::sleep(SWEEP_INTERVAL).await;
            if count % SWEEPS_PER_TIDYING == 0 {
                store.forget_ended_tokens().await.ok();
            }
            if let Err(error) = self.keys.sweep(&store).await.and(self.sign_in.providers.sweep(&store).await)
            {
                tracing::warn!(%error, "the keys of open calls could not be checked");
            }
        }
    }

    /// The operator's calls outside any tenant share the nil tenant's memory.
    fn caller(&self, actor: Actor, tenant: Option<TenantId>) -> Caller {
        let work = self.memory.work(tenant.unwrap_or(TenantId(Default::default())));
        Caller { actor, tenant, subject: None, work }
    }

    async fn admit(
        &self,
        rule: &RouteRule,
        head: &mut Parts,
    ) -> Result<(Identity, Option<audit::Entry>), Fault> {
        let (mut caller, revocation) = self.identify(rule, head).await?;
        if let Some(tenant) = caller.tenant {
            Span::current().record("tenant", field::display(tenant));
        }

        let entry = match caller.is_audited(rule) {
            true => Some(audit::Entry::open(&self.store, &mut caller, rule.name).await?),
            false => None,
        };
        Ok(((caller, revocation), entry))
    }

    async fn identify(&self, rule: &RouteRule, head: &mut Parts) -> Result<Identity, Fault> {
        let in_query = credential::take_query_token(&mut head.uri, rule)?;
        let secret = credential::bearer(&head.headers).or(in_query.as_deref()).ok_or_else(|| {
            Reason::InvalidKey.because("the call has no key; send `authorization: Bearer KEY`")
        })?;
        let named_tenant = credential::named_tenant(&head.headers)?;

        if self.operator_sha256 == Some(Sha256::digest(secret).into()) {
            return self.operator(named_tenant).await;
        }
        if credential::is_jwt(secret) {
            let (actor, tenant, revocation) = Box::pin(self.sign_in.identify(named_tenant, secret)).await?;
            return Ok((self.caller(actor, Some(tenant)), Some(revocation)));
        }
        let identity = match secret.starts_with(credential::TOKEN_PREFIX) {
            true => self.token_holder(secret).await?,
            false => self.key_holder(secret).await?,
        };
        match named_tenant {
            Some(_) => {
                Err(Reason::WrongKey.because("only the operator's key or a JWT may name a tenant to act in"))
            }
            None => Ok(identity),
        }
    }

    async fn operator(&self, named_tenant: Option<String>) -> Result<Identity, Fault> {
        let Some(name) = named_tenant else { return Ok((self.caller(Actor::Operator, None), None)) };

        let tenant = self.store.require_tenant(&name).await?;
        Ok((self.caller(Actor::Operator, Some(tenant)), None))
    }

    async fn key_holder(&self, api_key: &str) -> Result<Identity, Fault> {
        let unknown = || Reason::InvalidKey.because("the key is not known");
        let key = KeyRef::of(api_key).ok_or_else(unknown)?;
        let standing = self.keys.get(&key).await?.filter(|it| it.is_of(api_key)).ok_or_else(unknown)?;
        standing.check()?;

        let revocation = Revocation { key_ending: self.keys.ending(&key, &standing), token_expiry: None };
        let actor = Actor::Key { key_id: key.key_id, scope: standing.scope() };
        Ok((self.caller(actor, Some(key.tenant)), Some(revocation)))
    }

    async fn token_holder(&self, token: &str) -> Result<Identity, Fault> {
        let token = token::Unverified::parse(token).ok_or_else(token::unknown)?;
        let key = token.key.clone();
        let standing = self.keys.get(&key).await?.ok_or_else(token::unknown)?;
        let (grant, time_left) = token.verify(&standing)?;
        standing.check()?;

        let revocation = Revocation {
            key_ending: self.keys.ending(&key, &standing),
            token_expiry: Some(Instant::now() + time_left),
        };
        let actor =
            Actor::Token { key_scope: standing.scope(), grant: Arc::new(grant), admission: Arc::default() };
        Ok((self.caller(actor, Some(key.tenant)), Some(revocation)))
    }
}
