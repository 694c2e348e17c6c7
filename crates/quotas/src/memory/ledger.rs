//! Who holds how much of a budget, and who gets the next of it.
//!
//! A tenant may hold only a few times what is still free, so some is always left for the next tenant. Within a tenant,
//! work that has begun goes first, and the oldest first.
//!
//! Work grows as it goes, so several pieces could each hold a part and wait for the rest. Then one of them gets an
//! overdraft, and goes on beyond the budget until it is done or fits. So does work that is too large ever to fit.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::Instant;
use turnlog_core::TenantId;

/// A tenant starts no work while it holds more than this many times what is free.
const START_RATIO: usize = 2;
/// Its work grows to this many times. The gap lets work that has begun finish side by side.
const GROWTH_RATIO: usize = 4;
/// A tenant has one at most.
const MAX_OVERDRAFTS: usize = 2;
/// Idle streams can hold a tenant's whole share, and its overdraft too. Its other work is refused after this long.
const STANDSTILL_LIMIT: Duration = Duration::from_secs(20);

/// A piece of work. Older ones have lower numbers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Owner {
    pub tenant: TenantId,
    pub number: u64,
}

/// A request for memory. They are served in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct WaiterId {
    is_new_work: bool,
    work_number: u64,
    serial: u64,
}

#[derive(Debug)]
pub(super) struct Ledger {
    free_bytes: usize,
    accounts: HashMap<TenantId, Account>,
    overdraft_count: usize,
    ask_count: u64,
}

/// A tenant that holds or wants memory.
#[derive(Debug)]
struct Account {
    held_bytes: usize,
    holdings: HashMap<u64, Holding>,
    /// The work that has its overdraft.
    overdraft: Option<u64>,
    waiters: BTreeMap<WaiterId, (usize, oneshot::Sender<()>)>,
    change_time: Instant,
}

#[derive(Debug, Default)]
struct Holding {
    size_bytes: usize,
    /// The part that did not come from the budget, and so costs other tenants nothing.
    beyond_bytes: usize,
}

impl Ledger {
    pub fn new(size_bytes: usize) -> Ledger {
        Ledger { free_bytes: size_bytes, accounts: HashMap::new(), overdraft_count: 0, ask_count: 0 }
    }

    pub fn held_bytes(&self, owner: Owner) -> usize {
        let holding =
            self.accounts.get(&owner.tenant).and_then(|account| account.holdings.get(&owner.number));
        holding.map_or(0, |holding| holding.size_bytes)
    }

    pub fn waiter_count(&self, tenant: TenantId) -> usize {
        self.accounts.get(&tenant).map_or(0, |account| account.waiters.len())
    }

    pub fn is_in_the_way(&self, owner: Owner) -> bool {
        let Some(own) = self.accounts.get(&owner.tenant) else { return false };
        let mut poorer = self.accounts.values().filter(|account| account.held_bytes <= own.held_bytes);
        poorer.any(|account| account.waiters.keys().any(|id| id.work_number != owner.number))
    }

    /// Whether waiting is no use. Work that gives up frees what it holds, so the others then wait again.
    pub fn must_give_up(&mut self, owner: Owner) -> bool {
        let Some(account) = self.accounts.get_mut(&owner.tenant) else { return false };
        let is_stuck = account.change_time.elapsed() >= STANDSTILL_LIMIT;
        if is_stuck && account.holdings.contains_key(&owner.number) {
            account.change_time = Instant::now();
        }
        is_stuck
    }

    /// Queues a request. Once it is granted, the memory is booked and `grant` is told.
    pub fn ask(&mut self, owner: Owner, size_bytes: usize, grant: oneshot::Sender<()>) -> WaiterId {
        self.ask_count += 1;
        let is_new_work = self.held_bytes(owner) == 0;
        let id = WaiterId { is_new_work, work_number: owner.number, serial: self.ask_count };

        self.accounts
            .entry(owner.tenant)
            .or_insert_with(Account::new)
            .waiters
            .insert(id, (size_bytes, grant));
        self.settle();
        id
    }

    pub fn withdraw(&mut self, owner: Owner, id: WaiterId, size_bytes: usize) {
        match self.accounts.get_mut(&owner.tenant).and_then(|account| account.waiters.remove(&id)) {
            Some(_) => self.settle(),
            None => self.release(owner, size_bytes),
        }
    }

    /// Books memory whether it fits or not.
    pub fn take(&mut self, owner: Owner, size_bytes: usize) {
        let account = self.accounts.entry(owner.tenant).or_insert_with(Account::new);
        account.take(owner.number, size_bytes, &mut self.free_bytes);
    }

