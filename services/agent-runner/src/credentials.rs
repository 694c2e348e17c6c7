//! The headers of a request to a tool's server: the agent's own with their secrets, and who is calling.

use std::collections::BTreeMap;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use turnlog_core::template::{self, Piece};
use turnlog_core::tool_servers::{HEADER_GROUPS, IDEMPOTENCY_HEADER, IDENTITY_HEADER};
use turnlog_redact::Redactor;
use turnlog_store::EndUserSecret;

use crate::failure::Failure;
use crate::identity::Identity;
use crate::turn::Call;
use crate::{Runner, oauth};

pub struct Credentials<'a> {
    pub runner: &'a Runner,
    pub identity: Identity,
}

/// The headers of one request.
#[derive(Clone, Default)]
pub struct Headers {
    /// The headers.
    pub map: HeaderMap,
    /// Masks those of their secrets that the run's redactor does not know: the end user's own, and the identity.
    pub redactor: Redactor,
}

/// Why there are no headers.
pub enum CredentialError {
    /// The end user has no credential that works. This says so to the model.
    OfUser(String),
    Other(Failure),
}

impl<T: Into<Failure>> From<T> for CredentialError {
    fn from(failure: T) -> CredentialError {
        CredentialError::Other(failure.into())
    }
}

impl Credentials<'_> {
    pub async fn headers(
        &self,
        url: &str,
        templates: &BTreeMap<String, String>,
        call: Option<&Call>,
    ) -> Result<Headers, CredentialError> {
        let (mut headers, mut secrets) = (Vec::new(), Vec::new());
        for (name, template) in templates {
            headers.push((name.as_str(), self.fill(template, &mut secrets).await?));
        }

        headers.extend(call.map(|call| (IDEMPOTENCY_HEADER, self.identity.idempotency_key(call))));
        if let Some(key) = &self.runner.identity_key {
            let tenant_name =
                self.runner.host.store.tenant_name(self.identity.tenant()).await?.unwrap_or_default();
            let token = key.sign(&self.identity.claims(&tenant_name, url, call))?;
            secrets.push(token.clone());
            headers.push((IDENTITY_HEADER, token));
        }

        let map = headers.into_iter().map(|(name, value)| header(name, &value)).collect::<Result<_, _>>()?;
        Ok(Headers { map, redactor: Redactor::new(secrets) })
    }

    async fn fill(&self, template: &str, own_secrets: &mut Vec<String>) -> Result<String, CredentialError> {
        let (tenant, mut value) = (self.identity.tenant(), String::new());

        for piece in template::pieces(template, &HEADER_GROUPS) {
            match piece {
                Piece::Text(text) => value += text,
                Piece::Placeholder(template::SECRETS, name) => {
                    value += self.runner.secret(tenant, name).await?.trim()
                }
                Piece::Placeholder(_, name) => {
                    let secret = EndUserSecret {
                        tenant,
                        end_user: self.identity.end_user.clone(),
                        name: name.to_owned(),
                    };
                    let own = oauth::current_value(self.runner, secret).await;
                    let own = own.map_err(|cause| {
                        CredentialError::OfUser(format!("the user's credential `{name}` {cause}"))
                    })?;
                    value += own.trim();
                    own_secrets.push(own);
                }
            }
        }
        Ok(value)
    }
}

fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), Failure> {
    let unfit = || {
        Failure::invalid_agent(format!(
            "the header {name:?} cannot hold its secret, which has a control character"
        ))
    };
    let mut value = HeaderValue::from_bytes(value.as_bytes()).map_err(|_| unfit())?;
    value.set_sensitive(true);
    Ok((HeaderName::try_from(name).map_err(|_| unfit())?, value))
}

impl CredentialError {
    /// What the model is told of a call that could not be sent.
    pub fn told(self) -> String {
        let cause = match self {
            CredentialError::OfUser(cause) => cause,
            CredentialError::Other(Failure::Run(error) | Failure::Turn(error)) => error.message,
            CredentialError::Other(Failure::Elsewhere(fault)) => fault.message,
        };
        format!("Not executed: {cause}.")
    }
}
