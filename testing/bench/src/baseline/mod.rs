//! What Turnlog is compared with. Each is measured in the same run, so that a ratio says little of the machine.

pub mod commit;
pub mod naive;
pub mod peer;
