//! Verifying a JWT, and finding who it stands for by the tenant's rules. No fault here quotes a token.

use std::sync::Arc;
use std::time::Duration;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Validation, decode, decode_header};
use serde_json::{Map, Value};
use turnlog_core::{Fault, Reason, check_id};
use turnlog_proto::v1::{EndUserRule, IdentityProvider, KeyScope, StaffRule, TokenGrant};

use super::issuer::Issuer;
use crate::caller::Actor;
use crate::token::{self, now_us};

/// The claims of a token that its issuer has signed for one of the tenant's audiences.
pub(super) struct Claims(Map<String, Value>);

impl Claims {
    pub async fn verify(jwt: &str, provider: &IdentityProvider, issuer: &Issuer) -> Result<Claims, Fault> {
        let header = decode_header(jwt).map_err(|_| refused("it is not a signed JWT"))?;
        let mut validation = Validation::new(header.alg);
        validation.set_required_spec_claims(&["iss", "sub", "aud", "exp"]);
        validation.set_issuer(&[&provider.issuer]);
        validation.validate_nbf = true;
        let audiences = provider.audiences.iter().chain([&provider.client_id]);
        validation.aud = Some(audiences.filter(|audience| !audience.is_empty()).cloned().collect());

        // The key's family must be the algorithm's, and no published key is a shared secret.
        let mut problem = "none of its issuer's keys has signed it".to_owned();
        for key in issuer.keys_for(header.kid.as_deref()).await? {
            let kind = match decode(jwt, &key, &validation).map(|token| Claims(token.claims)) {
                Ok(claims) if claims.time_left().is_zero() => return Err(token::expired()),
                Ok(claims) => return Ok(claims),
                Err(error) => error.into_kind(),
            };
            problem = match kind {
                ErrorKind::ExpiredSignature => return Err(token::expired()),
                ErrorKind::InvalidIssuer => "it is from another issuer than the tenant's".to_owned(),
                ErrorKind::InvalidAudience => "it is for another audience than the tenant's".to_owned(),
                ErrorKind::ImmatureSignature => "it is not valid yet".to_owned(),
                ErrorKind::MissingRequiredClaim(claim) => format!("it has no claim `{claim}`"),
                _ => problem,
            };
        }
        Err(refused(&problem))
    }

    pub fn actor(&self, provider: &IdentityProvider) -> Result<Actor, Fault> {
        let rules = provider.staff.iter().filter(|rule| self.matches(rule));
        if let Some(scope) = rules.map(StaffRule::scope).max() {
            let by_default = if self.get("email").is_some() { "email" } else { "sub" };
            let name = self.id(or(&provider.name_claim, by_default))?;
            return Ok(Actor::Person { subject: self.id("sub")?, name, scope });
        }

        let outsider = || {
            Reason::InsufficientScope.because("you have signed in, but no rule of this tenant's lets you in")
        };
        let rule = provider.end_users.as_ref().ok_or_else(outsider)?;
        let grant = grant(rule, self.id(or(&rule.claim, "sub"))?, |claim| self.get(claim).and_then(text));
        Ok(Actor::Token { key_scope: KeyScope::Write, grant: Arc::new(grant), admission: Arc::default() })
    }

    pub fn time_left(&self) -> Duration {
        Duration::from_micros(self.time_us("exp").saturating_sub(now_us()).try_into().unwrap_or(0))
    }

    pub fn issue_time_us(&self) -> i64 {
        self.time_us("iat")
    }

    fn time_us(&self, claim: &str) -> i64 {
        (self.get(claim).and_then(Value::as_f64).unwrap_or(0.0) * 1e6) as i64
    }

    fn matches(&self, rule: &StaffRule) -> bool {
        let is_it = |value: &Value| text(value).as_ref() == Some(&rule.value);
        self.get(&rule.claim)
            .is_some_and(|value| value.as_array().map_or(is_it(value), |all| all.iter().any(is_it)))
    }

    fn id(&self, claim: &str) -> Result<String, Fault> {
        let id = self.get(claim).and_then(text).unwrap_or_default();
        check_id(&format!("its claim `{claim}`"), &id).map_err(|fault| refused(&fault.message))?;
        Ok(id)
    }

    /// A claim by its name, which may be a URL, or else by its path. At many providers anybody can state any address,
    /// so an `email` counts only if the provider says that it has verified it.
    fn get(&self, claim: &str) -> Option<&Value> {
        if claim == "email" && self.get("email_verified").and_then(text).as_deref() != Some("true") {
            return None;
        }
        self.0.get(claim).or_else(|| {
            let (first, rest) = claim.split_once('.')?;
            rest.split('.').try_fold(self.0.get(first)?, |value, name| value.get(name))
        })
    }
}

/// What an end user is held to.
pub(super) fn grant(
    rule: &EndUserRule,
    end_user: String,
    claim: impl Fn(&str) -> Option<String>,
) -> TokenGrant {
    TokenGrant {
        end_user,
        rights: rule.rights.clone(),
        agents: rule.agents.clone(),
        client_tools: rule.client_tools.clone(),
        context: rule.context_claims.iter().filter_map(|name| Some((name.clone(), claim(name)?))).collect(),
        session_id: String::new(),
    }
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

fn or<'a>(named: &'a str, default: &'a str) -> &'a str {
    if named.is_empty() { default } else { named }
}

fn refused(cause: &str) -> Fault {
    Reason::InvalidKey.because(format!("the token is refused: {cause}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn actor(claims: Value) -> String {
        let provider = json!({
            "staff": [
                {"claim": "realm.roles", "value": "support", "scope": "KEY_SCOPE_WRITE"},
                {"claim": "https://acme.example/staff", "value": "true", "scope": "KEY_SCOPE_READ"},
                {"claim": "email", "value": "ada@acme.example", "scope": "KEY_SCOPE_ADMIN"},
            ],
            "endUsers": {"rights": ["TOKEN_RIGHT_READ"], "contextClaims": ["plan", "absent"]},
        });
        match Claims(serde_json::from_value(claims).unwrap())
            .actor(&serde_json::from_value(provider).unwrap())
        {
            Ok(Actor::Person { name, scope, .. }) => format!("{name} {scope:?}"),
            Ok(Actor::Token { grant, .. }) => format!("{} {:?}", grant.end_user, grant.context),
            other => other.unwrap_err().message,
        }
    }

    #[test]
    fn the_highest_rule_that_matches_counts_and_an_email_only_once_it_is_verified() {
        let mut claims =
            json!({"sub": "7", "email": "ada@acme.example", "plan": 2, "realm": {"roles": "supporter"}});
        assert_eq!(actor(claims.clone()), r#"7 {"plan": "2"}"#);

        claims["https://acme.example/staff"] = json!(true);
        assert_eq!(actor(claims.clone()), "7 Read");
        claims["realm"]["roles"] = json!(["sales", "support"]);
        assert_eq!(actor(claims.clone()), "7 Write");
        claims["email_verified"] = json!(true);
        assert_eq!(actor(claims), "ada@acme.example Admin");
    }

    #[test]
    fn a_subject_that_is_no_id_opens_nothing() {
        assert_eq!(actor(json!({"sub": ""})), "the token is refused: its claim `sub` is missing");
        assert!(actor(json!({"sub": "a\u{0}"})).contains("control character"));
    }
}
