//! Retrying a call through an outage or a rate limit.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use tonic::{Response, Status};
use turnlog_client::Error;
use turnlog_command_line::output;

/// Makes a call that is safe to repeat, for as long as the server is unavailable: a run outlasts a restart of
/// the services, and so must its client.
pub async fn with_retries<T, Call>(call: impl Fn() -> Call) -> Result<T, Error>
where
    Call: Future<Output = Result<Response<T>, Status>>,
{
    let attempt = || async { Ok(call().await?.into_inner()) };
    let pauses = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(100))
        .with_max_delay(Duration::from_secs(2))
        .without_max_times();

    let mut has_told = false;
    let tell = |error: &Error, _| {
        if !std::mem::replace(&mut has_told, true) {
            output::note(format!("Waiting for the server: {error}"));
        }
    };
    attempt
        .retry(pauses)
        .when(|error: &Error| error.is_unavailable() || error.is_rate_limited())
        .notify(tell)
        .await
}
