//! The notes that a run reads into its prompt, and the `remember` tool that adds to them.

use sha2::{Digest, Sha256};
use turnlog_core::TenantId;
use turnlog_journal::Claim;
use turnlog_store::Store;
use turnlog_tools::{Output, Remember, parse_arguments};

use crate::Runner;
use crate::failure::Failure;
use crate::log::Log;
use crate::turn::Call;

/// The notes of one run.
pub struct Notebook {
    store: Store,
    tenant: TenantId,
    /// The name under which the notes are kept.
    name: String,
}

impl Notebook {
    pub fn of(runner: &Runner, claim: &Claim, log: &Log) -> Notebook {
        let options = claim.claimed.assignment.as_ref().and_then(|assignment| assignment.options.as_ref());
        let workspace = options.map_or("", |options| &options.workspace);
        let agent = claim.claimed.agent.as_ref().map_or("", |agent| &agent.name);

        Notebook {
            store: runner.host.store.clone(),
            tenant: log.session.tenant,
            name: name(workspace, agent, &log.turn.end_user),
        }
    }

    pub async fn notes(&self) -> Result<Vec<String>, Failure> {
        Ok(self.store.notes(self.tenant, &self.name).await?)
    }

    pub async fn remember(&self, call: &Call) -> Result<Output, String> {
        let Remember { note } = parse_arguments(&call.arguments)?;
        let adding = self.store.add_note(self.tenant, &self.name, &note);

        adding.await.map_err(|fault| format!("The note was not saved: {}.", fault.message))?;
        Ok(Output::success("Saved."))
    }
}

/// With no `workspace` named, the notes are the agent's, apart for each end user.
fn name(workspace: &str, agent: &str, end_user: &str) -> String {
    if !workspace.is_empty() {
        return workspace.to_owned();
    }
    // Together the two may be too long for a name. Neither holds a control character.
    format!("agent:{}", hex::encode(Sha256::digest(format!("{agent}\n{end_user}"))))
}
