//! Which trace a command joins.

use tracing::Span;
use turnlog_core::Needs;
use turnlog_host::telemetry;
use turnlog_proto::internal::Command;
use turnlog_proto::internal::command::Kind;
use turnlog_proto::v1::Event;

/// A command in the trace of the current span. Deltas join no trace, so that there is no span per token.
pub(super) fn traced(kind: Kind) -> Command {
    let (is_deltas, is_import) = match &kind {
        Kind::Append(append) => (
            append.request.iter().flat_map(|request| &request.events).all(Event::is_delta),
            !append.dialect.is_empty(),
        ),
        other => (false, matches!(other, Kind::EndInput(_))),
    };
    let mut command = Command { kind: Some(kind), trace_parent: String::new() };
    if is_deltas {
        return command;
    }

    let span = Span::current();
    command.trace_parent = telemetry::trace_parent(&span);

    // A call learns here which run it is about, unless it is an import, which is about many.
    if !is_import && span.metadata().is_some_and(|span| span.name() == telemetry::CALL_SPAN) {
        span.record("run", Needs::only_run(&command));
    }
    command
}
