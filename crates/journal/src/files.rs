//! Loading the files that one request to a model shows, and no others.

use turnlog_core::Fault;
use turnlog_model::request::Edits;
use turnlog_model::{Conversation, is_shown};
use turnlog_quotas::{Reservation, Work};

use crate::Journal;

/// A conversation is cloned, written as a history and then as a body, with its images in base64.
const REQUEST_COPIES: usize = 6;

impl Journal {
    /// Reserves the memory to make a request of a conversation, and loads the files that `edits` leave it to show. Images
    /// are scaled down where a provider would refuse them.
    ///
    /// Of those it takes the newest, up to `max_file_bytes`. It gives the edits that only name the others.
    pub async fn prepare_request(
        &self,
        work: &Work,
        conversation: &mut Conversation,
        mut edits: Edits,
        max_file_bytes: usize,
    ) -> Result<(Edits, Reservation), Fault> {
        let mut memory = work.charge(conversation.size_bytes());
        let text_bytes = conversation.size_bytes();
        let (positions, files): (Vec<_>, Vec<_>) = edits.shown_files(conversation).into_iter().unzip();
        let heads = self.file_heads(work.tenant(), &files).await?;

        let (mut wanted, mut file_bytes) = (Vec::new(), 0);
        for ((position, file), head) in positions.into_iter().zip(files).zip(heads).rev() {
            let Some(head) = head.filter(|head| is_shown(file, &head.bytes, head.size_bytes)) else {
                continue;
            };
            if file_bytes + head.size_bytes > max_file_bytes {
                edits = edits.naming_files_through(position);
                break;
            }
            file_bytes += head.size_bytes;
            wanted.push(file);
        }

        memory.resize_within_limit("the model's context", REQUEST_COPIES * (text_bytes + file_bytes)).await?;
        self.load_files(work.tenant(), wanted).await?;

        let shown = edits.shown_files(conversation).into_iter().map(|(_, file)| file).collect();
        self.scaled_images.fit(work, shown).await?;
        Ok((edits, memory))
    }
}
