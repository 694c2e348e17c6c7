//! Who may claim a run.

use turnlog_proto::internal::RunRecord;
use turnlog_proto::time::to_micros;
use turnlog_proto::v1::WaitKind;

use crate::TenantId;

/// The workers that a run is offered to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WorkerPool {
    /// The agent-runner's replicas, which serve every tenant's agents that have a provider.
    Runner,
    /// The outside workers of one agent.
    Outside {
        /// The agent's tenant.
        tenant: TenantId,
        /// Its name.
        agent: String,
    },
}

impl WorkerPool {
    /// The workers that this run waits for, if it waits for any, and since when, in microseconds since 1970.
    pub fn awaited_by(tenant: TenantId, record: &RunRecord) -> Option<(WorkerPool, i64)> {
        let run = record.run.as_ref()?;
        let since_time = run.wait.filter(|wait| wait.kind() == WaitKind::Worker)?.since_time?;

        let pool = if record.control.as_ref()?.dispatch?.hosted {
            WorkerPool::Runner
        } else {
            WorkerPool::Outside { tenant, agent: run.agent.clone() }
        };
        Some((pool, to_micros(since_time)))
    }
}
