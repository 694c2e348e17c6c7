//! Call ids that are unique within a client's stream.

use std::collections::HashSet;

/// The call ids that a stream has used. Producers use one again in another run or scope, and a client would
/// then take the new call for the old one.
#[derive(Default)]
pub(crate) struct ClientCallIds {
    used: HashSet<String>,
    /// Some id has come twice or looks as if it could, so a replay must not skip the runs that used them.
    pub may_repeat: bool,
}

impl ClientCallIds {
    pub(super) fn claim(&mut self, call_id: &str, block_id: &str) -> String {
        self.may_repeat |= !looks_random(call_id);

        let mut id = call_id.to_owned();
        while id.is_empty() || !self.used.insert(id.clone()) {
            self.may_repeat = true;
            id = format!("{id}~{block_id}");
        }
        id
    }
}

/// True of a provider's `call_k3Jx9...` and of a UUID, and not of a counter such as `item_0` or `functions.read:0`.
pub(crate) fn looks_random(id: &str) -> bool {
    let mut words = id.split(|character: char| !character.is_ascii_alphanumeric());
    words.any(|word| word.len() >= 12 && word.contains(|character: char| character.is_ascii_digit()))
}
