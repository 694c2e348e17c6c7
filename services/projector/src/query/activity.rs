//! A tenant's runs across sessions, and the statistics of its tools, models and agents.

use turnlog_core::{Fault, Reason, TenantId, check_optional_id, limits};
use turnlog_host::PageTokens;
use turnlog_proto::v1::{
    GetStatisticsRequest, GetStatisticsResponse, NumberRange, RunFilter, RunStatus, SearchRunsRequest,
    SearchRunsResponse, Statistic, StatisticsSubject,
};
use turnlog_store::StatisticKey;

use super::sessions::check_range;
use super::{day_name, known, page_size};
use crate::Projector;

impl Projector {
    pub(crate) async fn found_runs(
        &self,
        tenant: TenantId,
        request: &SearchRunsRequest,
    ) -> Result<SearchRunsResponse, Fault> {
        let filter = request.filter.clone().unwrap_or_default();
        check_run_filter(&filter).and(check_range("started", request.started))?;
        let question = SearchRunsRequest { page_size: 0, page_token: String::new(), ..request.clone() };
        let tokens = PageTokens::new("run search", &question);

        let (beyond, max_rows) = (tokens.read(&request.page_token)?, page_size(request.page_size));
        let page = self.host.store.search_runs(tenant, &filter, request.started, beyond, max_rows).await?;
        let next_page_token = tokens.after(page.last_before_more().map(|(position, _)| *position));
        Ok(SearchRunsResponse { runs: page.rows.into_iter().map(|(_, run)| run).collect(), next_page_token })
    }

    pub(crate) async fn statistics(
        &self,
        tenant: TenantId,
        request: &GetStatisticsRequest,
    ) -> Result<GetStatisticsResponse, Fault> {
        if request.subject() == StatisticsSubject::Unspecified {
            return Err(
                Reason::InvalidRequest.because("subject takes STATISTICS_SUBJECT_TOOLS, _MODELS or _AGENTS")
            );
        }
        check_optional_id("agent", &request.agent).and(check_range("started", request.started))?;
        limits::LABELS.check("the number of labels", request.labels.len())?;
        let question = GetStatisticsRequest { page_size: 0, page_token: String::new(), ..request.clone() };
        let tokens = PageTokens::new("statistics", &question);

        let (beyond, max_rows) = (tokens.read(&request.page_token)?, page_size(request.page_size));
        let page = self.host.store.statistics(tenant, request, beyond.as_ref(), max_rows).await?;
        let next_page_token = tokens.after(page.last_before_more().map(|(key, _)| key.clone()));

        let name_day = |(key, row): (StatisticKey, Statistic)| match request.whole_period {
            true => row,
            false => Statistic { day: day_name(key.day), ..row },
        };
        Ok(GetStatisticsResponse {
            statistics: page.rows.into_iter().map(name_day).collect(),
            next_page_token,
        })
    }
}

fn check_run_filter(filter: &RunFilter) -> Result<(), Fault> {
    known::<RunStatus>("status", filter.status)?;
    limits::LABELS.check("the number of labels", filter.labels.len())?;

    let RunFilter { agent, model, tool, error_code, feedback, .. } = filter;
    for (field, value) in [
        ("agent", agent),
        ("model", model),
        ("tool", tool),
        ("error_code", error_code),
        ("feedback", feedback),
    ] {
        check_optional_id(field, value)?;
    }

    let ranges = [
        ("feedback_value", filter.feedback_value),
        ("cost_usd", filter.cost_usd),
        ("duration_ms", filter.duration_ms),
    ];
    for (field, range) in ranges {
        let NumberRange { min, max } = range.unwrap_or_default();
        if !(f64::NEG_INFINITY..=max.unwrap_or(f64::INFINITY)).contains(&min.unwrap_or(f64::NEG_INFINITY)) {
            return Err(Reason::InvalidRequest.because(format!("the range `{field}` holds no number")));
        }
    }
    Ok(())
}
