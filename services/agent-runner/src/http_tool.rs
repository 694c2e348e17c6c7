//! A call to an HTTP tool: its arguments as a `POST`, and the response as its result.

use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, StatusCode};
use tokio::time::{Instant, sleep};
use turnlog_core::cut;
use turnlog_egress::read_body;
use turnlog_proto::v1::HttpTool;
use turnlog_redact::Redactor;
use turnlog_tools::{Limits, Output};

use crate::credentials::Headers;
use crate::retry::TOOL_RETRY_DELAYS;

/// Past this, a response is not read.
const MAX_BODY_BYTES: usize = 1_024 * 1_024;
const PASSING_STATUSES: [u16; 4] = [429, 502, 503, 504];

pub struct HttpCall<'a> {
    pub tool: &'a HttpTool,
    pub arguments: &'a str,
    pub headers: Headers,
    pub limits: Limits,
    pub redactor: &'a Redactor,
}

impl HttpCall<'_> {
    /// Every failure is an error result for the model.
    pub async fn send(&self, http: &Client) -> Output {
        let timeout = match self.tool.timeout_ms {
            0 => self.limits.default_timeout,
            stated_ms => Duration::from_millis(stated_ms.into()).min(self.limits.max_timeout),
        };
        let (deadline, may_repeat) =
            (Instant::now() + timeout, self.tool.read_only || self.tool.safe_to_repeat);
        let mut delays = TOOL_RETRY_DELAYS.into_iter();

        loop {
            let outcome = self.attempt(http, deadline.saturating_duration_since(Instant::now())).await;
            let is_worth_it = match &outcome {
                Ok((status, _)) => may_repeat && PASSING_STATUSES.contains(&status.as_u16()),
                Err(error) => may_repeat || error.is_connect(),
            };

            match delays.next().filter(|delay| is_worth_it && Instant::now() + *delay < deadline) {
                Some(delay) => sleep(delay).await,
                None => return describe(outcome, timeout),
            }
        }
    }

    async fn attempt(&self, http: &Client, timeout: Duration) -> reqwest::Result<(StatusCode, String)> {
        let request = http.post(&self.tool.url).timeout(timeout).headers(self.headers.map.clone());
        let response =
            request.header(CONTENT_TYPE, "application/json").body(self.arguments.to_owned()).send().await?;

        let status = response.status();
        let (body, is_whole) = read_body(response, MAX_BODY_BYTES).await?;
        let text =
            self.redactor.redact_json(&self.headers.redactor.redact_json(&String::from_utf8_lossy(&body)));

        // The end of what was read may be half a secret.
        let text = match is_whole {
            true => cut(&text, self.limits.max_output_bytes),
            false => format!(
                "{}\n[… the rest of a response of over 1 MiB cut …]",
                &text[..text.floor_char_boundary(self.limits.max_output_bytes)]
            ),
        };
        Ok((status, text))
    }
}

/// An error is not quoted, since it holds the address, which may hold a key.
fn describe(outcome: reqwest::Result<(StatusCode, String)>, timeout: Duration) -> Output {
    let unknown = "The call may or may not have taken effect, as the tool's server";
    match outcome {
        Ok((status, text)) if status.is_success() => Output::success(text),
        Ok((status, _)) if status.is_redirection() => {
            Output::error(format!("{unknown} redirects (HTTP {status}), and no redirect is followed."))
        }
        Ok((status, text)) => Output::error(format!("HTTP {status}: {text}")),
        Err(error) if error.is_connect() => {
            Output::error("Not executed: the tool's server cannot be reached.")
        }
        Err(error) if error.is_timeout() => {
            Output::error(format!("{unknown} gave no answer in {timeout:?}."))
        }
        Err(_) => Output::error(format!("{unknown} broke the connection.")),
    }
}
