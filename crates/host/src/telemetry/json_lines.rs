//! A log line as one flat JSON object, which names the tenant, session, run and trace that it happened in.

use std::fmt::Debug;
use std::io::{self, Write};

use opentelemetry::trace::TraceContextExt;
use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, dispatcher};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::layer::Context;
use tracing_subscriber::{Layer, Registry};

/// The fields that a line takes from the spans around it.
const ID_FIELDS: [&str; 3] = ["tenant", "session", "run"];

pub(super) struct JsonLines;

impl Layer<Registry> for JsonLines {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, Registry>) {
        let Some(span) = context.span(id) else { return };
        let mut ids = Ids::default();
        attributes.record(&mut ids);
        span.extensions_mut().insert(ids);
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, Registry>) {
        if let Some(span) = context.span(id)
            && let Some(ids) = span.extensions_mut().get_mut::<Ids>()
        {
            values.record(ids);
        }
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, Registry>) {
        let mut line = LogRecord::default();
        line.set("timestamp", timestamp());
        line.set("level", event.metadata().level().as_str());
        line.set("target", event.metadata().target());

        for span in context.event_scope(event).into_iter().flat_map(|scope| scope.from_root()) {
            if let Some(Ids(ids)) = span.extensions().get() {
                let named = ID_FIELDS.iter().zip(ids).filter_map(|(name, id)| Some((name, id.as_deref()?)));
                named.for_each(|(name, id)| line.set(name, id));
            }
        }
        line.set_trace(event);
        event.record(&mut line);

        // A closed standard error must not turn a log line into a panic.
        io::stderr().write_all(format!("{}\n", Value::Object(line.0)).as_bytes()).ok();
    }
}

fn timestamp() -> String {
    let mut text = String::new();
    SystemTime.format_time(&mut Writer::new(&mut text)).ok();
    text
}

/// A span's values for [`ID_FIELDS`]. Its other fields are not formatted, as most spans never see a line.
#[derive(Default)]
struct Ids([Option<String>; ID_FIELDS.len()]);

impl Visit for Ids {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        if let Some(place) = ID_FIELDS.iter().position(|name| *name == field.name()) {
            self.0[place] = Some(format!("{value:?}"));
        }
    }
}

#[derive(Default)]
struct LogRecord(Map<String, Value>);

impl LogRecord {
    fn set(&mut self, name: &str, value: impl Into<Value>) {
        // A library that uses the `log` crate gives its target, file and line as fields.
        let name = if name == "log.target" { "target" } else { name };
        if !name.starts_with("log.") {
            self.0.insert(name.to_owned(), value.into());
        }
    }

    fn set_trace(&mut self, event: &Event<'_>) {
        let of_parent =
            |id| dispatcher::get_default(|dispatch| tracing_opentelemetry::get_otel_context(id, dispatch));
        let context = event.parent().and_then(of_parent).unwrap_or_else(opentelemetry::Context::current);

        let span = context.span();
        if span.span_context().is_valid() {
            self.set("trace_id", span.span_context().trace_id().to_string());
            self.set("span_id", span.span_context().span_id().to_string());
        }
    }
}

impl Visit for LogRecord {
    fn record_i64(&mut self, field: &Field, value: i64) {
        self.set(field.name(), value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.set(field.name(), value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.set(field.name(), value);
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.set(field.name(), value);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.set(field.name(), format!("{value:?}"));
    }
}
