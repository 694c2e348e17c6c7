//! The notes that a run reads into its prompt, and the `remember` tool that adds to them.

use turnlog_journal::Claim;
use turnlog_store::{NoteContext, Store};
use turnlog_tools::{Output, Remember, parse_arguments};

use crate::Runner;
use crate::failure::Failure;
use crate::log::Log;
use crate::turn::Call;

/// The notes of one run.
pub struct Notebook {
    store: Store,
    context: NoteContext,
}

impl Notebook {
    pub fn of(runner: &Runner, claim: &Claim, log: &Log, agent: &str) -> Notebook {
        let options = claim.claimed.assignment.as_ref().and_then(|assignment| assignment.options.as_ref());
        let context = NoteContext {
            session: log.session,
            session_id: claim.key.id().to_owned(),
            workspace: options.map(|options| options.workspace.clone()).unwrap_or_default(),
            end_user: log.end_user.clone(),
            agent: agent.to_owned(),
        };
        Notebook { store: runner.host.store.clone(), context }
    }

    pub async fn notes(&self) -> Result<Vec<String>, Failure> {
        Ok(self.store.prompt_notes(&self.context).await?)
    }

    pub async fn remember(&self, call: &Call) -> Result<Output, String> {
        let Remember { note } = parse_arguments(&call.arguments)?;
        let adding = self.store.add_note(&self.context, &note);

        adding.await.map_err(|fault| format!("The note was not saved: {}.", fault.message))?;
        Ok(Output::success("Saved."))
    }
}
