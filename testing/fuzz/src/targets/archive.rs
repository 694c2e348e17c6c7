//! The file of a tenant's archive. No fuzzer guesses a checksum, so an input is also tried as a block to write.

use bytes::Bytes;
use futures::{FutureExt, stream};
use prost::Message;
use turnlog_core::{Fault, Reason};
use turnlog_proto::internal::archive_block::Kind;
use turnlog_proto::internal::{ArchiveBlock, ArchiveHeader, ArchiveRows};
use turnlog_store::archive_file::{Reader, Writer};

use crate::input::pieces;

pub fn check(input: &[u8]) {
    let whole = read([input]);
    assert_eq!(read(pieces(input)), whole);
    match whole {
        Ok(blocks) => assert_eq!(write(&blocks), input),
        Err(fault) => assert_eq!(fault.reason, Reason::InvalidArchive),
    }

    let Ok(ArchiveBlock { kind: Some(block @ (Kind::Header(_) | Kind::Rows(_))) }) =
        ArchiveBlock::decode(input)
    else {
        return;
    };
    let mut file = write(&[block, Kind::End(Default::default())]);
    assert_eq!(write(&read(pieces(&file)).unwrap()), file);

    let place = input.iter().map(|byte| usize::from(*byte)).sum::<usize>() % file.len();
    assert!(read([&file[..place]]).is_err(), "a cut at {place} is not found");
    file[place] ^= input[input.len() - 1].max(1);
    assert!(read([&file[..]]).is_err(), "a change at {place} is not found");
}

fn write(blocks: &[Kind]) -> Vec<u8> {
    let mut writer = Writer::default();
    blocks.iter().flat_map(|block| writer.write(block.clone())).collect()
}

fn read<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Result<Vec<Kind>, Fault> {
    let reading = async {
        let input = stream::iter(pieces.into_iter().map(|piece| Ok(Bytes::copy_from_slice(piece))));
        let (mut reader, mut blocks) = (Reader::open(input).await?, Vec::new());
        while !matches!(blocks.last(), Some(Kind::End(_))) {
            blocks.push(reader.next().await?);
        }
        reader.close().await.map(|()| blocks)
    };
    reading.now_or_never().unwrap()
}

pub fn seeds() -> Vec<Vec<u8>> {
    let header = Kind::Header(ArchiveHeader { name: "acme".into(), ..ArchiveHeader::default() });
    let rows = Kind::Rows(ArchiveRows { table: "log".into(), ..ArchiveRows::default() });
    let alone = |block: &Kind| ArchiveBlock { kind: Some(block.clone()) }.encode_to_vec();
    vec![alone(&header), alone(&rows), write(&[header, rows, Kind::End(Default::default())])]
}
