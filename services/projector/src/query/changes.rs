//! A tenant's change feed, as pages and as a stream.

use std::pin::pin;
use std::time::Duration;

use futures::{FutureExt, Stream, StreamExt};
use tokio::time::{sleep, timeout};
use turnlog_core::{Fault, Reason, TenantId, changes, check_optional_id};
use turnlog_host::PageTokens;
use turnlog_proto::v1::{
    ListChangesRequest, ListChangesResponse, SubscribeChangesRequest, SubscribeChangesResponse,
};

use super::page_size;
use crate::Projector;

/// NATS may lose an announcement.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// A stream reads no more often than this, so a busy tenant's changes come in batches.
const READ_INTERVAL: Duration = Duration::from_millis(20);
/// A stream holds a batch for as long as its reader takes.
const STREAM_PAGE_SIZE: u32 = 200;

impl Projector {
    pub(crate) async fn changes(
        &self,
        tenant: TenantId,
        request: &ListChangesRequest,
    ) -> Result<ListChangesResponse, Fault> {
        let (store, filter) = (&self.host.store, request.filter.clone().unwrap_or_default());
        changes::check_types(&filter.types)?;
        check_optional_id("agent", &filter.agent).and(check_optional_id("end_user", &filter.end_user))?;

        let cursors = PageTokens::<u64>::new("changes", &tenant.to_string());
        let cursor = cursors.read(&request.cursor);
        let cursor = cursor.map_err(|_| {
            Reason::InvalidCursor.because("the cursor is not one that this tenant's feed gave out")
        })?;

        // With the disk full, the changes that are already published can still be read.
        let is_behind = match store.publish_changes(tenant).await.map_err(Fault::from) {
            Err(fault) if fault.reason == Reason::StorageFull => false,
            published => published?,
        };
        let after = cursor.unwrap_or(if request.from_now { u64::MAX } else { 0 });
        let page = store.changes(tenant, after, &filter, page_size(request.page_size)).await?;

        match cursor {
            Some(position) if position < page.floor => Err(Reason::CursorExpired
                .because("changes after this cursor are no longer kept; begin again with none")),
            Some(position) if position > page.head => Err(Reason::CursorPastHead
                .because("the database has lost changes before this cursor; begin again with none")),
            _ => Ok(ListChangesResponse {
                changes: page.changes,
                cursor: cursors.after(Some(page.position)),
                has_more: is_behind || page.position < page.head,
            }),
        }
    }

    /// A restart is an error, so that the subscriber comes back.
    pub(crate) async fn follow_changes(
        self,
        tenant: TenantId,
        SubscribeChangesRequest { cursor, filter, from_now }: SubscribeChangesRequest,
    ) -> Result<impl Stream<Item = Result<SubscribeChangesResponse, Fault>>, Fault> {
        let announcements = self.host.bus.change_announcements(tenant).await;
        let announcements = announcements.map_err(|error| Reason::Unavailable.because(error.to_string()))?;
        let mut request = ListChangesRequest { cursor, filter, from_now, page_size: STREAM_PAGE_SIZE };
        let mut page = self.changes(tenant, &request).await?;
        request.cursor.clear();

        Ok(async_stream::try_stream! {
            let mut announcements = pin!(announcements.chain(futures::stream::pending()));
            loop {
                let ListChangesResponse { changes, cursor, has_more } = page;
                if cursor != request.cursor {
                    request.cursor.clone_from(&cursor);
                    yield SubscribeChangesResponse { changes, cursor };
                }

                if !has_more {
                    sleep(READ_INTERVAL).await;
                    self.host.draining.run_until_cancelled(timeout(POLL_INTERVAL, announcements.next())).await;
                    while announcements.next().now_or_never().is_some() {}
                }
                if self.host.draining.is_cancelled() {
                    Err(Reason::Unavailable.because("the server is restarting; resume from your cursor"))?;
                }
                page = self.changes(tenant, &request).await?;
            }
        })
    }
}
