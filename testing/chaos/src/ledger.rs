//! All that the clients were told, which the logs must bear out.

use turnlog_client::v1::Event;

#[derive(Default)]
pub struct Ledger {
    pub sessions: Vec<Account>,
    /// For each time that the tool ran, the run that it ran for.
    pub tool_runs: Vec<String>,
    /// Errors that no outage explains, and clients that never finished.
    pub surprises: Vec<String>,
}

/// What is known of one session.
#[derive(Clone, Default)]
pub struct Account {
    pub session_id: String,
    /// The events that were acknowledged, in the order in which they were sent, each with its receipt's seq.
    pub acknowledged: Vec<Event>,
    /// The ids of events that were sent under a lease that had already been taken over.
    pub fenced_ids: Vec<String>,
    /// The runs that messages were to start.
    pub run_ids: Vec<String>,
    /// The id and the content of each file that it refers to.
    pub files: Vec<(String, String)>,
    /// Its end user has its name, and talked until their budget was spent.
    pub is_spender: bool,
    /// What its viewer saw.
    pub seen: Vec<Event>,
}
