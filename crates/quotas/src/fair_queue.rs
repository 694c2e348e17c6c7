//! A queue that serves tenants in turn, so that a long line of one tenant's delays another's by one place.

use std::collections::VecDeque;

use hashlink::LinkedHashMap;
use hashlink::linked_hash_map::Entry;
use turnlog_core::TenantId;

/// The items of each tenant that has any, in the order of the tenants' turns.
pub struct FairQueue<T>(LinkedHashMap<TenantId, VecDeque<T>>);

impl<T> Default for FairQueue<T> {
    fn default() -> FairQueue<T> {
        FairQueue(LinkedHashMap::new())
    }
}

impl<T> FairQueue<T> {
    /// How many of the tenant's items wait.
    pub fn count(&self, tenant: TenantId) -> usize {
        self.0.get(&tenant).map_or(0, VecDeque::len)
    }

    /// Adds an item behind the tenant's others.
    pub fn push(&mut self, tenant: TenantId, item: T) {
        match self.0.entry(tenant) {
            Entry::Occupied(line) => line.into_mut().push_back(item),
            Entry::Vacant(line) => line.insert(VecDeque::new()).push_back(item),
        }
    }

    /// The oldest item of the tenant whose turn it is.
    pub fn pop(&mut self) -> Option<T> {
        self.pop_if(|_, _| true)
    }

    /// Like [`FairQueue::pop`], but passes over a tenant unless its oldest item `is_ready`. It keeps its turn.
    pub fn pop_if(&mut self, is_ready: impl Fn(TenantId, &T) -> bool) -> Option<T> {
        let tenant = *self.0.iter().find(|(tenant, line)| is_ready(**tenant, &line[0]))?.0;
        let mut line = self.0.remove(&tenant)?;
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
        let mut turns = FairQueue::default();
        for (tenant, item) in [(1, "a1"), (1, "a2"), (2, "b1"), (3, "c1"), (2, "b2"), (1, "a3")] {
            turns.push(TenantId(Uuid::from_u128(tenant)), item);
        }

        let served: Vec<_> = std::iter::from_fn(|| turns.pop()).collect();
        assert_eq!(served, ["a1", "b1", "c1", "a2", "b2", "a3"]);
    }
}
