//! Hearing that sessions have grown.
//!
//! All who watch one session in a process share one subscription. Since the last message may be the one that
//! NATS lost, the heads of all watched sessions are also read from Postgres now and then, in one query.
//!
//! Reducers tell of deltas only where they know of a follower. So a session's head is read once more just after that has
//! been declared, for a commit that was made while the word was on its way.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use futures::StreamExt;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{broadcast, mpsc};
use tokio::task::AbortHandle;
use turnlog_bus::{Bus, INTEREST_INTERVAL, Notice, Topic};
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_host::Host;
use turnlog_proto::v1::Event;
use turnlog_store::Store;
use uuid::Uuid;

use crate::Journal;

const HEAD_CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// Far longer than a declaration takes to reach the reducers.
const DECLARATION_TIME: Duration = Duration::from_millis(25);
/// The most sessions in one query for heads.
const HEADS_PER_QUERY: usize = 2_000;
/// How far a watcher may fall behind before it skips ahead. A slow one holds no more than this.
const BACKLOG: usize = 16;
/// While a watcher is behind, a larger commit is told of without its events, which are then read from the log.
const BACKLOG_ROW_BYTES: usize = 4 * 1_024;

/// A session has grown, or must be looked up again.
#[derive(Debug, Default)]
pub struct News {
    /// The session's UUID.
    pub uuid: Uuid,
    /// The seq of its newest event, or zero if it may have been deleted, or cut back by a failover.
    pub head_seq: u64,
    /// Some of its newest events, or none.
    pub events: Vec<Event>,
    /// When the event before those was committed. Zero if that is not known.
    pub previous_time_us: i64,
}

/// Hears of one session's commits. It may miss any but the latest.
pub struct Watch {
    news: broadcast::Receiver<Arc<News>>,
    _subscription: Arc<Subscription>,
}

impl Watch {
    /// The next news. This is safe to cancel.
    pub async fn next(&mut self) -> Arc<News> {
        loop {
            match self.news.recv().await {
                Ok(news) => return news,
                Err(RecvError::Lagged(_)) => {}
                // The subscription holds a sender for as long as this watch lives.
                Err(RecvError::Closed) => std::future::pending().await,
            }
        }
    }
}

impl Journal {
    /// Starts to watch a session, which need not exist. Read its head afterwards, and nothing is missed.
    pub async fn watch(&self, topic: Topic, key: &SessionKey) -> Result<Watch, Fault> {
        let name = (topic, key.clone());
        let existing = self.watches.subscriptions().get(&name).and_then(Weak::upgrade);

        let subscription = match existing {
            Some(subscription) => subscription,
            None => {
                let new = Subscription::open(&self.watches.bus, topic, key).await?;
                if topic == Topic::All {
                    self.watches.bus.declare_interest([key]).await;
                    self.watches.declared.send((key.clone(), Arc::clone(&new.channel))).ok();
                }
                let mut subscriptions = self.watches.subscriptions();
                let entry = subscriptions.entry(name).or_default();

                // Another watcher may have come first meanwhile.
                entry.upgrade().unwrap_or_else(|| {
                    *entry = Arc::downgrade(&new);
                    new
                })
            }
        };
        Ok(Watch { news: subscription.channel.news.subscribe(), _subscription: subscription })
    }
}

struct Channel {
    news: broadcast::Sender<Arc<News>>,
    /// The session and the head that were last told of. After a deletion, the name may stand for another.
    told: Mutex<Option<(Uuid, u64)>>,
}

