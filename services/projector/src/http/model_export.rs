//! Exporting the model's history, as a provider's requests hold it.
//!
//! It is one JSON document, of which the images may be nearly all. So it is written with a short stand-in for each
//! image, and the images are put in their places one at a time as it is sent.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::Stream;
use turnlog_core::{Fault, Reason};
use turnlog_journal::Journal;
use turnlog_model::providers::Provider;
use turnlog_model::request::Edits;
use turnlog_model::{Conversation, sent_image_type};
use turnlog_proto::v1::artifact::Location;
use turnlog_quotas::Work;
use turnlog_store::StoredSession;
use uuid::Uuid;

/// A stand-in is the head of its image, which tells the type, then a mark, and then its number. Each is a whole number
/// of base64's groups.
const HEAD_BYTES: usize = 12;
const MARK_BYTES: usize = 15;
const NUMBER_BYTES: usize = 6;
/// An image is read, and written in base64.
const IMAGE_COPIES: usize = 4;

/// The images that have stand-ins, each as its blob's id and its size.
struct StandIns {
    /// Random, so that no text of the session can hold it.
    mark: Vec<u8>,
    images: Vec<(String, usize)>,
}

pub(super) fn chunks(
    journal: Journal,
    work: Work,
    stored: StoredSession,
    provider: &'static Provider,
) -> impl Stream<Item = Result<String, Fault>> {
    async_stream::try_stream! {
        let loaded = journal.context(&work, stored.session, stored.head_seq).await?;
        let mut conversation = loaded.context.conversation()?;
        let mut memory = work.charge(conversation.size_bytes());
        drop(loaded);

        let stand_ins = StandIns::put_in(&journal, &work, &mut conversation).await?;
        memory.set(0);
        (_, memory) = journal.prepare_request(&work, &mut conversation, Edits::default(), usize::MAX).await?;
        let json = provider.history(&conversation).map_err(|error| Reason::Internal.because(error.to_string()))?;
        drop(conversation);
        memory.set(json.len());

        let mut rest = json.as_str();
        while let Some((before, (blob_id, size_bytes), after)) = stand_ins.split(rest) {
            yield before.to_owned();
            let image_memory = work.reserve(IMAGE_COPIES * size_bytes).await?;
            let image = BASE64_STANDARD.encode(journal.whole_blob(work.tenant(), blob_id).await?);
            drop(image_memory);
            yield image;
            rest = after;
        }
        yield format!("{rest}\n");
    }
}

impl StandIns {
    async fn put_in(
        journal: &Journal,
        work: &Work,
        conversation: &mut Conversation,
    ) -> Result<StandIns, Fault> {
        let mut stand_ins =
            StandIns { mark: Uuid::new_v4().as_bytes()[..MARK_BYTES].into(), images: Vec::new() };
        let files: Vec<_> =
            Edits::default().shown_files(conversation).into_iter().map(|(_, file)| file).collect();
        let heads = journal.file_heads(work.tenant(), &files).await?;

        for (file, head) in files.into_iter().zip(heads) {
            if let (Some(head), Some(Location::BlobId(blob_id))) = (head, &file.location)
                && head.bytes.len() == HEAD_BYTES
                && sent_image_type(file, &head.bytes, head.size_bytes).is_some()
            {
                let number = (stand_ins.images.len() as u64).to_le_bytes();
                stand_ins.images.push((blob_id.clone(), head.size_bytes));
                let stand_in = [&head.bytes, &stand_ins.mark, &number[..NUMBER_BYTES]].concat();
                file.location = Some(Location::Content(stand_in.into()));
            }
        }
        Ok(stand_ins)
    }

    /// The text before the first stand-in, its image, and the text after it.
    fn split<'a>(&self, json: &'a str) -> Option<(&'a str, &(String, usize), &'a str)> {
        let (before, after) = json.split_once(&BASE64_STANDARD.encode(&self.mark))?;
        let (encoded, after) = after.split_at_checked(NUMBER_BYTES / 3 * 4)?;

        let mut number = [0; size_of::<u64>()];
        BASE64_STANDARD.decode_slice(encoded, &mut number).ok()?;
        let image = self.images.get(u64::from_le_bytes(number) as usize)?;
        Some((&before[..before.len() - HEAD_BYTES / 3 * 4], image, after))
    }
}
