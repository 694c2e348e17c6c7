//! A limit on the waits of setting up, so that a server that hangs fails its test and does not hold up the rest.

use std::time::Duration;

use anyhow::{Result, anyhow};

/// Far more than any step takes, the first start of Postgres included, since tests share a busy machine.
const LIMIT: Duration = Duration::from_secs(300);

/// The outcome of `step`, or an error that names `what` if it does not come.
pub(crate) async fn in_time<T>(what: &str, step: impl Future<Output = Result<T>>) -> Result<T> {
    let outcome = tokio::time::timeout(LIMIT, Box::pin(step)).await;
    outcome.map_err(|_| anyhow!("gave up waiting for {what} after {LIMIT:?}"))?
}
