//! The Rust client for Turnlog.
//!
//! A [`Client`] has a method for each job that takes more than one call: it retries, pages, reconnects and
//! reads large payloads whole. All else is on the generated gRPC clients that it hands out, such as
//! [`Client::control`].
//!
//! ```no_run
//! use futures::TryStreamExt;
//! use turnlog_client::Client;
//! use turnlog_client::v1::event::Body;
//! use turnlog_client::v1::{Event, RunCompleted, RunStarted};
//!
//! # async fn example(api_key: &str) -> turnlog_client::Result<()> {
//! let client = Client::builder("https://turnlog.example.com", api_key).build()?;
//!
//! let events = [
//!     Event::new("e1", "run-1", Body::RunStarted(RunStarted::default())),
//!     Event::new("e2", "run-1", Body::RunCompleted(RunCompleted::default())),
//! ];
//! client.append("my-session", events).await?;
//!
//! let mut log = client.subscribe("my-session", 0);
//! while let Some(event) = log.try_next().await? {
//!     println!("{}: {}", event.seq, event.event_id);
//!     if event.ends_run() {
//!         break;
//!     }
//! }
//! # Ok(())
//! # }
//! ```
//!
//! The types in [`v1`] are generated from the contract, and gain fields and variants as it grows. So that your code
//! goes on compiling, end a message's literal with `..Default::default()`, and give a `match` on an enum or a oneof,
//! such as [`ImportNews`], a last arm.

mod append;
mod archive;
mod changes;
mod client;
mod error;
mod export;
mod import;
mod pages;
mod payloads;
mod rebuild;
mod session;
mod subscribe;
mod transport;
mod worker;

pub use archive::ExportNews;
pub use bytes::Bytes;
pub use client::{Builder, Client};
pub use error::{Error, Result};
pub use import::{ImportNews, ImportOptions};
pub use tonic::{Code, Status};
pub use transport::Transport;
pub use turnlog_proto::{Timestamp, v1};
pub use worker::{Job, Notice};

/// Values that arrive one by one. Nothing is sent until it is polled, and an error is its last item.
pub type Stream<T> = futures::stream::BoxStream<'static, Result<T>>;
