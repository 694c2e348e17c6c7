//! A bounded amount of something, which no tenant can take all of.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, MutexGuard};

use turnlog_core::TenantId;

/// A tenant gets no more once it holds this many times what is still free. So one alone takes nine tenths, a
/// second can take nine tenths of the rest, and as shares come back they even out.
const HELD_PER_FREE: usize = 9;

/// Places, or bytes of memory, that tenants take shares of. Clones share it.
#[derive(Clone)]
pub struct FairSemaphore(Arc<Mutex<Ledger>>);

struct Ledger {
    free: usize,
    held: HashMap<TenantId, usize>,
}

/// A tenant's share of a semaphore, which goes back when it is dropped.
pub struct Share {
    semaphore: FairSemaphore,
    tenant: TenantId,
    size: usize,
}

impl FairSemaphore {
    /// A semaphore of which all is free.
    pub fn new(size: usize) -> FairSemaphore {
        FairSemaphore(Arc::new(Mutex::new(Ledger { free: size, held: HashMap::new() })))
    }

    /// A share, unless there is too little room or the tenant has had its part.
    pub fn take(&self, tenant: TenantId, size: usize) -> Option<Share> {
        let mut ledger = self.ledger();
        let Ledger { free, held } = &mut *ledger;
        if size > *free {
            return None;
        }

        match held.entry(tenant) {
            Entry::Occupied(held) if has_had_its_part(*held.get(), *free) => return None,
            held => *held.or_default() += size,
        }
        *free -= size;
        Some(Share { semaphore: self.clone(), tenant, size })
    }

    /// Whether nobody can get anything.
    pub fn is_full(&self) -> bool {
        self.ledger().free == 0
    }

    /// The tenants that get no more for now.
    pub fn sated_tenants(&self) -> Vec<TenantId> {
        let ledger = self.ledger();
        let sated = ledger.held.iter().filter(|(_, held)| has_had_its_part(**held, ledger.free));
        sated.map(|(tenant, _)| *tenant).collect()
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        crate::lock(&self.0)
    }
}

fn has_had_its_part(held: usize, free: usize) -> bool {
    held >= free.saturating_mul(HELD_PER_FREE)
}

impl Share {
    /// How much of the semaphore it is.
    pub fn size(&self) -> usize {
        self.size
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let mut ledger = self.semaphore.ledger();
        ledger.free += self.size;

        if let Entry::Occupied(mut held) = ledger.held.entry(self.tenant) {
            *held.get_mut() -= self.size;
            if *held.get() == 0 {
                held.remove();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use uuid::Uuid;

    use super::*;

    #[test]
    fn a_greedy_tenant_leaves_room_for_the_next_and_shares_come_back() {
        let semaphore = FairSemaphore::new(100);
        let [first, second, third] = [1, 2, 3].map(|number| TenantId(Uuid::from_u128(number)));
        let take_all = |tenant| std::iter::from_fn(|| semaphore.take(tenant, 1)).collect::<Vec<_>>();

        let of_first = take_all(first);
        assert_eq!((of_first.len(), semaphore.sated_tenants()), (90, vec![first]));

        let (of_second, of_third) = (take_all(second), take_all(third));
        assert_eq!((of_second.len(), of_third.len(), semaphore.is_full()), (9, 1, true));

        drop((of_first, of_second, of_third));
        assert!(semaphore.take(first, 101).is_none() && semaphore.take(first, 100).is_some());
        assert!(semaphore.ledger().held.is_empty());
    }
}
