//! Telling of commits, once they are made.

use std::future::ready;

use async_nats::{HeaderMap, Subscriber};
use futures::{Stream, StreamExt};
use prost::Message;
use turnlog_core::{SessionKey, TenantId};
use turnlog_proto::internal::{Committed, LogRow};
use uuid::Uuid;

use crate::{Bus, Error, subject};

const TRACE_HEADER: &str = "traceparent";
const PROJECTORS: &str = "projectors";
/// Followers hold a few notices each, so larger commits are left for them to read from the log.
const MAX_NOTICE_BYTES: usize = 64 * 1_024;

/// Which commits of a session to hear of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    /// Every commit, with its events unless they are large.
    All,
    /// The commits that are more than deltas, without their events.
    Notable,
}

/// A session has had a commit.
#[derive(Clone, Debug)]
pub struct Notice {
    /// The session's name.
    pub key: SessionKey,
    /// Its UUID.
    pub uuid: Uuid,
    /// The seq of its newest event.
    pub head_seq: u64,
    /// The newest events.
    pub row: Option<LogRow>,
    /// When the event before the commit's first was committed. Zero if that is not known.
    pub previous_time_us: i64,
    /// The W3C trace context of the commit, if it has one.
    pub trace_parent: String,
}

impl Bus {
    /// Tells of a commit.
    pub async fn publish_commit(&self, topic: Topic, notice: &Notice) {
        let mut committed = Committed {
            tenant_id: notice.key.tenant().0.as_bytes().to_vec().into(),
            session_id: notice.key.id().to_owned(),
            session_uuid: notice.uuid.as_bytes().to_vec().into(),
            head_seq: notice.head_seq,
            row: notice.row.clone().filter(|_| topic == Topic::All),
            previous_time_us: notice.previous_time_us,
        };
        if committed.encoded_len() > MAX_NOTICE_BYTES.min(self.piece_bytes()) {
            committed.row = None;
        }

        let mut headers = HeaderMap::new();
        if !notice.trace_parent.is_empty() {
            headers.insert(TRACE_HEADER, notice.trace_parent.as_str());
        }
        self.publish(subject::commits(topic, &notice.key), None, headers, committed.encode_to_vec().into())
            .await;
    }

    /// The commits of one session, which need not exist yet.
    pub async fn commits(
        &self,
        topic: Topic,
        key: &SessionKey,
    ) -> Result<impl Stream<Item = Notice> + use<>, Error> {
        let key = key.clone();
        let subscriber = self.client.subscribe(subject::commits(topic, &key)).await?;
        Ok(notices(subscriber).filter(move |notice| ready(notice.key == key)))
    }

    /// This projector's share of the notable commits of all sessions.
    pub async fn commits_to_project(&self) -> Result<impl Stream<Item = Notice> + use<>, Error> {
        Ok(notices(self.client.queue_subscribe(subject::ALL_NOTABLE, PROJECTORS.to_owned()).await?))
    }
}

fn notices(subscriber: Subscriber) -> impl Stream<Item = Notice> {
    subscriber.filter_map(|message| ready(read_notice(message)))
}

fn read_notice(message: async_nats::Message) -> Option<Notice> {
    let committed = Committed::decode(message.payload).ok()?;
    let tenant = TenantId(Uuid::from_slice(&committed.tenant_id).ok()?);
    let trace_parent = message.headers.as_ref().and_then(|headers| headers.get(TRACE_HEADER));

    Some(Notice {
        key: SessionKey::new(tenant, &committed.session_id).ok()?,
        uuid: Uuid::from_slice(&committed.session_uuid).ok()?,
        head_seq: committed.head_seq,
        row: committed.row,
        previous_time_us: committed.previous_time_us,
        trace_parent: trace_parent.map(ToString::to_string).unwrap_or_default(),
    })
}
