//! A format for each provider: the model's history, as that provider's requests hold it.

use std::sync::LazyLock;

use turnlog_model::ModelHistory;
use turnlog_model::providers::{PROVIDERS, Provider};
use turnlog_proto::v1::Event;

use crate::registry::{Format, JSON, View, Writer};
use crate::value::unprintable;

pub(crate) static FORMATS: LazyLock<Vec<Format>> = LazyLock::new(|| {
    let format = |provider: &&'static Provider| Format {
        name: provider.name,
        version: 1,
        summary: provider.history_summary,
        media_type: JSON,
        live: false,
        stateless: false,
        inline_artifacts: true,
        promises: provider.history_promises,
        writer: Writer::Model(provider),
    };
    PROVIDERS.iter().map(format).collect()
});

pub(crate) fn view(provider: &'static Provider) -> Box<dyn View> {
    Box::new(Export { history: ModelHistory::default(), provider })
}

struct Export {
    history: ModelHistory,
    provider: &'static Provider,
}

impl View for Export {
    fn push(&mut self, event: &Event, _: &mut Vec<String>) {
        self.history.apply(event);
    }

    fn finish(&mut self, frames: &mut Vec<String>) {
        frames.push(self.provider.history(&self.history.conversation()).unwrap_or_else(unprintable));
    }
}
