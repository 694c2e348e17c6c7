//! Paging the administrative lists. A page token is a list's versioned mark and the place of a page's last row.

use turnlog_core::{Fault, Reason, check_id};
use turnlog_store::Page;

/// A list, by what it holds.
pub(crate) struct List(pub &'static str);

impl List {
    /// The place that `token` stands for, which is empty for the first page.
    pub fn place<'a>(&self, token: &'a str) -> Result<&'a str, Fault> {
        if token.is_empty() {
            return Ok("");
        }
        let place = token.strip_prefix(&self.mark()).filter(|place| check_id("place", place).is_ok());
        place.ok_or_else(|| self.foreign_token())
    }

    /// The token for the page after this one, or none.
    pub fn next_token<T>(&self, page: &Page<T>, place: impl FnOnce(&T) -> String) -> String {
        let last = page.rows.last().filter(|_| page.has_more);
        last.map(|last| self.mark() + &place(last)).unwrap_or_default()
    }

    pub fn foreign_token(&self) -> Fault {
        Reason::InvalidCursor.because(format!("the page token is not from a list of {}", self.0))
    }

    fn mark(&self) -> String {
        format!("{}1.", self.0)
    }
}
