//! `turnlog sign-in`: a tenant's OpenID Connect provider.

use anyhow::Result;
use clap::{Args, Subcommand};
use turnlog_client::v1::{
    EndUserRule, GetIdentityProviderRequest, IdentityProvider, KeyScope, SetIdentityProviderRequest,
    StaffRule, TokenRight,
};
use turnlog_command_line::connection::Remote;
use turnlog_command_line::display::table;
use turnlog_command_line::display::text::{joined, one_line, word};
use turnlog_command_line::output;

const EXAMPLES: &str = "\
Examples:
  turnlog sign-in set https://id.example.com --client-id console --admin groups=ops --write groups=support
  turnlog sign-in set https://id.example.com --audience shop --end-users sub --agent support
  turnlog sign-in show
  turnlog sign-in off";

/// Let staff and end users in with the tokens of an OpenID Connect provider
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct SignIn {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    remote: Remote,
}

#[derive(Subcommand)]
enum Action {
    /// Show the provider and its rules
    Show,
    /// Replace the provider and its rules
    Set(Box<Provider>),
    /// Take keys and browser tokens only
    Off,
}

#[derive(Args)]
struct Provider {
    /// The provider's URL, as its tokens have it in `iss`
    issuer: String,

    /// The console's client. Register SERVER/console/sign-in/TENANT as its redirect URI
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,

    /// The stored secret that holds that client's secret, if it has one
    #[arg(long, value_name = "NAME", requires = "client_id")]
    client_secret_name: Option<String>,

    /// A further `aud` to take, such as that of your app's access tokens
    #[arg(long, value_name = "AUD")]
    audience: Vec<String>,

    /// A further OAuth scope for the console to ask for, such as `groups` or `offline_access`
    #[arg(long, value_name = "SCOPE")]
    oauth_scope: Vec<String>,

    /// The claim that names staff [default: a verified email, or else sub]
    #[arg(long, value_name = "CLAIM")]
    name_claim: Option<String>,

    /// Give the scope admin to those whose claim is or holds this value
    #[arg(long, value_name = "CLAIM=VALUE", value_parser = condition)]
    admin: Vec<(String, String)>,

    /// Likewise, the scope write
    #[arg(long, value_name = "CLAIM=VALUE", value_parser = condition)]
    write: Vec<(String, String)>,

    /// Likewise, the scope read
    #[arg(long, value_name = "CLAIM=VALUE", value_parser = condition)]
    read: Vec<(String, String)>,

    /// Let everybody else in as the end user that this claim names
    #[arg(long, value_name = "CLAIM")]
    end_users: Option<String>,

    /// What end users may do in their own sessions
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = right, requires = "end_users")]
    #[arg(default_value = "read,send,cancel,answer,manage")]
    rights: Vec<i32>,

    /// An agent that end users may send to
    #[arg(long, value_name = "NAME", requires = "end_users")]
    agent: Vec<String>,

    /// A tool that their pages may declare
    #[arg(long, value_name = "NAME", requires = "end_users")]
    client_tool: Vec<String>,

    /// A claim of theirs that the system prompt may use, as {{context.CLAIM}}
    #[arg(long, value_name = "CLAIM", requires = "end_users")]
    context_claim: Vec<String>,
}

impl SignIn {
    pub async fn run(self) -> Result<()> {
        let mut admin = self.remote.connection.client()?.admin();
        let request = |provider| SetIdentityProviderRequest { provider };
        match self.action {
            Action::Show => {}
            Action::Set(provider) => {
                drop(admin.set_identity_provider(request(Some((*provider).into()))).await?)
            }
            Action::Off => drop(admin.set_identity_provider(request(None)).await?),
        }

        let stored = admin.get_identity_provider(GetIdentityProviderRequest {}).await?.into_inner();
        match &stored.provider {
            _ if self.remote.json => output::json(&stored),
            Some(provider) => output::write(describe(provider)),
            None => output::line("Sign-in is off: only keys and browser tokens are taken."),
        }
    }
}

impl From<Provider> for IdentityProvider {
    fn from(given: Provider) -> IdentityProvider {
        let scopes =
            [(KeyScope::Admin, given.admin), (KeyScope::Write, given.write), (KeyScope::Read, given.read)];
        let staff = scopes.into_iter().flat_map(|(scope, conditions)| {
            conditions.into_iter().map(move |(claim, value)| StaffRule { claim, value, scope: scope.into() })
        });

        IdentityProvider {
            issuer: given.issuer,
            client_id: given.client_id.unwrap_or_default(),
            client_secret_name: given.client_secret_name.unwrap_or_default(),
            audiences: given.audience,
            oauth_scopes: given.oauth_scope,
            name_claim: given.name_claim.unwrap_or_default(),
            staff: staff.collect(),
            end_users: given.end_users.map(|claim| EndUserRule {
                claim,
                rights: given.rights,
                agents: given.agent,
                client_tools: given.client_tool,
                context_claims: given.context_claim,
            }),
        }
    }
}

fn condition(text: &str) -> Result<(String, String), &'static str> {
    let (claim, value) = text.split_once('=').ok_or("the form is CLAIM=VALUE, as in groups=support")?;
    Ok((claim.trim().to_owned(), value.trim().to_owned()))
}

fn right(name: &str) -> Result<i32, &'static str> {
    let right = TokenRight::from_str_name(&format!("TOKEN_RIGHT_{}", name.trim().to_uppercase()));
    right.map(i32::from).ok_or("a right is read, send, cancel, answer or manage")
}

fn describe(provider: &IdentityProvider) -> String {
    let mut rows = vec![
        ("Issuer".to_owned(), provider.issuer.clone()),
        ("Client".to_owned(), provider.client_id.clone()),
        ("Audiences".to_owned(), provider.audiences.join(", ")),
    ];
    rows.extend(provider.staff.iter().map(|rule| {
        (word(rule.scope().as_str_name()).replace("scope", "Scope"), format!("{}={}", rule.claim, rule.value))
    }));
    rows.extend(provider.end_users.iter().flat_map(|rule| {
        let rights = joined(", ", rule.rights().map(|right| word(right.as_str_name()).replace("right ", "")));
        let claim = if rule.claim.is_empty() { "sub" } else { &rule.claim };
        [
            ("End users".to_owned(), format!("named by {claim}; may {rights}")),
            ("Their agents".to_owned(), rule.agents.join(", ")),
        ]
    }));

    let stated = rows.into_iter().filter(|(_, value)| !value.is_empty());
    table::align("", stated.map(|(name, value)| [name, one_line(&value)]))
}
