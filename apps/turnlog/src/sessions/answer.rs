//! `turnlog sessions answer`.

use anyhow::{Result, bail};
use clap::{ArgGroup, Args};
use futures::TryStreamExt;
use turnlog_client::v1::{Actor, AnswerRequest, Decision, ListRunsRequest};
use turnlog_client::{Client, Error};
use turnlog_command_line::display::text::{joined, one_line, word};
use turnlog_command_line::output;
use turnlog_core::Reason;

const EXAMPLES: &str = r#"Examples:
  turnlog sessions answer SESSION --approve --person grace
  turnlog sessions answer SESSION --text 'Use the staging database'
  turnlog sessions answer SESSION --interaction ID --data '{"choice": 2}'"#;

/// Resolve an approval or a question that a run waits for
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(group = ArgGroup::new("reply").args(["approve", "reject", "text", "data"]).required(true).multiple(true))]
pub struct Answer {
    /// The session's id
    session: String,

    /// Give permission
    #[arg(long, conflicts_with = "reject")]
    approve: bool,

    /// Deny permission, or decline a question
    #[arg(long)]
    reject: bool,

    /// Answer with text
    #[arg(long, conflicts_with = "data")]
    text: Option<String>,

    /// Answer with a JSON value
    #[arg(long, value_name = "JSON")]
    data: Option<String>,

    /// Who answers, where several people share a key. The log records it beside the key's id
    #[arg(long, value_name = "NAME")]
    person: Option<String>,

    /// The interaction, where several are pending
    #[arg(long, value_name = "ID")]
    interaction: Option<String>,

    /// Its run, where its id is not enough
    #[arg(long, value_name = "ID")]
    run: Option<String>,

    /// Its sub-agent's scope, likewise
    #[arg(long, value_name = "ID")]
    scope: Option<String>,
}

impl Answer {
    pub async fn run(self, client: &Client, json: bool) -> Result<()> {
        let decision = match (self.approve, self.reject) {
            (true, _) => Decision::Approved,
            (_, true) => Decision::Rejected,
            _ => Decision::Answered,
        };
        let text = self.text.as_ref().map(serde_json::to_string).transpose()?;

        let request = AnswerRequest {
            session_id: self.session.clone(),
            decision: decision.into(),
            data: text.or_else(|| self.data.clone()).unwrap_or_default(),
            actor: self.person.clone().map(|person| Actor { person, ..Actor::default() }),
            ..self.target(client).await?
        };
        let response = match client.control().answer(request.clone()).await.map_err(Error::from) {
            Err(error) if error.reason() == Some(Reason::IncompatibleInteractionKind.name()) => {
                bail!("{} {}", one_line(&request.interaction_id), advice(decision))
            }
            answered => answered?.into_inner(),
        };

        if json {
            return output::json(&response);
        }
        output::line(format!("{}: {}", one_line(&request.interaction_id), word(decision.as_str_name())))
    }

    /// A request that names the one interaction that the options can mean.
    async fn target(&self, client: &Client) -> Result<AnswerRequest> {
        let mut candidates = self.candidates(client).await?;
        if candidates.len() > 1 {
            let choices = candidates.iter().map(|candidate| format!("`{}`", options_for(candidate)));
            bail!("several interactions are pending: add {}", joined(" or ", choices));
        }

        match (candidates.pop(), &self.run, &self.interaction) {
            (Some(candidate), ..) => Ok(candidate),
            // A run lists only its oldest pending interactions, and the server can say what became of others.
            (None, Some(run_id), Some(id)) => {
                Ok(naming(run_id, self.scope.as_deref().unwrap_or_default(), id))
            }
            (None, _, Some(id)) => {
                bail!("no interaction {id:?} is pending in the session {:?}", self.session)
            }
            (None, _, None) => bail!("nothing waits for an answer in the session {:?}", self.session),
        }
    }

    async fn candidates(&self, client: &Client) -> Result<Vec<AnswerRequest>> {
        let allows = |option: &Option<String>, id: &str| option.as_ref().is_none_or(|wanted| wanted == id);
        let request = ListRunsRequest { session_id: self.session.clone(), ..Default::default() };
        let mut runs = client.list_runs(request);

        let mut candidates = Vec::new();
        while let Some(run) = runs.try_next().await? {
            if run.status().is_terminal() || !allows(&self.run, &run.run_id) {
                continue;
            }
            for pending in &run.pending_interactions {
                if allows(&self.scope, &pending.scope_id)
                    && allows(&self.interaction, &pending.interaction_id)
                {
                    candidates.push(naming(&run.run_id, &pending.scope_id, &pending.interaction_id));
                }
            }
        }
        Ok(candidates)
    }
}

/// What to give an interaction that does not take `refused`. Every kind can be rejected.
fn advice(refused: Decision) -> &'static str {
    match refused {
        Decision::Approved => "waits for an answer, not for approval: give --text, --data or --reject",
        _ => "waits for approval, not for an answer: give --approve or --reject",
    }
}

fn naming(run_id: &str, scope_id: &str, interaction_id: &str) -> AnswerRequest {
    AnswerRequest {
        run_id: run_id.into(),
        scope_id: scope_id.into(),
        interaction_id: interaction_id.into(),
        ..Default::default()
    }
}

fn options_for(target: &AnswerRequest) -> String {
    let scope =
        if target.scope_id.is_empty() { String::new() } else { format!(" --scope {}", target.scope_id) };
    format!("--run {}{scope} --interaction {}", target.run_id, target.interaction_id)
}
