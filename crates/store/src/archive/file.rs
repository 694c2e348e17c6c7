//! An archive as bytes: a line that names the format, its version, and then blocks.
//!
//! A block is its length, an encoded `ArchiveBlock`, and a checksum of the whole file up to there. So nothing is
//! believed before it has been checked, and a block that is missing or out of place is found like any damage.

use bytes::{Buf, BufMut, Bytes, BytesMut};
use futures::{Stream, StreamExt};
use prost::Message;
use turnlog_core::{Fault, Reason, limits};
use turnlog_proto::internal::ArchiveBlock;
use turnlog_proto::internal::archive_block::Kind;
use xxhash_rust::xxh3::Xxh3;

const MAGIC: &[u8] = b"turnlog tenant archive\n";
const VERSION: u32 = 1;
/// Room for the largest blob, and the rows before it in its block.
const MAX_BLOCK_BYTES: usize = 2 * limits::PART_BYTES.max;

/// Writes an archive a block at a time.
#[derive(Default)]
pub struct Writer {
    checksum: Box<Xxh3>,
    has_begun: bool,
}

impl Writer {
    /// The file's next bytes.
    pub fn write(&mut self, kind: Kind) -> Bytes {
        let block = ArchiveBlock { kind: Some(kind) };
        let mut bytes = Vec::with_capacity(block.encoded_len() + 64);

        if !std::mem::replace(&mut self.has_begun, true) {
            bytes.put_slice(MAGIC);
            bytes.put_u32(VERSION);
        }
        bytes.put_u32(block.encoded_len() as u32);
        block.encode_raw(&mut bytes);

        self.checksum.update(&bytes);
        bytes.put_u128(self.checksum.digest128());
        bytes.into()
    }
}

/// Reads an archive a block at a time.
pub struct Reader<Input> {
    input: Input,
    buffer: BytesMut,
    checksum: Box<Xxh3>,
    offset_bytes: usize,
}

impl<Input: Stream<Item = Result<Bytes, Fault>> + Unpin> Reader<Input> {
    /// Checks that the input begins as an archive of this version does.
    pub async fn open(input: Input) -> Result<Self, Fault> {
        let mut reader = Reader { input, buffer: BytesMut::new(), checksum: Box::default(), offset_bytes: 0 };

        if !reader.fill(MAGIC.len()).await? || reader.take_summed(MAGIC.len()).await? != MAGIC {
            return Err(invalid("this is not an archive from `turnlog tenants export`"));
        }
        match reader.take_summed(size_of::<u32>()).await?.get_u32() {
            VERSION => Ok(reader),
            other => {
                Err(invalid(format!("the archive is of version {other}, and this release reads {VERSION}")))
            }
        }
    }

    /// The next block, of which there must be one.
    pub async fn next(&mut self) -> Result<Kind, Fault> {
        let start = self.offset_bytes;
        let damaged = || invalid(format!("the archive is damaged in the block at byte {start}"));

        let size_bytes = self.take_summed(size_of::<u32>()).await?.get_u32() as usize;
        if size_bytes > MAX_BLOCK_BYTES {
            return Err(damaged());
        }
        let block = self.take_summed(size_bytes).await?;
        if self.take(size_of::<u128>()).await?.get_u128() != self.checksum.digest128() {
            return Err(damaged());
        }
        ArchiveBlock::decode(block).ok().and_then(|block| block.kind).ok_or_else(damaged)
    }

    /// Refuses anything further.
    pub async fn close(mut self) -> Result<(), Fault> {
        if self.fill(1).await? {
            return Err(invalid(format!("more follows the archive's end at byte {}", self.offset_bytes)));
        }
        Ok(())
    }

    async fn take_summed(&mut self, size_bytes: usize) -> Result<Bytes, Fault> {
        self.take(size_bytes).await.inspect(|bytes| self.checksum.update(bytes))
    }

    async fn take(&mut self, size_bytes: usize) -> Result<Bytes, Fault> {
        if !self.fill(size_bytes).await? {
            let end = self.offset_bytes + self.buffer.len();
            return Err(invalid(format!(
                "the archive is cut short or damaged: its {end} bytes have no end mark"
            )));
        }
        self.offset_bytes += size_bytes;
        Ok(self.buffer.split_to(size_bytes).freeze())
    }

    /// Tells whether the input had that much more.
    async fn fill(&mut self, size_bytes: usize) -> Result<bool, Fault> {
        while self.buffer.len() < size_bytes {
            let Some(chunk) = self.input.next().await else { return Ok(false) };
            self.buffer.extend_from_slice(&chunk?);
        }
        Ok(true)
    }
}

/// The fault for bytes that are no sound archive.
pub fn invalid(message: impl Into<String>) -> Fault {
    Reason::InvalidArchive.because(message)
}

#[cfg(test)]
mod tests {
    use futures::{FutureExt, stream};
    use turnlog_proto::internal::{ArchiveHeader, ArchiveRows};

    use super::*;

    fn blocks() -> Vec<Kind> {
        let rows = |table: &str| Kind::Rows(ArchiveRows { table: table.into(), ..Default::default() });
        let header = ArchiveHeader { name: "acme".into(), ..Default::default() };
        vec![Kind::Header(header), rows("log"), rows("runs"), Kind::End(Default::default())]
    }

    fn written() -> Vec<Bytes> {
        let mut writer = Writer::default();
        blocks().into_iter().map(|block| writer.write(block)).collect()
    }

    fn read(file: &[u8]) -> Result<Vec<Kind>, Reason> {
        let reading = async {
            let chunks = stream::iter(file.chunks(3).map(|chunk| Ok(Bytes::copy_from_slice(chunk))));
            let (mut reader, mut blocks) = (Reader::open(chunks).await?, Vec::new());
            while !matches!(blocks.last(), Some(Kind::End(_))) {
                blocks.push(reader.next().await?);
            }
            reader.close().await.map(|()| blocks)
        };
        reading.now_or_never().unwrap().map_err(|fault| fault.reason)
    }

    #[test]
    fn a_file_is_refused_wherever_it_is_cut_or_changed() {
        let file = written().concat();
        assert_eq!(read(&file), Ok(blocks()));

        for place in 0..file.len() {
            let mut changed = file.clone();
            changed[place] ^= 1;
            assert_eq!(read(&changed), Err(Reason::InvalidArchive), "changed at {place}");
            assert_eq!(read(&file[..place]), Err(Reason::InvalidArchive), "cut at {place}");
        }
    }

    #[test]
    fn a_block_that_is_missing_moved_or_extra_is_refused() {
        for order in [&[0, 2, 3][..], &[0, 2, 1, 3], &[0, 1, 2, 3, 3]] {
            let file: Vec<u8> = order.iter().flat_map(|place| written()[*place].to_vec()).collect();
            assert_eq!(read(&file), Err(Reason::InvalidArchive), "{order:?}");
        }
    }
}
