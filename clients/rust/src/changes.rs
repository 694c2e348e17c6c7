//! Reading the tenant's change feed.

use async_stream::try_stream;
use backon::BackoffBuilder;

use crate::client::backoff;
use crate::subscribe::unless_transient;
use crate::v1::{ListChangesRequest, ListChangesResponse, SubscribeChangesRequest, SubscribeChangesResponse};
use crate::{Client, Stream};

impl Client {
    /// The pages of the feed from a cursor to its present end. Keep the last one's cursor to go on later.
    pub fn list_changes(&self, mut request: ListChangesRequest) -> Stream<ListChangesResponse> {
        let client = self.clone();
        Box::pin(try_stream! {
            let mut has_more = true;
            while has_more {
                let page = client.retrying(|| async { client.sessions().list_changes(request.clone()).await }).await?;
                (request.cursor, has_more) = (page.cursor.clone(), page.has_more);
                yield page;
            }
        })
    }

    /// The feed from a cursor, stored and live, with no gap and no repeat. Once connected, it outlasts any outage.
    pub fn subscribe_changes(
        &self,
        mut request: SubscribeChangesRequest,
    ) -> Stream<SubscribeChangesResponse> {
        let client = self.clone();
        Box::pin(try_stream! {
            let open = |request: SubscribeChangesRequest| {
                let mut sessions = client.sessions();
                async move { sessions.subscribe_changes(request).await }
            };
            let mut batches = Some(client.retrying(|| open(request.clone())).await?);
            let mut pauses = backoff().build();

            loop {
                while let Some(stream) = &mut batches {
                    let Some(batch) = unless_transient(stream.message().await)?.flatten() else { break };
                    (request.cursor, pauses) = (batch.cursor.clone(), backoff().build());
                    yield batch;
                }
                tokio::time::sleep(pauses.next().unwrap_or_default()).await;
                batches = unless_transient(open(request.clone()).await)?.map(tonic::Response::into_inner);
            }
        })
    }
}
