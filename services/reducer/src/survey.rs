//! Gauges of what is outstanding. They are read from Postgres, so they also show work that a dead service leaves
//! undone, and every reducer reports the same figures.

use std::time::Duration;

use turnlog_host::telemetry::instruments::{KeyValue, gauge};
use turnlog_proto::v1::WaitKind;
use turnlog_store::Store;

const SURVEY_INTERVAL: Duration = Duration::from_secs(5);

pub(crate) async fn run(store: Store) {
    let waiting = gauge("turnlog_waiting_runs", "", "Running runs, by what they wait for.");
    let oldest_wait = gauge("turnlog_oldest_wait", "s", "The longest of those waits.");
    let runner_lag = gauge("turnlog_runner_lag", "s", "The longest wait of a run for an agent-runner.");
    let deadline_lag = gauge("turnlog_deadline_lag", "s", "How late the most overdue look at a run is.");
    let backlog = gauge("turnlog_projector_backlog", "", "Commits that the read models lack.");
    let projector_lag = gauge("turnlog_projector_lag", "s", "The age of the oldest of those commits.");
    let set_aside = gauge("turnlog_set_aside_sessions", "", "Sessions that are set aside as unreadable.");

    loop {
        // The host reports an outage, and the next round tries again.
        store.bring_back_after_upgrade().await.ok();
        if let Ok(survey) = store.survey().await {
            for kind in WaitKind::ALL {
                let (runs, labels) = (survey.runs_awaiting(kind), [KeyValue::new("awaited", kind.word())]);
                waiting.record(runs.count as f64, &labels);
                oldest_wait.record(runs.oldest_seconds, &labels);
            }
            runner_lag.record(survey.unclaimed_runs().oldest_seconds, &[]);
            deadline_lag.record(survey.overdue_runs().oldest_seconds, &[]);
            backlog.record(survey.unprojected_commits().count as f64, &[]);
            projector_lag.record(survey.unprojected_commits().oldest_seconds, &[]);
            set_aside.record(survey.set_aside_sessions().count as f64, &[]);
        }
        tokio::time::sleep(SURVEY_INTERVAL).await;
    }
}
