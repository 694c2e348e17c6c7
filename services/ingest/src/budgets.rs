//! Setting and listing a tenant's budgets. The agent-runner enforces them.

use turnlog_access::Caller;
use turnlog_core::{Fault, Reason, check_optional_id};
use turnlog_host::PageTokens;
use turnlog_proto::v1::{Budget, BudgetPeriod, ListBudgetsRequest, ListBudgetsResponse, SetBudgetResponse};
use turnlog_store::{BudgetPosition, Page, page_size};

use crate::Ingest;

impl Ingest {
    pub(crate) async fn change_budget(
        &self,
        caller: &Caller,
        budget: Option<Budget>,
    ) -> Result<SetBudgetResponse, Fault> {
        let mut budget = Budget { spent: None, ..budget.unwrap_or_default() };
        caller.audit_target(audit_target(&budget));
        check(&budget)?;

        let tenant = caller.tenant()?;
        if budget.max_cost_usd.is_some() || budget.max_tokens.is_some() {
            self.journal.quotas().admit_bytes(tenant, prost::Message::encoded_len(&budget)).await?;
        }
        let existed = self.host.store.set_budget(tenant, &budget).await?;
        self.add_spent(caller, std::slice::from_mut(&mut budget)).await?;
        Ok(SetBudgetResponse { budget: Some(budget), existed })
    }

    pub(crate) async fn budget_page(
        &self,
        caller: &Caller,
        request: &ListBudgetsRequest,
    ) -> Result<ListBudgetsResponse, Fault> {
        check_optional_id("end_user", &request.end_user)?;
        let (store, tenant, tokens) = (&self.host.store, caller.tenant()?, PageTokens::new("budgets", &()));
        let beyond = tokens.read(&request.page_token)?.unwrap_or_default();

        let mut page = match request.end_user.as_str() {
            "" => store.list_budgets(tenant, &beyond, page_size(request.page_size)).await?,
            end_user => Page { rows: store.budgets_for(tenant, end_user).await?, has_more: false },
        };
        self.add_spent(caller, &mut page.rows).await?;

        let next_page_token = tokens.after(page.last_before_more().map(BudgetPosition::of));
        Ok(ListBudgetsResponse { budgets: page.rows, next_page_token })
    }

    async fn add_spent(&self, caller: &Caller, budgets: &mut [Budget]) -> Result<(), Fault> {
        let now_us = self.host.store.now_us().await?;
        for budget in budgets.iter_mut().filter(|budget| !budget.each_end_user) {
            budget.spent = Some(self.budgets.spent(caller.tenant()?, budget, now_us).await?.usage);
        }
        Ok(())
    }
}

fn check(budget: &Budget) -> Result<(), Fault> {
    check_optional_id("end_user", &budget.end_user)?;

    let problem = if budget.each_end_user && !budget.end_user.is_empty() {
        "give end_user or each_end_user, not both"
    } else if budget.period() == BudgetPeriod::Unspecified {
        "period takes day or month"
    } else if !budget.max_cost_usd().is_finite() || budget.max_cost_usd() < 0.0 {
        "max_cost_usd must be zero or more"
    } else {
        return Ok(());
    };
    Err(Reason::InvalidRequest.because(problem))
}

/// The audit log names no end user, who could then not be erased from it.
fn audit_target(budget: &Budget) -> &'static str {
    match budget {
        Budget { each_end_user: true, .. } => "each_end_user",
        Budget { end_user, .. } if end_user.is_empty() => "tenant",
        _ => "end_user",
    }
}
