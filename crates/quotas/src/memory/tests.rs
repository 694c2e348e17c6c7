use std::pin::pin;

use futures::FutureExt;
use futures::future::try_join_all;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use uuid::Uuid;

use super::*;

const MIB: usize = 1_024 * 1_024;

fn tenant(number: u128) -> TenantId {
    TenantId(Uuid::from_u128(number))
}

/// Starts pieces of work of this size until one has to wait.
fn take_all(budget: &MemoryBudget, number: u128, size_bytes: usize) -> Vec<Reservation> {
    let take = || budget.work(tenant(number)).reserve(size_bytes).now_or_never().map(Result::unwrap);
    std::iter::from_fn(take).collect()
}

#[tokio::test]
async fn each_greedy_tenant_leaves_memory_for_the_next_and_all_of_it_comes_back() {
    let budget = MemoryBudget::new(270 * MIB);

    let held = [1, 2, 3].map(|number| take_all(&budget, number, MIB));
    assert_eq!(held.each_ref().map(Vec::len), [181, 60, 20]);

    drop(held);
    assert_eq!(take_all(&budget, 3, MIB).len(), 181);
}

#[tokio::test]
async fn work_that_is_larger_than_the_budget_goes_one_at_a_time_and_holds_up_no_small_work_of_others() {
    let budget = MemoryBudget::new(16 * MIB);

    let mut large = [1, 2, 3].map(|number| take_all(&budget, number, 100 * MIB));
    assert_eq!(large.each_ref().map(Vec::len), [1, 1, 0]);
    assert_eq!(take_all(&budget, 4, MIB).len(), 11);

    let third = budget.work(tenant(3));
    let mut waiting = pin!(third.reserve(100 * MIB));
    assert!(waiting.as_mut().now_or_never().is_none());
    assert!(large[0][0].work().is_in_the_way());

    large[0].clear();
    assert_eq!(waiting.await.unwrap().work().held_bytes(), 100 * MIB);
}

#[tokio::test]
async fn one_piece_of_work_has_a_limit_and_a_long_queue_refuses_requests_at_once() {
    let budget = MemoryBudget::new(16 * MIB);
    let mut first = budget.work(tenant(1)).charge(0);
    assert_eq!(first.admit(385 * MIB).await.unwrap_err().reason, Reason::LimitExceeded);
    first.admit(384 * MIB).await.unwrap();

    let request = async |number| budget.work(tenant(number)).charge(0).admit(MIB).await;
    let mut queue: Vec<_> = (0..MAX_WAITERS).map(|_| Box::pin(request(1))).collect();
    assert!(queue.iter_mut().all(|waiting| waiting.now_or_never().is_none()));

    assert_eq!(request(1).await.unwrap_err().reason, Reason::Unavailable);
    request(2).await.unwrap();
    drop(first);
    try_join_all(queue).await.unwrap();
}

#[tokio::test]
async fn work_that_grows_and_is_canceled_at_random_all_ends_and_stays_within_bounds() {
    const LARGEST_BYTES: usize = 40 * MIB;

    for seed in 0..20 {
        let (budget, total) = (MemoryBudget::new(64 * MIB), &AtomicU64::new(0));
        let mut random = SmallRng::seed_from_u64(seed);

        let works = (0..60).map(|_| {
            let mut memory = budget.work(tenant(random.random_range(0..5))).charge(0);
            let steps: Vec<_> =
                (0..6).map(|_| (random.random_range(1..=40) * MIB, random.random_bool(0.2))).collect();

            async move {
                for (size_bytes, is_impatient) in steps {
                    let before_bytes = memory.size_bytes as u64;
                    match is_impatient {
                        true => drop(memory.resize(size_bytes).now_or_never()),
                        false => memory.resize(size_bytes).await?,
                    }
                    total.fetch_sub(before_bytes, Ordering::Relaxed);
                    total.fetch_add(memory.size_bytes as u64, Ordering::Relaxed);
                    assert!(
                        total.load(Ordering::Relaxed) as usize <= 64 * MIB + 2 * LARGEST_BYTES,
                        "seed {seed}"
                    );
                    tokio::task::yield_now().await;
                }
                total.fetch_sub(memory.size_bytes as u64, Ordering::Relaxed);
                Ok::<(), Fault>(())
            }
        });
        try_join_all(works.collect::<Vec<_>>()).await.unwrap_or_else(|fault| panic!("seed {seed}: {fault}"));
        assert_eq!(take_all(&budget, 9, MIB).len(), 43, "seed {seed}");
    }
}
