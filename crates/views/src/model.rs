//! The view of the model's history, as a provider's requests hold it.

use turnlog_model::ModelHistory;
use turnlog_model::providers::Provider;
use turnlog_proto::v1::Event;

use crate::value::unprintable;
use crate::view::View;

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
