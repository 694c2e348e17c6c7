//! Commands on their way to a reducer, and their outcomes on the way back.

use std::future::ready;
use std::sync::Arc;

use async_nats::StatusCode;
use futures::{Stream, StreamExt};
use prost::Message;
use turnlog_proto::internal::{Envelope, Envelopes, Outcome, Outcomes};
use uuid::Uuid;

use crate::pieces::Joiner;
use crate::{Bus, Error, ReducerId, subject};

/// One process's sender of commands.
#[derive(Clone, Copy, Debug)]
pub struct SenderId(pub Uuid);

/// Where a reducer sends the outcomes of some commands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ReplyAddress(Arc<str>);

/// What comes back to a sender.
#[derive(Debug)]
pub enum Answer {
    /// What became of some commands.
    Outcomes(Vec<Outcome>),
    /// Nobody listens for this reducer's commands.
    NoResponders(ReducerId),
}

impl Bus {
    /// Sends commands to one reducer. Sending none only finds out whether it is still there.
    pub async fn send_commands(&self, sender: SenderId, reducer: ReducerId, envelopes: Vec<Envelope>) {
        let payload = Envelopes { envelopes }.encode_to_vec().into();
        self.publish_in_pieces(subject::commands(reducer), Some(subject::outcomes(sender, reducer)), payload)
            .await;
    }

    /// The commands that are sent to this reducer.
    pub async fn commands(
        &self,
        reducer: ReducerId,
    ) -> Result<impl Stream<Item = (ReplyAddress, Vec<Envelope>)> + use<>, Error> {
        let mut joiner = Joiner::default();

        Ok(self.client.subscribe(subject::commands(reducer)).await?.filter_map(move |message| {
            let envelopes = joiner.push(&message).and_then(|payload| Envelopes::decode(payload).ok());
            ready(
                message
                    .reply
                    .map(|subject| ReplyAddress(subject.as_str().into()))
                    .zip(envelopes.map(|batch| batch.envelopes)),
            )
        }))
    }

    /// Answers a sender.
    pub async fn send_outcomes(&self, address: &ReplyAddress, outcomes: Vec<Outcome>) {
        self.publish_in_pieces(address.0.to_string(), None, Outcomes { outcomes }.encode_to_vec().into())
            .await;
    }

    /// What comes back to this sender.
    pub async fn answers(&self, sender: SenderId) -> Result<impl Stream<Item = Answer> + use<>, Error> {
        let mut joiner = Joiner::default();

        Ok(self.client.subscribe(subject::all_outcomes(sender)).await?.filter_map(move |message| {
            ready(if message.status == Some(StatusCode::NO_RESPONDERS) {
                let reducer = message.subject.rsplit('.').next().and_then(|id| id.parse().ok());
                reducer.map(|id| Answer::NoResponders(ReducerId(id)))
            } else {
                let outcomes = joiner.push(&message).and_then(|payload| Outcomes::decode(payload).ok());
                outcomes.map(|batch| Answer::Outcomes(batch.outcomes))
            })
        }))
    }
}
