//! Counting the work that is outstanding, over all tenants.

use turnlog_proto::time::to_micros;
use turnlog_proto::v1::{Run, WaitKind};

use crate::{Result, RunRow, Store};

/// Some things that are outstanding.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outstanding {
    /// How many.
    pub count: i64,
    /// For how long the oldest has been so.
    pub oldest_seconds: f64,
}

/// What is outstanding at one moment.
#[derive(Debug)]
pub struct Survey(Vec<(String, i64, f64)>);

impl Survey {
    /// The running runs that wait for this.
    pub fn runs_awaiting(&self, kind: WaitKind) -> Outstanding {
        self.group(kind.word())
    }

    /// The runs that wait for an agent-runner. Those that wait for a tenant's own workers are that tenant's affair,
    /// and a suspended tenant's are held on purpose.
    pub fn unclaimed_runs(&self) -> Outstanding {
        self.group("unclaimed")
    }

    /// The runs whose stored deadline has passed, and has not been looked at.
    pub fn overdue_runs(&self) -> Outstanding {
        self.group("overdue")
    }

    /// The commits that the read models lack.
    pub fn unprojected_commits(&self) -> Outstanding {
        self.group("unprojected")
    }

    /// The sessions that are set aside. Their runs and commits are not counted as late.
    pub fn set_aside_sessions(&self) -> Outstanding {
        self.group("set aside")
    }

    fn group(&self, name: &str) -> Outstanding {
        let row = self.0.iter().find(|row| row.0 == name);
        row.map(|&(_, count, oldest_seconds)| Outstanding { count, oldest_seconds }).unwrap_or_default()
    }
}

impl Store {
    /// Counts what is outstanding. It reads nothing of the runs that have ended.
    pub async fn survey(&self) -> Result<Survey> {
        let rows = sqlx::query_as(
            "SELECT name, count, greatest((now_us() - since_us) / 1e6, 0)::float8
             FROM (
                 SELECT awaited, count(*), min(awaited_since_us) FROM runs
                 WHERE deadline_us IS NOT NULL AND awaited IS NOT NULL
                 GROUP BY awaited
                 UNION ALL
                 SELECT 'unclaimed', count(*), min(waiting_since_us) FROM runs
                 WHERE worker_pool = '' AND NOT is_set_aside(tenant_id, session_id)
                   AND tenant_id NOT IN (SELECT tenant_id FROM tenants WHERE suspend_time_us IS NOT NULL)
                 UNION ALL
                 SELECT 'overdue', count(*), min(deadline_us) FROM runs
                 WHERE deadline_us <= (SELECT now_us()) AND NOT is_set_aside(tenant_id, session_id)
                 UNION ALL
                 SELECT 'unprojected', count(*), extract(epoch FROM min(commit_time)) * 1e6 FROM unprojected
                 WHERE NOT is_set_aside(tenant_id, session_id)
                 UNION ALL
                 SELECT 'set aside', count(*), min(set_aside_time_us) FROM sessions WHERE set_aside_format IS NOT NULL
             ) AS outstanding (name, count, since_us)",
        );
        Ok(Survey(rows.fetch_all(&self.pool).await?))
    }
}

/// The columns of `runs` by which a running run is watched.
#[derive(Default)]
pub(crate) struct Watched<'a> {
    pub start_time_us: Option<i64>,
    pub awaited: Option<&'static str>,
    pub awaited_since_us: Option<i64>,
    pub trace_id: Option<&'a str>,
}

impl Watched<'_> {
    pub fn of(row: &RunRow) -> Watched<'_> {
        let Some(Run { wait: Some(wait), start_time, trace_id, .. }) = &row.record.run else {
            return Watched::default();
        };
        Watched {
            start_time_us: start_time.map(to_micros),
            awaited: Some(wait.kind().word()),
            awaited_since_us: wait.since_time.map(to_micros),
            trace_id: Some(trace_id),
        }
    }
}
