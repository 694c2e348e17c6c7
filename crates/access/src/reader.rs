//! A session, with the filter of the caller who reads it.

use turnlog_core::{Fault, SessionKey};
use turnlog_proto::v1::{Message, Run};
use turnlog_store::Store;
use turnlog_views::Format;

use crate::{BrowserFilter, Caller, browser_filter};

/// A caller who has been let into a session.
#[derive(Clone, Debug)]
pub struct Reader {
    /// The session.
    pub key: SessionKey,
    /// The caller.
    pub caller: Caller,
}

impl Caller {
    /// The caller's session with this id, as [`Caller::reach`] finds it.
    pub async fn reader(&self, store: &Store, session_id: &str) -> Result<Reader, Fault> {
        Ok(Reader { key: self.reach(store, session_id).await?, caller: self.clone() })
    }

    /// Like [`Caller::reader`], for a [`crate::Viewer`], which may wait for its session.
    pub async fn reader_ahead(&self, store: &Store, session_id: &str) -> Result<Reader, Fault> {
        Ok(Reader { key: self.reach_ahead(store, session_id).await?, caller: self.clone() })
    }

    /// Takes out of a message what the caller may not see, and tells whether any of it may be shown.
    pub fn filter_message(&self, message: &mut Message) -> bool {
        self.grant().is_none() || browser_filter::message(message)
    }

    /// Takes out of a run what the caller may not see.
    pub fn filter_run(&self, run: &mut Run) {
        if self.grant().is_some() {
            browser_filter::run(run);
            run.feedback.retain(|feedback| feedback.actor.as_deref() == Some(&self.as_actor("")));
        }
    }
}

impl Reader {
    /// The filter for events that are read in `format`. It refuses a format that the caller may not read.
    pub fn filter(&self, format: &Format) -> Result<BrowserFilter, Fault> {
        BrowserFilter::new(format, self.caller.grant().is_some())
    }
}
