//! A session's history: the stored messages, with the newest deltas laid over them.

use prost::Message as _;
use turnlog_core::{Fault, Reason, SessionKey};
use turnlog_host::PageTokens;
use turnlog_proto::v1::{
    ListMessagesRequest, ListMessagesResponse, Message, Overflow, Part, ReadPartRequest, ReadPartResponse,
};
use turnlog_store::SeqPage;
use turnlog_views::screen;

use super::{seq_page, trim_to_fit};
use crate::Projector;
use crate::projection::Projected;

/// How much of its parts a message gives, and how much of a payload one read gives.
const CONTENT_BYTES: usize = 1_024 * 1_024;

pub(super) struct MessagePage {
    pub messages: Vec<Message>,
    /// The seq at which the next page begins, if there is one.
    pub more_beyond_seq: Option<u64>,
    pub head_seq: u64,
}

impl Projector {
    pub(crate) async fn messages(
        &self,
        key: &SessionKey,
        request: &ListMessagesRequest,
        is_browser: bool,
    ) -> Result<ListMessagesResponse, Fault> {
        let question = ListMessagesRequest { page_size: 0, page_token: String::new(), ..request.clone() };
        let tokens = PageTokens::new("messages", &question);
        let page = seq_page(&tokens, request.page_size, &request.page_token, request.newest_first)?;
        let page = self.message_page(key, request.at_seq, page).await?;

        let mut messages: Vec<Message> = page.messages.into_iter().map(abridge).collect();
        let was_trimmed = trim_to_fit(&mut messages);
        let last_seq = if was_trimmed { messages.last().map(|last| last.seq) } else { page.more_beyond_seq };
        messages.retain_mut(|message| !is_browser || screen::message(message));

        Ok(ListMessagesResponse {
            messages,
            next_page_token: tokens.after(last_seq),
            head_seq: page.head_seq,
        })
    }

    pub(crate) async fn message(
        &self,
        key: &SessionKey,
        seq: u64,
        at_seq: u64,
        is_browser: bool,
    ) -> Result<Message, Fault> {
        self.whole_message(key, seq, at_seq, is_browser).await.map(abridge)
    }

    pub(crate) async fn part(
        &self,
        key: &SessionKey,
        request: &ReadPartRequest,
        is_browser: bool,
    ) -> Result<ReadPartResponse, Fault> {
        let message = self.whole_message(key, request.seq, request.at_seq, is_browser).await?;
        let part = message.parts.iter().find(|part| part.part_id == request.part_id);
        let missing =
            || Reason::NotFound.because(format!("message {} has no part {:?}", request.seq, request.part_id));
        let payload = part.ok_or_else(missing)?.payload();

        let rest = usize::try_from(request.offset_bytes).ok().and_then(|offset| payload.get(offset..));
        let rest = rest.ok_or_else(|| {
            Reason::InvalidRequest
                .because("offset_bytes is past the end of the payload, or inside a character")
        })?;
        let text = rest[..rest.floor_char_boundary(CONTENT_BYTES)].to_owned();
        Ok(ReadPartResponse { text, size_bytes: payload.len() as u64 })
    }

    async fn whole_message(
        &self,
        key: &SessionKey,
        seq: u64,
        at_seq: u64,
        is_browser: bool,
    ) -> Result<Message, Fault> {
        let page = SeqPage { beyond_seq: Some(seq.saturating_sub(1)), descending: false, max_rows: 1 };
        let mut messages = self.message_page(key, at_seq, page).await?.messages;
        messages.retain_mut(|message| message.seq == seq && (!is_browser || screen::message(message)));
        messages.pop().ok_or_else(|| Reason::NotFound.because(format!("no message begins at seq {seq}")))
    }

    async fn message_page(&self, key: &SessionKey, at_seq: u64, page: SeqPage) -> Result<MessagePage, Fault> {
        if at_seq == 0
            && let Some(projected) = self.project_if_room(key).await?
        {
            return self.current_messages(projected, page).await;
        }
        self.past_messages(key, at_seq, page).await
    }

    async fn current_messages(&self, mut projected: Projected, page: SeqPage) -> Result<MessagePage, Fault> {
        let (page, saved_seq) = self.host.store.list_messages(projected.session, page).await?;

        let more_beyond_seq = page.last_before_more().map(|last| last.seq);
        let mut messages = page.rows;
        let folded_seq = projected.history.session().head_seq;

        // Deltas begin no message, so they can only change or remove those that the page has.
        if saved_seq < folded_seq {
            let changes = projected.history.take_changes();
            messages.retain(|message| !changes.removed.contains(&message.seq));

            for changed in changes.upserted {
                if let Some(stale) = messages.iter_mut().find(|message| message.seq == changed.seq) {
                    *stale = changed;
                }
            }
        }
        Ok(MessagePage { messages, more_beyond_seq, head_seq: folded_seq.max(saved_seq) })
    }
}

/// Makes a message fit in a response, whatever its deltas have built. Provider data is for providers only.
fn abridge(mut message: Message) -> Message {
    let mut room_bytes = CONTENT_BYTES;

    for part in &mut message.parts {
        part.provider_data = None;
        if part.encoded_len() > room_bytes {
            cut(part, room_bytes);
        }
        room_bytes = room_bytes.saturating_sub(part.encoded_len());
    }
    message
}

fn cut(part: &mut Part, room_bytes: usize) {
    let size_bytes = part.payload().len();
    let other_bytes = part.encoded_len() - size_bytes;

    match (room_bytes.checked_sub(other_bytes), part.payload_mut()) {
        (Some(payload_bytes), Some(payload)) => payload.truncate(payload.floor_char_boundary(payload_bytes)),
        _ => part.content = None,
    }
    part.overflow = Some(Overflow { size_bytes: size_bytes as u64, ..Overflow::default() });
}
