//! One open import of one input, with its problems traced back to their files.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use tokio::io::{AsyncWriteExt, BufWriter, DuplexStream};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use turnlog_client::v1::{ImportProblem, ImportSummary};
use turnlog_core::Reason;

use super::importer::Importer;
use super::input::{Input, InputLine, Loners, is_of_sub_agent};

const BUFFER_BYTES: usize = 256 * 1_024;

pub struct Upload {
    importer: Importer,
    pub input: Box<dyn Input>,
    pipe: BufWriter<DuplexStream>,
    origins: watch::Sender<Origins>,
    /// A sub-agent has come after its caller's run was stored, and ended, without it. It must go alone.
    found_late: CancellationToken,
    listener: AbortOnDropHandle<Result<ImportSummary>>,
}

impl Upload {
    pub fn open(importer: &Importer, input: Box<dyn Input>, loners: &Loners) -> Upload {
        let (pipe, far_end) = tokio::io::duplex(BUFFER_BYTES);
        let (origins, known_origins) = watch::channel(Origins::default());

        let found_late = CancellationToken::new();
        let (sender, loners, tell_of_late) = (importer.clone(), loners.clone(), found_late.clone());
        let place = move |problem: &ImportProblem| {
            let origins = known_origins.borrow();
            // A problem that has no line is put at the beginning.
            let Some((path, number)) = origins.find(problem.line.max(1)) else { return Some(String::new()) };

            if problem.reason == Reason::RunAlreadyTerminal.name()
                && is_of_sub_agent(path)
                && loners.add(path)
            {
                tell_of_late.cancel();
                return None;
            }
            Some(format!("{}:{number}", path.display()))
        };

        Upload {
            importer: importer.clone(),
            input,
            pipe: BufWriter::with_capacity(BUFFER_BYTES, pipe),
            origins,
            found_late,
            listener: AbortOnDropHandle::new(tokio::spawn(async move { sender.send(far_end, place).await })),
        }
    }

    /// Sends all that the input has. If the import has failed it stops early, and [`Upload::close`] tells why.
    pub async fn pump(&mut self) -> Result<()> {
        while let Some(mut line) = self.input.next()? {
            if let Some(problem) = &line.problem {
                self.importer.problem(format!("{}:{}: {problem:#}", line.path.display(), line.number));
            }
            self.origins.send_modify(|origins| origins.add(&mut line));

            if self.pipe.write_all(&line.bytes).await.is_err() {
                return Ok(());
            }
            self.importer.bar.inc(line.bytes.len() as u64);
        }
        self.pipe.flush().await.ok();
        Ok(())
    }

    /// Whether it is no use to go on with this import.
    pub fn is_spent(&self) -> bool {
        self.listener.is_finished() || self.found_late.is_cancelled()
    }

    /// Ends the input, and waits until all of it is stored. It also says whether it must be sent again.
    pub async fn close(self) -> Result<(ImportSummary, bool)> {
        drop(self.pipe);
        Ok((self.listener.await??, self.found_late.is_cancelled()))
    }
}

/// Which line of which file each line of the stream is.
#[derive(Default)]
struct Origins {
    stretches: Vec<Stretch>,
    ended_count: u64,
    is_in_line: bool,
}

/// InputLines that follow each other both in the stream and in their file.
struct Stretch {
    first_in_stream: u64,
    first_in_file: u64,
    path: Arc<Path>,
}

impl Origins {
    /// Notes the stream's next line, and sets it apart from another file's that has no ending.
    fn add(&mut self, line: &mut InputLine) {
        let is_in_sequence = self.find(self.ended_count + 1) == Some((&line.path, line.number));
        if !is_in_sequence {
            if self.is_in_line {
                line.bytes.insert(0, b'\n');
                self.ended_count += 1;
            }
            let (first_in_stream, first_in_file) = (self.ended_count + 1, line.number);
            self.stretches.push(Stretch { first_in_stream, first_in_file, path: line.path.clone() });
        }

        self.is_in_line = !line.bytes.ends_with(b"\n");
        self.ended_count += u64::from(!self.is_in_line);
    }

    fn find(&self, in_stream: u64) -> Option<(&Arc<Path>, u64)> {
        let begun_count = self.stretches.partition_point(|stretch| stretch.first_in_stream <= in_stream);
        let stretch = self.stretches[..begun_count].last()?;
        Some((&stretch.path, stretch.first_in_file + (in_stream - stretch.first_in_stream)))
    }
}
