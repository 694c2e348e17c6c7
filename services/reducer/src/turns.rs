//! A queue that serves tenants in turn, so that a long line of one tenant's delays another's by one place.

use std::collections::VecDeque;

use hashlink::LinkedHashMap;
use hashlink::linked_hash_map::Entry;
use turnlog_core::TenantId;

/// No tenant's line is empty.
pub(crate) struct Turns<T>(LinkedHashMap<TenantId, VecDeque<T>>);

impl<T> Turns<T> {
    pub fn new() -> Turns<T> {
        Turns(LinkedHashMap::new())
    }

    pub fn push(&mut self, tenant: TenantId, item: T) {
        match self.0.entry(tenant) {
            Entry::Occupied(line) => line.into_mut().push_back(item),
            Entry::Vacant(line) => line.insert(VecDeque::new()).push_back(item),
        }
    }

    /// The oldest item of the tenant whose turn it is.
    pub fn pop(&mut self) -> Option<T> {
        let (tenant, mut line) = self.0.pop_front()?;
        let item = line.pop_front();

        if !line.is_empty() {
            self.0.insert(tenant, line);
        }
        item
    }
}

#[cfg(test)]
mod tests {
    use uuid::Uuid;

    use super::*;

    #[test]
    fn tenants_take_turns_and_each_keeps_its_order() {
        let mut turns = Turns::new();
        for (tenant, item) in [(1, "a1"), (1, "a2"), (2, "b1"), (3, "c1"), (2, "b2"), (1, "a3")] {
            turns.push(TenantId(Uuid::from_u128(tenant)), item);
        }

        let served: Vec<_> = std::iter::from_fn(|| turns.pop()).collect();
        assert_eq!(served, ["a1", "b1", "c1", "a2", "b2", "a3"]);
    }
}
