//! `turnlog retention`: how long a tenant's idle sessions are kept.

use anyhow::Result;
use clap::{Args, Subcommand};
use turnlog_client::v1::{self, GetRetentionRequest, SetRetentionRequest};
use turnlog_command_line::connection::Remote;
use turnlog_command_line::consent::Consent;
use turnlog_command_line::display::text::counted;
use turnlog_command_line::output;
use turnlog_core::period::{UNITS, seconds};

const EXAMPLES: &str = "\
Examples:
  turnlog retention show
  turnlog retention set 30d
  turnlog retention off";

/// Show and set how long idle sessions are kept
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Retention {
    #[command(subcommand)]
    action: Action,

    #[command(flatten)]
    remote: Remote,
}

#[derive(Subcommand)]
enum Action {
    /// Show the retention
    Show,
    /// Delete each session once it has been idle for a period, beginning now
    Set {
        /// A number of days, hours, minutes or seconds: 30d, 12h, 90m, 45s
        #[arg(value_parser = seconds)]
        period: u32,

        #[command(flatten)]
        consent: Consent,
    },
    /// Keep sessions for ever
    Off,
}

impl Retention {
    pub async fn run(self) -> Result<()> {
        let mut admin = self.remote.connection.client()?.admin();
        let request = |idle_seconds| SetRetentionRequest { retention: Some(v1::Retention { idle_seconds }) };

        let retention = match self.action {
            Action::Show => admin.get_retention(GetRetentionRequest {}).await?.into_inner().retention,
            Action::Off => admin.set_retention(request(0)).await?.into_inner().retention,
            Action::Set { period, consent } => {
                consent
                    .require(&format!("delete every session that has been idle for {}", in_words(period)))
                    .await?;
                admin.set_retention(request(period)).await?.into_inner().retention
            }
        };

        match retention.unwrap_or_default() {
            retention if self.remote.json => output::json(&retention),
            v1::Retention { idle_seconds: 0 } => output::line("Sessions are kept for ever."),
            v1::Retention { idle_seconds } => output::line(format!(
                "A session is deleted once it has been idle for {}.",
                in_words(idle_seconds)
            )),
        }
    }
}

fn in_words(seconds: u32) -> String {
    let whole = UNITS.into_iter().find(|(.., unit)| seconds.is_multiple_of(*unit));
    whole.map(|(_, name, unit)| counted((seconds / unit).into(), name)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_needs_a_unit_and_reads_back_exactly() {
        let read = |period| seconds(period).map(in_words).ok();

        assert_eq!(
            ["48h", "90m", "1s"].map(|period| read(period).unwrap()),
            ["2 days", "90 minutes", "1 second"]
        );
        assert_eq!(["30", "0d", "-1d", "1mo", "1.5d", "49711d", ""].map(read), [const { None }; 7]);
    }
}
