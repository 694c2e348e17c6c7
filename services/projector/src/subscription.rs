//! A viewer's hold on a live session, for gRPC and SSE alike.

use futures::Stream;
use turnlog_core::{Fault, Reason};
use turnlog_journal::Follower;
use turnlog_proto::v1::Event;

use crate::{Projector, delivery};

impl Projector {
    /// The follower's events until the session ends. A restart is an error, so that the viewer comes back.
    pub(crate) fn relay(
        &self,
        mut follower: Follower,
    ) -> impl Stream<Item = Result<Vec<Event>, Fault>> + use<> {
        let draining = self.host.draining.clone();
        let live_seq = follower.head_seq();
        let restarting = || Reason::Unavailable.because("the server is restarting; resume from your cursor");

        async_stream::try_stream! {
            while let Some(events) = draining.run_until_cancelled(follower.next()).await.ok_or_else(restarting)?? {
                delivery::measure(&events, live_seq);
                yield events;
            }
        }
    }
}
