//! Types generated from the `turnlog.v1` contract, and the few accessors that they lack.

mod event;
mod log_row;
mod part;
mod receipt;
pub mod time;
mod usage;
mod words;

/// The encoded descriptors of `turnlog.v1` and its imports, comments included.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

#[allow(missing_docs, clippy::all, reason = "generated code")]
mod generated {
    pub mod v1 {
        include!(concat!(env!("OUT_DIR"), "/turnlog.v1.rs"));
        include!(concat!(env!("OUT_DIR"), "/turnlog.v1.serde.rs"));
    }

    pub mod internal {
        pub mod v1 {
            include!(concat!(env!("OUT_DIR"), "/turnlog.internal.v1.rs"));
        }
    }
}

/// What the services say to each other and store. Clients have no use for it.
pub use generated::internal::v1 as internal;
/// The public contract. Its messages read and write proto3 JSON through serde.
pub use generated::v1;
pub use pbjson_types::Timestamp;
