//! One input, from bytes to events.

use std::collections::BTreeMap;
use std::mem;

use serde::de::IgnoredAny;
use turnlog_core::json::{self, mend_surrogates};
use turnlog_core::limits::Limit;
use turnlog_core::{Fault, Reason};

use crate::adapter::{Adapter, Edition};
use crate::frame::{Framer, Record};
use crate::record;
use crate::registry::{self, SOURCES, Source};
use crate::sink::{Output, Sink};
use crate::unread::Speakers;

/// How much may come before the first record that a source recognises: warnings, headers, bookkeeping.
const PREAMBLE_RECORDS: usize = 200;
const PREAMBLE_BYTES: usize = 8 << 20;
/// What the values of one record may take once it is parsed. That is about half a million objects.
const RECORD_MEMORY_BYTES: Limit = Limit { name: "max_record_memory_bytes", max: 320 << 20 };

/// Reads one input, in pieces of any size, in memory that does not grow with its length.
pub struct Reader {
    framer: Framer,
    source: Option<&'static Source>,
    adapter: Option<Box<dyn Adapter>>,
    /// The records that wait for a source to recognise the input.
    preamble: Vec<Record>,
    pending_bytes: usize,
    pending_tree_bytes: usize,
    /// Who speaks in the records, until one has given content.
    speakers: Speakers,
    sink: Sink,
}

impl Reader {
    /// A reader for the named source, or for whichever recognises the input.
    pub fn new(source: Option<&str>) -> Result<Reader, Fault> {
        Ok(Reader {
            framer: Framer::new(),
            source: source.map(registry::named).transpose()?,
            adapter: None,
            preamble: Vec::new(),
            pending_bytes: 0,
            pending_tree_bytes: 0,
            speakers: Speakers::default(),
            sink: Sink::default(),
        })
    }

    /// Reads the next bytes, which may be cut anywhere.
    ///
    /// It fails only when nothing more can be read: no source recognises the input, or the named one does not.
    pub fn push(&mut self, bytes: &[u8]) -> Result<Vec<Output>, Fault> {
        self.pending_bytes += bytes.len();
        self.pending_tree_bytes += json::most_tree_bytes(bytes);
        for record in self.framer.push(bytes) {
            (self.pending_bytes, self.pending_tree_bytes) = (0, 0);
            self.accept(record)?;
        }
        Ok(self.sink.take())
    }

    /// Reads a last line that has no newline. The end of the input ends no run.
    pub fn finish(&mut self) -> Result<Vec<Output>, Fault> {
        for record in self.framer.finish() {
            self.accept(record)?;
        }
        let Some(adapter) = &mut self.adapter else { return Err(self.unrecognised()) };
        adapter.finish(&mut self.sink);

        if self.has_unread_conversation() {
            let message = format!(
                "it holds a conversation, in a form that the source {} does not read",
                self.sink.framework
            );
            self.sink.problem(Reason::UnknownSource.because(message));
        }
        Ok(self.sink.take())
    }

    /// Whether the records so far plainly hold a conversation, and have given none of it.
    pub fn has_unread_conversation(&self) -> bool {
        self.speakers.are_conversing() && !self.sink.has_content
    }

    /// Which sessions were imported with other events than this input now gives. It is known before the first event.
    pub fn edition(&self) -> Edition {
        self.adapter.as_ref().map(|adapter| adapter.edition()).unwrap_or_default()
    }

    /// About how much it holds of a record that has yet to end. One past the limit is not kept.
    pub fn pending_bytes(&self) -> usize {
        self.pending_bytes.min(turnlog_core::limits::REQUEST_BYTES.max)
    }

    /// The most that parsing that record can take, and the records in the next bytes.
    pub fn parsing_bytes(&self, next: &[u8]) -> usize {
        (self.pending_tree_bytes + json::most_tree_bytes(next)).min(RECORD_MEMORY_BYTES.max)
    }

