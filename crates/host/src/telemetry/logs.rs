//! Log lines on standard error, as `RUST_LOG` and `TURNLOG_LOG_FORMAT` ask.

use std::env;
use std::io::{self, IsTerminal};

use anyhow::{Context, bail};
use tracing_subscriber::filter::{FilterExt, LevelFilter, filter_fn};
use tracing_subscriber::{EnvFilter, Layer, Registry};

use super::json_lines::JsonLines;

/// The two targets that are turned down say nothing new, and say it at every start.
const DEFAULT_LEVELS: &str = "info,async_nats=warn,sqlx::postgres::notice=warn";

pub(super) fn layer() -> anyhow::Result<Box<dyn Layer<Registry> + Send + Sync>> {
    let levels = env::var("RUST_LOG").ok().filter(|levels| !levels.is_empty());
    let levels = EnvFilter::try_new(levels.as_deref().unwrap_or(DEFAULT_LEVELS))
        .context("RUST_LOG is not a filter such as `info` or `warn,turnlog=debug`")?;

    // Our spans pass at any level, so that a lone warning still names its tenant and session.
    let spans = filter_fn(|metadata| metadata.is_span() && super::is_traced(metadata));
    let filter = levels.or(spans.with_max_level_hint(LevelFilter::INFO));

    // A closed standard error must not turn a log line into a panic.
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).log_internal_errors(false);
    let has_colour = io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none();

    Ok(match env::var("TURNLOG_LOG_FORMAT").unwrap_or_default().as_str() {
        "" | "text" => lines.with_ansi(has_colour).with_filter(filter).boxed(),
        "json" => JsonLines.with_filter(filter).boxed(),
        other => bail!("TURNLOG_LOG_FORMAT is {other:?}, and must be `text` or `json`"),
    })
}
