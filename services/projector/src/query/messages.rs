//! A session's history: the stored messages, with the newest deltas laid over them.

use prost::Message as _;
use turnlog_access::Reader;
use turnlog_core::{Fault, Reason};
use turnlog_host::PageTokens;
use turnlog_proto::v1::{
    GetMessageRequest, ListMessagesRequest, ListMessagesResponse, Message, Overflow, Part, ReadPartRequest,
    ReadPartResponse,
};
use turnlog_quotas::Reservation;
use turnlog_store::SeqPage;

use super::{seq_page, trim_to_fit};
use crate::Projector;
use crate::fetch::fetch;
use crate::projected::Projected;

/// How much of its parts a message gives, and how much of a payload one read gives.
const CONTENT_BYTES: usize = 1_024 * 1_024;

pub(super) struct MessagePage {
    pub messages: Vec<Message>,
    /// The seq at which the next page begins, if there is one.
    pub more_beyond_seq: Option<u64>,
    pub head_seq: u64,
    /// For a message that is larger than a page.
    pub memory: Reservation,
}

/// Which history is asked for.
#[derive(Clone, Copy)]
pub(super) struct Standpoint {
    /// As it stood just after this event. Zero means now.
    pub at_seq: u64,
    pub includes_rewound: bool,
}

impl Standpoint {
    /// The messages that were taken back by this seq are left out, of a history that stands at `seq`.
    pub(super) fn hidden_through(self, seq: u64) -> u64 {
        if self.includes_rewound { 0 } else { seq }
    }
}

impl Projector {
    pub(crate) async fn messages(
        &self,
        reader: &Reader,
        request: &ListMessagesRequest,
    ) -> Result<ListMessagesResponse, Fault> {
        let question = ListMessagesRequest { page_size: 0, page_token: String::new(), ..request.clone() };
        let tokens = PageTokens::new("messages", &question);
        let page = seq_page(&tokens, request.page_size, &request.page_token, request.newest_first)?;
        let standpoint = Standpoint { at_seq: request.at_seq, includes_rewound: request.include_rewound };
        let page = self.message_page(reader, standpoint, page).await?;

        let mut messages: Vec<Message> = page.messages.into_iter().map(abridge).collect();
        let was_trimmed = trim_to_fit(&mut messages);
        let last_seq = if was_trimmed { messages.last().map(|last| last.seq) } else { page.more_beyond_seq };
        messages.retain_mut(|message| reader.caller.filter_message(message));

        Ok(ListMessagesResponse {
            messages,
            next_page_token: tokens.after(last_seq),
            head_seq: page.head_seq,
        })
    }

    pub(crate) async fn message(
        &self,
        reader: &Reader,
        request: &GetMessageRequest,
    ) -> Result<Message, Fault> {
        let standpoint = Standpoint { at_seq: request.at_seq, includes_rewound: request.include_rewound };
        Ok(abridge(self.whole_message(reader, request.seq, standpoint).await?.0))
    }

    pub(crate) async fn part(
        &self,
        reader: &Reader,
        request: &ReadPartRequest,
    ) -> Result<ReadPartResponse, Fault> {
        let standpoint = Standpoint { at_seq: request.at_seq, includes_rewound: request.include_rewound };
        let (message, _memory) = self.whole_message(reader, request.seq, standpoint).await?;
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
        reader: &Reader,
        seq: u64,
        standpoint: Standpoint,
    ) -> Result<(Message, Reservation), Fault> {
        let page = SeqPage { beyond_seq: Some(seq.saturating_sub(1)), descending: false, max_rows: 1 };
        let MessagePage { mut messages, memory, .. } = self.message_page(reader, standpoint, page).await?;
        messages.retain_mut(|message| message.seq == seq && reader.caller.filter_message(message));
        let missing = || Reason::NotFound.because(format!("no message begins at seq {seq}"));
        Ok((messages.pop().ok_or_else(missing)?, memory))
    }

    async fn message_page(
        &self,
        reader: &Reader,
        standpoint: Standpoint,
        page: SeqPage,
    ) -> Result<MessagePage, Fault> {
        if standpoint.at_seq == 0
            && let Some(projected) = self.current(&reader.caller.work, &reader.key).await?
        {
            return self.current_messages(reader, projected, page, standpoint.hidden_through(u64::MAX)).await;
        }
        self.past_messages(reader, standpoint, page).await
    }

    async fn current_messages(
        &self,
        reader: &Reader,
        mut projected: Projected,
        page: SeqPage,
        hidden_through_seq: u64,
    ) -> Result<MessagePage, Fault> {
        let (session, mut memory) = (projected.session, reader.caller.work.charge(0));
        let (page, saved_seq) = fetch(&mut memory, |max_bytes| {
            self.host.store.list_messages(session, page, hidden_through_seq, max_bytes)
        })
        .await?;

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
        Ok(MessagePage { messages, more_beyond_seq, head_seq: folded_seq.max(saved_seq), memory })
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
        (Some(payload_bytes), Some(payload)) => {
            *payload = payload[..payload.floor_char_boundary(payload_bytes)].to_owned()
        }
        _ => part.content = None,
    }
    part.overflow = Some(Overflow { size_bytes: size_bytes as u64, ..Overflow::default() });
}