impl Channel {
    fn told(&self) -> Option<(Uuid, u64)> {
        *self.told.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn tell(&self, news: News) {
        let mut told = self.told.lock().unwrap_or_else(PoisonError::into_inner);

        if news.uuid.is_nil() || told.is_none_or(|(uuid, seq)| uuid != news.uuid || seq < news.head_seq) {
            *told = Some((news.uuid, news.head_seq));
            // With no receiver yet, the watcher that is coming will read the head itself.
            self.news.send(Arc::new(news)).ok();
        }
    }
}

/// Lives for as long as somebody watches.
struct Subscription {
    channel: Arc<Channel>,
    relay: AbortHandle,
}

impl Subscription {
    async fn open(bus: &Bus, topic: Topic, key: &SessionKey) -> Result<Arc<Subscription>, Fault> {
        let notices =
            bus.commits(topic, key).await.map_err(|error| Reason::Unavailable.because(error.to_string()))?;
        let channel = Arc::new(Channel { news: broadcast::Sender::new(BACKLOG), told: Mutex::default() });

        let relayed = Arc::clone(&channel);
        let relay = tokio::spawn(async move {
            let mut notices = pin!(notices);
            while let Some(notice) = notices.next().await {
                let is_kept_up_with = relayed.news.is_empty();
                let row = notice.row.filter(|row| is_kept_up_with || row.events.len() <= BACKLOG_ROW_BYTES);
                let events = row.and_then(|row| row.unpack().ok()).unwrap_or_default();
                let Notice { uuid, head_seq, previous_time_us, .. } = notice;
                relayed.tell(News { uuid, head_seq, events, previous_time_us });
            }
        });
        Ok(Arc::new(Subscription { channel, relay: relay.abort_handle() }))
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.relay.abort();
    }
}

type Subscriptions = HashMap<(Topic, SessionKey), Weak<Subscription>>;

#[derive(Clone)]
pub(crate) struct Watches {
    bus: Bus,
    subscriptions: Arc<Mutex<Subscriptions>>,
    declared: mpsc::UnboundedSender<(SessionKey, Arc<Channel>)>,
}

impl Watches {
    pub fn start(host: &Host) -> Watches {
        let (declared, to_check) = mpsc::unbounded_channel();
        let watches = Watches { bus: host.bus.clone(), subscriptions: Arc::default(), declared };
        host.spawn(check_declared(host.store.clone(), to_check));
        host.spawn(watches.clone().renew_interest());
        host.spawn(watches.clone().check_heads(host.store.clone()));
        watches
    }

    fn subscriptions(&self) -> MutexGuard<'_, Subscriptions> {
        self.subscriptions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn renew_interest(self) {
        loop {
            let is_followed = |((topic, key), subscription): (&(Topic, SessionKey), &Weak<Subscription>)| {
                (*topic == Topic::All && subscription.strong_count() > 0).then(|| key.clone())
            };
            let keys: Vec<SessionKey> = self.subscriptions().iter().filter_map(is_followed).collect();
            self.bus.declare_interest(&keys).await;
            tokio::time::sleep(INTEREST_INTERVAL).await;
        }
    }

    async fn check_heads(self, store: Store) {
        let mut known_start_time = String::new();

        loop {
            // The host reports an outage, and the next round tries again.
            if let Ok(start_time) = store.server_start_time().await {
                let (keys, channels) = self.watched();
                if std::mem::replace(&mut known_start_time, start_time) != known_start_time {
                    channels.iter().for_each(|channel| channel.tell(News::default()));
                }
                for (keys, channels) in keys.chunks(HEADS_PER_QUERY).zip(channels.chunks(HEADS_PER_QUERY)) {
                    tell_heads(&store, keys, channels).await;
                }
            }
            tokio::time::sleep(HEAD_CHECK_INTERVAL).await;
        }
    }

    /// The sessions that are still watched. The others are forgotten.
    fn watched(&self) -> (Vec<SessionKey>, Vec<Arc<Channel>>) {
        let mut subscriptions = self.subscriptions();
        subscriptions.retain(|_, subscription| subscription.strong_count() > 0);

        let live =
            subscriptions.iter().filter_map(|((_, key), subscription)| Some((key, subscription.upgrade()?)));
        live.map(|(key, subscription)| (key.clone(), Arc::clone(&subscription.channel))).unzip()
    }
}

async fn check_declared(store: Store, mut declared: mpsc::UnboundedReceiver<(SessionKey, Arc<Channel>)>) {
    let mut batch = Vec::new();
    while declared.recv_many(&mut batch, HEADS_PER_QUERY).await > 0 {
        tokio::time::sleep(DECLARATION_TIME).await;
        let (keys, channels): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
        tell_heads(&store, &keys, &channels).await;
    }
}

async fn tell_heads(store: &Store, keys: &[SessionKey], channels: &[Arc<Channel>]) {
    // A head may be behind news that comes during the query. One behind the news before it has moved back.
    let told_before: Vec<_> = channels.iter().map(|channel| channel.told()).collect();

    for (place, uuid, head_seq) in store.heads(keys).await.unwrap_or_default() {
        if told_before[place].is_some_and(|(told_uuid, told_seq)| told_uuid == uuid && head_seq < told_seq) {
            channels[place].tell(News::default());
        }
        channels[place].tell(News { uuid, head_seq, ..News::default() });
    }
}
