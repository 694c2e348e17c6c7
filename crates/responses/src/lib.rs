//! The objects of OpenAI's Responses and Conversations APIs, as events and back. Everything here is pure.
//!
//! A conversation is a session, and a response is one of its runs. A [`Request`] gives the run its options and its first
//! items. A [`Response`] is a fold of that run's events and nothing else, so its stream is the same whenever it is read.
//!
//! A refusal's message begins with the parameter that it is about, in backticks.

mod fields;
pub mod ids;
pub mod input;
mod items;
mod output;
mod record;
mod request;
mod response;

pub use fields::Fields;
pub use items::{Item, RunItems};
pub use record::Record;
pub use request::Request;
pub use response::{Frame, Response};
