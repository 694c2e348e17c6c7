//! How a tenant's budgets stand. The ledger is written with the log, so every replica sees a response's cost at once.

use std::sync::{Arc, Mutex};

use hashlink::LruCache;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use turnlog_core::{Fault, TenantId};
use turnlog_proto::v1::{Budget, BudgetPeriod};
use turnlog_store::{Spent, Store};

use crate::lock;

/// A tenant's whole month takes long to sum. So its reports up to this long ago are summed only this often.
const SETTLING_US: i64 = 60_000_000;
const SETTLED_SUMS: usize = 10_000;

/// Clones share what has been summed.
#[derive(Clone)]
pub struct Budgets {
    store: Store,
    settled: Arc<Mutex<SettledSums>>,
}

/// By a tenant and the start of a period: where the sum ends, and the sum.
type SettledSums = LruCache<(TenantId, i64), (i64, Spent)>;

impl Budgets {
    /// Those in this store.
    pub fn new(store: Store) -> Budgets {
        Budgets { store, settled: Arc::new(Mutex::new(LruCache::new(SETTLED_SUMS))) }
    }

    /// Why no model may be asked for an end user, or for nobody if that is empty. It names no amount, since they are told.
    ///
    /// `unpriced_model` is the model, if Turnlog has no price for it.
    pub async fn bar(
        &self,
        tenant: TenantId,
        end_user: &str,
        unpriced_model: Option<&str>,
        now_us: i64,
    ) -> Result<Option<String>, Fault> {
        for budget in self.store.budgets_for(tenant, end_user).await? {
            let Spent { usage, unpriced_models } = self.spent(tenant, &budget, now_us).await?;
            let whose = if budget.end_user.is_empty() { "the service's" } else { "this user's" };
            let (period, renewal) = match budget.period() {
                BudgetPeriod::Month => ("monthly", "on the first of the month"),
                _ => ("daily", "at midnight UTC"),
            };

            if budget.max_tokens.is_some_and(|max| usage.total_tokens() >= max)
                || budget.max_cost_usd.is_some_and(|max| usage.cost_usd() >= max)
            {
                return Ok(Some(format!("{whose} {period} budget is used up; it starts again {renewal}")));
            }
            // Some servers state a cost themselves, so the first response decides.
            if budget.max_cost_usd.is_some()
                && unpriced_models.iter().any(|model| Some(&**model) == unpriced_model)
            {
                return Ok(Some(format!(
                    "{whose} {period} budget is in dollars, and the agent has no prices for its model"
                )));
            }
        }
        Ok(None)
    }

    /// What has been spent of a budget in its present period.
    pub async fn spent(&self, tenant: TenantId, budget: &Budget, now_us: i64) -> Result<Spent, Fault> {
        let start_us = start_us(budget.period(), now_us);
        // A producer's clock may be wrong, and what it dates far ahead must not count in every period until then.
        let end_us = now_us + SETTLING_US;
        if !budget.end_user.is_empty() {
            return Ok(self.store.spent(tenant, &budget.end_user, start_us..end_us).await?);
        }

        let known = lock(&self.settled).get(&(tenant, start_us)).cloned();
        let (settled_us, mut spent) = match known.filter(|(until_us, _)| *until_us > now_us - 2 * SETTLING_US)
        {
            Some(known) => known,
            None => {
                let until_us = start_us.max(now_us - SETTLING_US);
                let settled = (until_us, self.store.spent(tenant, "", start_us..until_us).await?);
                lock(&self.settled).insert((tenant, start_us), settled.clone());
                settled
            }
        };

        let recent = self.store.spent(tenant, "", settled_us..end_us).await?;
        spent.usage += recent.usage;
        spent.unpriced_models.extend(recent.unpriced_models);
        Ok(spent)
    }
}

fn start_us(period: BudgetPeriod, now_us: i64) -> i64 {
    let today =
        Timestamp::from_microsecond(now_us).unwrap_or_default().to_zoned_datetime(TimeZone::UTC).date();
    let first_day = if period == BudgetPeriod::Month { today.first_of_month() } else { today };
    first_day.to_zoned_datetime(TimeZone::UTC).map_or(now_us, |start| start.timestamp().as_microsecond())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_begins_at_midnight_in_utc() {
        let us = |time: &str| time.parse::<Timestamp>().unwrap().as_microsecond();
        let starts = [BudgetPeriod::Day, BudgetPeriod::Month]
            .map(|period| start_us(period, us("2028-02-29T23:59:59Z")));
        assert_eq!(starts, [us("2028-02-29T00:00Z"), us("2028-02-01T00:00Z")]);
    }
}
