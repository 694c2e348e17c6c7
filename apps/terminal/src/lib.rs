//! Talking to an agent from a terminal: `turnlog chat`, `run`, `tasks` and `tail`.

mod chat;
mod run;
mod tail;
mod tasks;
mod transcript;
mod turn;
pub mod verdict;

pub use chat::Chat;
pub use run::Run;
pub use tail::Tail;
pub use tasks::Tasks;
pub use turn::Interrupted;
