//! A viewer's hold on a live session, for gRPC and SSE alike.

use std::iter;

use futures::Stream;
use turnlog_core::{Fault, Reason};
use turnlog_journal::Follower;
use turnlog_proto::v1::Event;

use crate::{Projector, delivery};

impl Projector {
    /// Waits for a viewer's next event. A restart is an error, so that the viewer comes back.
    pub(crate) async fn deliver(
        &self,
        next: impl Future<Output = Result<Option<Event>, Fault>>,
        live_seq: u64,
    ) -> Result<Option<Event>, Fault> {
        let restarting = || Reason::Unavailable.because("the server is restarting; resume from your cursor");
        let event = self.host.draining.run_until_cancelled(next).await.ok_or_else(restarting)??;
        Ok(event.inspect(|event| delivery::measure(event, live_seq)))
    }

    /// The follower's events until the session ends, those that come together in one batch.
    pub(crate) fn batches(self, mut follower: Follower) -> impl Stream<Item = Result<Vec<Event>, Fault>> {
        let live_seq = follower.head_seq();

        async_stream::try_stream! {
            while let Some(first) = self.deliver(follower.next(), live_seq).await? {
                yield iter::once(first).chain(iter::from_fn(|| follower.next_at_hand())).collect();
            }
        }
    }
}
