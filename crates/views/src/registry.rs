//! The one list of formats.

use std::sync::LazyLock;

use turnlog_core::{Fault, Reason};
use turnlog_model::providers::{PROVIDERS, Provider};

use crate::format::{Format, JSON, Writer};

/// Every format. The table in the docs, the golden files and the leak test follow from this list.
pub static FORMATS: LazyLock<Vec<&Format>> = LazyLock::new(|| {
    let of_session = [&crate::events::FORMAT, &crate::messages::FORMAT, &crate::markdown::FORMAT];
    let of_clients = [
        &crate::ag_ui::FORMAT,
        &crate::ag_ui::messages::FORMAT,
        &crate::ai_sdk::FORMAT,
        &crate::ai_sdk::messages::FORMAT,
        &crate::a2ui::FORMAT,
        &crate::checkpoints::FORMAT,
        &crate::ksadk::v1::FORMAT,
        &crate::ksadk::studio::FORMAT,
        &crate::ksadk::messages::FORMAT,
        &crate::ksadk::actions::FORMAT,
        &crate::recording::FORMAT,
        &crate::training::FORMAT,
    ];
    of_session.into_iter().chain(&*OF_PROVIDERS).chain(of_clients).collect()
});

/// Each provider's history is a format.
static OF_PROVIDERS: LazyLock<Vec<Format>> = LazyLock::new(|| {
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

/// The format with this name.
pub fn format(name: &str) -> Result<&'static Format, Fault> {
    FORMATS.iter().copied().find(|format| format.name == name).ok_or_else(|| {
        let known: Vec<&str> = FORMATS.iter().map(|format| format.name).collect();
        // The list comes first, because a status cuts a long message short.
        Reason::UnknownFormat.because(format!("the formats are {}; there is no {name:?}", known.join(", ")))
    })
}
