//! Making and reading receipts.

use crate::v1::{Receipt, ReceiptStatus};

impl Receipt {
    /// A receipt with no reason.
    pub fn at(status: ReceiptStatus, seq: u64) -> Receipt {
        Receipt { status: status.into(), seq, ..Receipt::default() }
    }

    /// The receipt of an event that came after a failure.
    pub fn not_attempted() -> Receipt {
        Receipt::at(ReceiptStatus::NotAttempted, 0)
    }

    /// Whether this is the event at which its batch stopped.
    pub fn is_failure(&self) -> bool {
        matches!(self.status(), ReceiptStatus::Violated | ReceiptStatus::Refused)
    }
}