    pub fn release(&mut self, owner: Owner, size_bytes: usize) {
        if let Some(account) = self.accounts.get_mut(&owner.tenant) {
            account.release(owner.number, size_bytes, &mut self.free_bytes);
        }
        self.settle();
    }

    /// Grants all that can be granted, first to the tenants that hold least.
    fn settle(&mut self) {
        let Ledger { free_bytes, accounts, overdraft_count, .. } = self;
        for account in accounts.values_mut() {
            *overdraft_count -= usize::from(account.repay_overdraft(free_bytes));
        }
        accounts.retain(|_, account| account.held_bytes > 0 || !account.waiters.is_empty());

        let mut waiting: Vec<_> =
            accounts.values_mut().filter(|account| !account.waiters.is_empty()).collect();
        waiting.sort_by_key(|account| account.held_bytes);
        for account in waiting {
            while account.grant_next(free_bytes, overdraft_count).is_some() {}
        }
    }
}

impl Account {
    fn new() -> Account {
        let (holdings, waiters) = Default::default();
        Account { held_bytes: 0, holdings, overdraft: None, waiters, change_time: Instant::now() }
    }

    fn grant_next(&mut self, free_bytes: &mut usize, overdraft_count: &mut usize) -> Option<()> {
        let id = match self.overdraft.and_then(|work_number| self.first_waiter_of(work_number)) {
            Some(id) => id,
            None => {
                let (&id, &(size_bytes, _)) = self.waiters.first_key_value()?;
                if id.is_new_work && self.held_bytes > START_RATIO * *free_bytes {
                    return None;
                }
                if !fits(self.held_bytes + size_bytes, size_bytes, *free_bytes) {
                    if self.overdraft.is_some() || *overdraft_count >= MAX_OVERDRAFTS {
                        return None;
                    }
                    self.overdraft = Some(id.work_number);
                    *overdraft_count += 1;
                }
                id
            }
        };

        let (size_bytes, grant) = self.waiters.remove(&id)?;
        self.take(id.work_number, size_bytes, free_bytes);
        // A waiter that has just gone withdraws its request, and so releases this.
        grant.send(()).ok();
        Some(())
    }

    fn first_waiter_of(&self, work_number: u64) -> Option<WaiterId> {
        let first_from =
            |is_new_work| self.waiters.range(WaiterId { is_new_work, work_number, serial: 0 }..).next();
        [false, true]
            .into_iter()
            .filter_map(first_from)
            .map(|(id, _)| *id)
            .find(|id| id.work_number == work_number)
    }

    fn take(&mut self, work_number: u64, size_bytes: usize, free_bytes: &mut usize) {
        self.held_bytes += size_bytes;
        self.change_time = Instant::now();

        let holding = self.holdings.entry(work_number).or_default();
        holding.size_bytes += size_bytes;
        if fits(self.held_bytes, size_bytes, *free_bytes) {
            *free_bytes -= size_bytes;
        } else {
            holding.beyond_bytes += size_bytes;
        }
    }

    fn release(&mut self, work_number: u64, size_bytes: usize, free_bytes: &mut usize) {
        let Some(holding) = self.holdings.get_mut(&work_number) else { return };
        let beyond_bytes = size_bytes.min(holding.beyond_bytes);
        holding.size_bytes -= size_bytes;
        holding.beyond_bytes -= beyond_bytes;
        if holding.size_bytes == 0 {
            self.holdings.remove(&work_number);
        }

        *free_bytes += size_bytes - beyond_bytes;
        self.held_bytes -= size_bytes;
        self.change_time = Instant::now();
    }

    /// Moves the overdraft into the budget, if it now fits. Tells whether it did.
    fn repay_overdraft(&mut self, free_bytes: &mut usize) -> bool {
        let Some(work_number) = self.overdraft else { return false };

        if let Some(holding) = self.holdings.get_mut(&work_number).filter(|holding| holding.beyond_bytes > 0)
        {
            if !fits(self.held_bytes, holding.beyond_bytes, *free_bytes) {
                return false;
            }
            *free_bytes -= std::mem::take(&mut holding.beyond_bytes);
        }
        self.overdraft = None;
        true
    }
}

/// Whether the budget gives `size_bytes` to a tenant who then holds `held_bytes`.
fn fits(held_bytes: usize, size_bytes: usize, free_bytes: usize) -> bool {
    free_bytes.checked_sub(size_bytes).is_some_and(|left_bytes| held_bytes <= GROWTH_RATIO * left_bytes)
}
