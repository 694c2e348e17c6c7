//! Sessions as people read them in a terminal. Stored text loses its control sequences on the way through.

pub mod entry;
pub mod table;
pub mod text;
pub mod time;
pub mod usage;