    /// The source's name, once it is known.
    pub fn source(&self) -> Option<&'static str> {
        self.source.map(|source| source.name)
    }

    /// Which of the source's forms this is. It is known before the first event.
    ///
    /// Inputs that give the same events under the same ids share a dialect. Two dialects of one session
    /// would double its content.
    pub fn dialect(&self) -> Option<&'static str> {
        self.adapter.as_ref().map(|adapter| adapter.dialect())
    }

    /// Whether nothing in the input names a turn. Its runs must then get their ids from [`crate::RunNames`].
    pub fn lacks_run_names(&self) -> bool {
        self.adapter.as_ref().is_some_and(|adapter| adapter.lacks_run_names())
    }

    /// How many records were passed over, by kind.
    pub fn skipped(&self) -> &BTreeMap<String, u64> {
        self.sink.skipped()
    }

    fn accept(&mut self, mut record: Record) -> Result<(), Fault> {
        record.json = record.json.and_then(|text| {
            let size_bytes = if json::is_small(&text) { 0 } else { json::tree_bytes(&text) };
            RECORD_MEMORY_BYTES.check("the memory for the record's JSON values", size_bytes).map(|()| text)
        });

        if let Ok(json) = &record.json
            && !self.sink.has_content
        {
            self.speakers.note(json);
        }
        if self.adapter.is_some() {
            self.read(record);
            return Ok(());
        }

        if let Ok(json) = &record.json {
            self.recognise(&mend_surrogates(json), record.line)?;
        }
        self.preamble.push(record);

        if self.adapter.is_some() {
            mem::take(&mut self.preamble).into_iter().for_each(|record| self.read(record));
        } else if self.preamble_is_full() {
            return Err(self.unrecognised());
        }
        Ok(())
    }

    fn read(&mut self, record: Record) {
        let Some(adapter) = &mut self.adapter else { return };
        self.sink.line = record.line;

        let json = match &record.json {
            Ok(json) => mend_surrogates(json),
            Err(fault) => return self.sink.problem(fault.clone()),
        };
        if let Err(fault) = adapter.read(&json, &mut self.sink) {
            match adapter.unknown_kind(&json) {
                Some(kind) => self.sink.skip(&kind),
                None => self.sink.problem(fault),
            }
        }
    }

    fn recognise(&mut self, json: &str, line: u64) -> Result<(), Fault> {
        let mut candidates = self.source.into_iter().chain(SOURCES);
        let found = candidates.find_map(|source| Some((source, (source.recognise)(json)?)));
        let Some((source, adapter)) = found else { return Ok(()) };

        if let Some(named) = self.source().filter(|named| *named != source.name) {
            let message = format!("line {line} is from the source {}, not {named}", source.name);
            return Err(Reason::UnknownSource.because(message));
        }
        self.source = Some(source);
        self.adapter = Some(adapter);
        self.sink.framework = source.name;
        Ok(())
    }

    fn preamble_is_full(&self) -> bool {
        let bytes: usize = self.preamble.iter().flat_map(|record| &record.json).map(String::len).sum();
        self.preamble.len() >= PREAMBLE_RECORDS || bytes >= PREAMBLE_BYTES
    }

    /// Why the input cannot be read at all.
    fn unrecognised(&self) -> Fault {
        let Some(first) = self.preamble.first() else {
            return Reason::InvalidRequest.because("the input is empty");
        };

        let damage = match &first.json {
            Ok(json) if json.starts_with('{') => record::parse::<IgnoredAny>(json).err(),
            Ok(_) => None,
            Err(fault) => Some(fault.clone()),
        };
        if let Some(fault) = damage {
            return fault.reason.because(format!("line {}: {}", first.line, fault.message));
        }

        Reason::UnknownSource.because(match self.source() {
            Some(name) => format!("line {} is not from the source {name}, nor is what follows", first.line),
            None => format!("no source recognises the input; the sources are {}", registry::listed()),
        })
    }
}
