//! Code that was written against the Rust client of 0.2.0. It names each item that 0.1.0 lacked, and must go on compiling.

use turnlog_client::v1::*;
use turnlog_client::{Client, ImportOptions, Result, Stream};

/// Reading across sessions.
pub fn lists(client: &Client) {
    let _: Stream<ListChangesResponse> = client.list_changes(ListChangesRequest::default());
    let _: Stream<SubscribeChangesResponse> = client.subscribe_changes(SubscribeChangesRequest::default());
    let _: Stream<FoundRun> = client.search_runs(SearchRunsRequest::default());
    let _: Stream<Statistic> = client.statistics(GetStatisticsRequest::default());
    let _: Stream<Delivery> = client.list_deliveries(ListDeliveriesRequest::default());
    let _: Stream<Note> = client.list_notes(ListNotesRequest::default());
    let _: Stream<Budget> = client.list_budgets(ListBudgetsRequest::default());
    let _: Stream<String> = client.list_end_user_sessions("ada");
}

/// Changing a session.
pub async fn change(client: &Client, options: ImportOptions) -> Result<ImportOptions> {
    let _: RewindResponse = client.rewind(RewindRequest::default()).await?;
    let _: UpdateSessionResponse = client.update_session(UpdateSessionRequest::default()).await?;
    let _: PutFeedbackResponse = client.put_feedback(PutFeedbackRequest::default()).await?;
    Ok(options.replace(true))
}
