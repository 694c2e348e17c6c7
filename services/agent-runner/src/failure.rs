//! Why a run cannot go on.

use turnlog_core::{Fault, Reason};
use turnlog_model::response;
use turnlog_proto::v1::Error;

use crate::mcp;

/// What stops the work on a run.
#[derive(Debug)]
pub enum Failure {
    /// The run is another's now or has ended, or Turnlog is out of reach. There is nothing to write.
    Elsewhere(Fault),
    /// The run is to fail with this error.
    Run(Box<Error>),
    /// The run is to fail with this error, and to be taken back, since no request that holds it can pass.
    Turn(Box<Error>),
}

impl Failure {
    pub fn new(code: &str, message: impl ToString) -> Failure {
        Failure::Run(Box::new(Error {
            code: code.to_owned(),
            message: message.to_string(),
            ..Error::default()
        }))
    }

    pub fn taking_back(refusal: &Error) -> Failure {
        let message = format!("{}; the turn was taken back", refusal.message);
        Failure::Turn(Box::new(Error { code: refusal.code.clone(), message, ..Error::default() }))
    }

    /// For a check of the agent, which it passed when it was applied.
    pub fn of_setup(fault: Fault) -> Failure {
        if fault.is_outage() { fault.into() } else { Failure::invalid_agent(fault.message) }
    }

    pub fn invalid_agent(message: impl ToString) -> Failure {
        Failure::new("invalid_agent", message)
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Failure {
        match fault.reason {
            Reason::StaleFence
            | Reason::RunAlreadyTerminal
            | Reason::SessionEnded
            | Reason::SessionNotFound
            | Reason::SessionDeleted
            | Reason::TenantDeleted
            | Reason::CursorPastHead
            | Reason::Unavailable
            | Reason::StorageFull => Failure::Elsewhere(fault),
            _ => Failure::Run(Box::new(fault.into())),
        }
    }
}

impl From<turnlog_store::Error> for Failure {
    fn from(error: turnlog_store::Error) -> Failure {
        Fault::from(error).into()
    }
}

impl From<turnlog_model::request::Error> for Failure {
    fn from(error: turnlog_model::request::Error) -> Failure {
        Failure::invalid_agent(error)
    }
}

impl From<response::Error> for Failure {
    fn from(error: response::Error) -> Failure {
        Failure::new(error.kind.code(), error)
    }
}

impl From<mcp::Error> for Failure {
    fn from(error: mcp::Error) -> Failure {
        Failure::new("mcp_unavailable", error)
    }
}
