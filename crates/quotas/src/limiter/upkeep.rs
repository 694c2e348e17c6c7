//! Keeping a replica's accounts in step with Postgres, in a few statements a second however many there are.
//!
//! The host reports an outage, and each round tries again what the last could not do.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;
use turnlog_store::Result;

use super::{Account, QuotaLimiter};

const ROUND: Duration = Duration::from_secs(1);
/// An account that nothing has used for this many rounds is forgotten.
const IDLE_ROUNDS: u32 = 60;

impl QuotaLimiter {
    pub(super) async fn keep_up(self) {
        loop {
            sleep(ROUND).await;
            self.accounts().retain(|_, account| {
                account.count_idle_round() < IDLE_ROUNDS || Arc::strong_count(account) > 1
            });

            let accounts: Vec<_> = self.accounts().values().cloned().collect();
            let refreshed = self.refresh(&accounts).await;
            if let Err(error) = self.renew_stream_counts(&accounts).await.and(refreshed)
                && !error.is_transient()
            {
                tracing::error!(%error, "quotas were not brought up to date");
            }
        }
    }

    /// This goes on apart from the rounds, since a large tenant takes long to measure.
    pub(super) async fn keep_measuring(self) {
        loop {
            sleep(ROUND).await;
            let wanted = |account: &Arc<Account>| account.books().wants_measure().then_some(account.tenant);
            let tenants: Vec<_> = self.accounts().values().filter_map(wanted).collect();

            for tenant in tenants {
                if let Err(error) = self.0.store.measure_stored_bytes(tenant).await
                    && !error.is_transient()
                {
                    tracing::error!(%tenant, %error, "a tenant's stored bytes were not measured");
                }
            }
        }
    }

    /// Reports what has been let in here, and reads the limits and what all replicas have let in.
    pub(super) async fn refresh(&self, accounts: &[Arc<Account>]) -> Result<()> {
        if accounts.is_empty() {
            return Ok(());
        }
        let _refreshing = self.0.refreshing.lock().await;
        self.report_bytes(accounts).await?;

        let tenants: Vec<_> = accounts.iter().map(|account| account.tenant).collect();
        let mut standings: HashMap<_, _> = self.0.store.standings(&tenants).await?.into_iter().collect();
        for account in accounts {
            account.books().standing = standings.remove(&account.tenant).unwrap_or_default();
        }
        Ok(())
    }

    async fn report_bytes(&self, accounts: &[Arc<Account>]) -> Result<()> {
        let sizes =
            accounts.iter().map(|account| (account, (account.tenant, account.books().unreported_bytes)));
        let (accounts, added): (Vec<_>, Vec<_>) =
            sizes.filter(|(_, (_, size_bytes))| *size_bytes > 0).unzip();
        if added.is_empty() {
            return Ok(());
        }

        self.0.store.add_stored_bytes(&added).await?;
        for (account, (_, size_bytes)) in accounts.into_iter().zip(added) {
            let mut books = account.books();
            books.unreported_bytes -= size_bytes;
            books.standing.stored_bytes += size_bytes;
        }
        Ok(())
    }
}
