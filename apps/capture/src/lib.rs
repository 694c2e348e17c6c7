//! Getting sessions in and out: `turnlog import`, `record` and `export`.

mod data_set;
mod export;
mod import;
mod record;
mod recording;

pub use export::Export;
pub use import::Import;
pub use record::Record;
