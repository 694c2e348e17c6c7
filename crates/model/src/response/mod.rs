//! A model's response: from its bytes to one stream of [`Event`]s, in no provider's terms.

mod answer;
pub(crate) mod assembly;
mod call_ids;
pub(crate) mod decode;
pub(crate) mod decoder;
mod error;
mod framing;

pub use self::answer::{Answer, Block, Event, Finish, Kind};
pub use self::call_ids::CallIds;
pub use self::error::{Error, ErrorKind};
pub use self::framing::frames;
