//! Sending a message of any size to an agent.

use prost::Message;
use turnlog_core::{Fault, SessionKey, keyed, limits};
use turnlog_proto::internal::SendInput;
use turnlog_proto::v1::event::Body;
use turnlog_proto::v1::{InputQueued, SendMessageResponse};

use crate::{Journal, unexpected_reply};

impl Journal {
    /// Queues a message, whose `input_id` is its retry key, and starts its run if it is its turn. `terms` are the
    /// rest of the command.
    pub async fn send_input(
        &self,
        key: &SessionKey,
        input: InputQueued,
        terms: SendInput,
    ) -> Result<SendMessageResponse, Fault> {
        let _no_runs = self.quotas.admit_events(key, &terms.given, false).await?;
        let reservation = self.quotas.admit_input(key, &input).await?;
        let sent = self.send_admitted_input(key, input, terms).await;
        reservation.release(&self.store).await;
        sent
    }

    async fn send_admitted_input(
        &self,
        key: &SessionKey,
        input: InputQueued,
        mut terms: SendInput,
    ) -> Result<SendMessageResponse, Fault> {
        for event in &mut terms.given {
            self.move_to_blobs(key.tenant(), event).await??;
        }
        limits::INPUT_BYTES.check("the size of the input, its files aside,", terms.encoded_len())?;

        let mut event = keyed::input_event(input);
        self.move_to_blobs(key.tenant(), &mut event).await??;
        let Some(Body::InputQueued(input)) = event.body else { return Err(unexpected_reply()) };

        self.send(key, SendInput { input: Some(input), ..terms }).await
    }
}
