//! The bytes of a model request, as a function of the log.
//!
//! The runner stores a [`Recipe`] with each request, and makes the request from it. A reader does the same later, and
//! so sees what was sent although no copy was kept.

mod accommodate;
pub(crate) mod body;
pub mod mask;
mod recipe;
mod schema;
pub mod withhold;

pub use self::body::{Body, Error, Options, Request};
pub use self::recipe::{Edits, Preamble, Recipe, Summary};
pub use self::schema::plain_schema;
