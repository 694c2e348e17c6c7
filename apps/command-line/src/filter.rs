//! The options that choose sessions and stretches of time.

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use turnlog_client::Timestamp;
use turnlog_client::v1::{SessionFilter, SessionStatus, TimeRange};
use turnlog_proto::time::from_micros;

/// What a session must be like.
#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub struct Filter {
    /// Only sessions with this status
    #[arg(long)]
    status: Option<Status>,

    #[command(flatten)]
    scope: Scope,
}

/// Whose sessions, and when.
#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub struct Scope {
    /// Only sessions of this agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,

    /// Only sessions of this end user
    #[arg(long, value_name = "ID")]
    end_user: Option<String>,

    /// Only sessions with this label. Repeat it to ask for several
    #[arg(long = "label", value_name = "NAME=VALUE", value_parser = label)]
    labels: Vec<(String, String)>,

    /// The stretch of time.
    #[command(flatten)]
    pub period: Period,
}

/// A stretch of time.
#[derive(Args)]
pub struct Period {
    /// From this time on: a day in UTC (2026-01-31), a moment (2026-01-31T09:00Z), or an age (90m, 7d)
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub since: Option<Timestamp>,

    /// Before this time
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub before: Option<Timestamp>,
}

impl Period {
    /// The stretch, if either end is given.
    pub fn times(&self) -> Option<TimeRange> {
        let Period { since, before } = *self;
        since.or(before).map(|_| TimeRange { start_time: since, end_time: before })
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Status {
    Idle,
    Busy,
    Waiting,
    Ended,
}

impl Scope {
    /// The filter, less its times, which each command applies to what it lists.
    pub fn sessions(&self) -> Result<SessionFilter> {
        for (name, value) in &self.labels {
            if self.labels.iter().any(|(other_name, other)| other_name == name && other != value) {
                bail!(
                    "--label {name:?} is given two values, and a session has only one: ask for each in turn"
                );
            }
        }

        Ok(SessionFilter {
            agent: self.agent.clone().unwrap_or_default(),
            end_user: self.end_user.clone().unwrap_or_default(),
            labels: self.labels.iter().cloned().collect(),
            ..SessionFilter::default()
        })
    }
}

impl Filter {
    /// Like [`Scope::sessions`], with the status.
    pub fn sessions(&self) -> Result<SessionFilter> {
        let status = match self.status {
            None => SessionStatus::Unspecified,
            Some(Status::Idle) => SessionStatus::Idle,
            Some(Status::Busy) => SessionStatus::Busy,
            Some(Status::Waiting) => SessionStatus::Waiting,
            Some(Status::Ended) => SessionStatus::Ended,
        };
        Ok(SessionFilter { status: status.into(), ..self.scope.sessions()? })
    }

    /// The stretch of time, if either end is given.
    pub fn times(&self) -> Option<TimeRange> {
        self.scope.period.times()
    }
}

/// A label and its value.
pub fn label(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("a label is written NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn time(text: &str) -> Result<Timestamp, &'static str> {
    moment(text, jiff::Span::negate)
        .ok_or("write a day (2026-01-31), a moment (2026-01-31T09:00Z), or an age (90m, 7d)")
}

/// A time at which something is to end.
pub fn future_time(text: &str) -> Result<Timestamp, &'static str> {
    moment(text, |span| span)
        .ok_or("write a day (2026-01-31), a moment (2026-01-31T09:00Z), or a span (12h, 90d)")
}

/// A day, a moment, or a span from now, which `direct` points backwards or forwards.
fn moment(text: &str, direct: fn(jiff::Span) -> jiff::Span) -> Option<Timestamp> {
    // A time of day with no zone would parse as its day, and so mean something else in silence.
    let day =
        || text.parse::<Date>().ok().filter(|_| !text.contains(':'))?.to_zoned_datetime(TimeZone::UTC).ok();
    let from_now = || {
        jiff::Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_add(direct(text.parse().ok()?)).ok()
    };

    let moment =
        text.parse::<jiff::Timestamp>().ok().or_else(|| Some(day().or_else(from_now)?.timestamp()))?;
    Some(from_micros(moment.as_microsecond()))
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Command {
        #[command(flatten)]
        filter: Filter,
    }

    #[test]
    fn two_values_for_one_label_are_refused() {
        let filter =
            |second| Command::parse_from(["list", "--label", "k=x", "--label", second]).filter.sessions();

        assert!(filter("k=y").unwrap_err().to_string().contains(r#"--label "k" is given two values"#));
        assert_eq!(filter("k=x").unwrap().labels.len(), 1);
        assert_eq!(filter("j=y").unwrap().labels.len(), 2);
    }
}
