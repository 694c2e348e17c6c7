//! One open import of one input, with its problems traced back to their files.

use anyhow::Result;
use tokio::io::{AsyncWriteExt, BufWriter, DuplexStream};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use turnlog_client::v1::{ImportProblem, ImportSummary};
use turnlog_core::Reason;

use super::importer::Importer;
use super::input::{Input, Loners, is_of_sub_agent};
use super::origins::Origins;

const BUFFER_BYTES: usize = 256 * 1_024;

pub struct OpenImport {
    importer: Importer,
    pub input: Box<dyn Input>,
    pipe: BufWriter<DuplexStream>,
    origins: watch::Sender<Origins>,
    /// A sub-agent has come after its caller's run was stored, and ended, without it. It must go alone.
    found_late: CancellationToken,
    listener: AbortOnDropHandle<Result<ImportSummary>>,
}

impl OpenImport {
    pub fn open(importer: &Importer, input: Box<dyn Input>, loners: &Loners) -> OpenImport {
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

        OpenImport {
            importer: importer.clone(),
            input,
            pipe: BufWriter::with_capacity(BUFFER_BYTES, pipe),
            origins,
            found_late,
            listener: AbortOnDropHandle::new(tokio::spawn(async move { sender.send(far_end, place).await })),
        }
    }

    /// Sends all that the input has. If the import has failed it stops early, and [`OpenImport::close`] tells why.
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

    /// Whether this import has ended, or must be restarted.
    pub fn is_spent(&self) -> bool {
        self.listener.is_finished() || self.found_late.is_cancelled()
    }

    /// Ends the input, and waits until all of it is stored. It also says whether it must be sent again.
    pub async fn close(self) -> Result<(ImportSummary, bool)> {
        drop(self.pipe);
        Ok((self.listener.await??, self.found_late.is_cancelled()))
    }
}
