//! The lines of one file, which may be compressed, and may grow or be replaced while it is read.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use turnlog_core::{json, limits};

/// How many of the last bytes read must still be in place for a file to count as having only grown.
const WITNESS_BYTES: usize = 1_024;
const BUFFER_BYTES: usize = 64 * 1_024;
const COMPRESSIONS: [&str; 2] = ["gz", "zst"];

/// A line with its ending, or a piece of one that is longer than any record may be.
pub struct InputLine {
    pub path: Arc<Path>,
    /// From 1.
    pub number: u64,
    pub bytes: Vec<u8>,
    /// What is wrong with it that the server will not see.
    pub problem: Option<anyhow::Error>,
}

/// What tells that a file has changed.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Stamp {
    inode: u64,
    pub size_bytes: u64,
    change_time: (i64, i64),
}

impl Stamp {
    /// A file that is not there is like an empty one.
    pub fn of(path: &Path) -> io::Result<Stamp> {
        match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Stamp::default()),
            metadata => metadata.map(|metadata| Stamp {
                inode: metadata.ino(),
                size_bytes: metadata.len(),
                change_time: (metadata.ctime(), metadata.ctime_nsec()),
            }),
        }
    }
}

/// Reads as far as the file went at the last [`InputLines::refresh`]. The file is open only while there is more.
pub struct InputLines {
    path: Arc<Path>,
    /// More may come, so a last line with no ending is not yet broken.
    is_followed: bool,
    stamp: Stamp,
    reader: Option<Box<dyn BufRead + Send + Sync>>,
    is_exhausted: bool,
    offset_bytes: u64,
    number: u64,
    witness: Vec<u8>,
}

impl InputLines {
    pub fn new(path: &Path, is_followed: bool) -> InputLines {
        InputLines {
            path: path.into(),
            is_followed,
            stamp: Stamp::default(),
            reader: None,
            is_exhausted: true,
            offset_bytes: 0,
            number: 1,
            witness: Vec::new(),
        }
    }

    /// Takes note of the file's new end, and says whether what has been read is still its beginning.
    pub fn refresh(&mut self) -> io::Result<bool> {
        let stamp = Stamp::of(&self.path)?;
        let is_plain = !is_compressed(&self.path);
        let has_grown =
            is_plain && stamp.inode == self.stamp.inode && stamp.size_bytes > self.stamp.size_bytes;
        let is_intact = self.offset_bytes == 0 || stamp == self.stamp || (has_grown && self.has_witness()?);

        let read_bytes = if is_plain { self.offset_bytes } else { 0 };
        (self.stamp, self.reader, self.is_exhausted) = (stamp, None, stamp.size_bytes <= read_bytes);
        Ok(is_intact)
    }

    pub fn next(&mut self) -> io::Result<Option<InputLine>> {
        if self.is_exhausted {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        self.reader()?.take(limits::REQUEST_BYTES.max as u64).read_until(b'\n', &mut bytes)?;

        let ends_line = bytes.ends_with(b"\n");
        let is_last = !ends_line && bytes.len() < limits::REQUEST_BYTES.max;
        if is_last {
            (self.reader, self.is_exhausted) = (None, true);
        }
        if bytes.is_empty() || (is_last && self.is_followed && !is_whole(&bytes)) {
            return Ok(None);
        }

        let number = self.number;
        self.number += u64::from(ends_line);
        self.offset_bytes += bytes.len() as u64;
        self.witness.extend(&bytes[bytes.len().saturating_sub(WITNESS_BYTES)..]);
        self.witness.drain(..self.witness.len().saturating_sub(WITNESS_BYTES));

        // The server would wait for the ending.
        if is_last && self.is_followed {
            bytes.push(b'\n');
        }
        Ok(Some(InputLine { path: self.path.clone(), number, bytes, problem: None }))
    }

    /// Closes the file until the next line is asked for.
    pub fn close(&mut self) {
        self.reader = None;
    }

    /// Whether nothing is left to read, or held back.
    pub fn is_at_end(&self) -> bool {
        self.offset_bytes >= self.stamp.size_bytes
    }

    fn reader(&mut self) -> io::Result<&mut Box<dyn BufRead + Send + Sync>> {
        let reader = self.reader.take().map_or_else(|| self.open(), Ok)?;
        Ok(self.reader.insert(reader))
    }

    /// Opens the file where reading had stopped.
    fn open(&self) -> io::Result<Box<dyn BufRead + Send + Sync>> {
        let mut file = File::open(&self.path)?;
        if is_compressed(&self.path) {
            let decoder: Box<dyn Read + Send + Sync> = match self.path.extension() {
                Some(extension) if extension == "gz" => Box::new(MultiGzDecoder::new(file)),
                _ => Box::new(zstd::Decoder::new(file)?),
            };
            let mut text = BufReader::with_capacity(BUFFER_BYTES, decoder);
            io::copy(&mut text.by_ref().take(self.offset_bytes), &mut io::sink())?;
            return Ok(Box::new(text));
        }

        file.seek(SeekFrom::Start(self.offset_bytes))?;
        Ok(Box::new(BufReader::with_capacity(
            BUFFER_BYTES,
            file.take(self.stamp.size_bytes - self.offset_bytes),
        )))
    }

    fn has_witness(&self) -> io::Result<bool> {
        let mut bytes = vec![0; self.witness.len()];
        File::open(&self.path)?.read_exact_at(&mut bytes, self.offset_bytes - self.witness.len() as u64)?;
        Ok(bytes == self.witness)
    }
}

/// Codex compresses its older rollouts, and people their archives. Any other compressed file, such as a package, is
/// none of an import's business.
pub fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| COMPRESSIONS.iter().any(|known| extension == *known))
        && path.with_extension("").extension().is_some_and(|extension| extension == "jsonl")
}

/// The name that a file had before it was compressed.
pub fn uncompressed(path: &Path) -> PathBuf {
    if is_compressed(path) { path.with_extension("") } else { path.to_owned() }
}

/// The file of this name, or else what it has been compressed to, if either is there.
pub fn present(path: &Path) -> Option<PathBuf> {
    let compressed = COMPRESSIONS.iter().map(|extension| path.with_added_extension(extension));
    [path.to_owned()].into_iter().chain(compressed).find(|path| path.is_file())
}

/// Whether a line with no ending is a whole record, or closes an indented one.
pub fn is_whole(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(line);
    matches!(&*line, "}" | "]") || (line.starts_with(['{', '[']) && json::check(&line).is_ok())
}
