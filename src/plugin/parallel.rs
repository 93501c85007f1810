//! Shares jobs of uneven size among the compute pool's threads.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use bevy::tasks::{ComputeTaskPool, TaskPool};

/// Does the jobs on the compute pool, each thread taking the next as it comes free. The results are
/// in the order of the jobs.
///
/// Call it from a system with a `NonSendMarker`, which runs on the main thread. On a pool thread it
/// would have one thread fewer to work with, and on two cores none to spare.
pub fn in_parallel<J: Sync, R: Send + 'static>(
    jobs: &[J],
    work: impl Fn(&J) -> R + Sync,
) -> Vec<R> {
    if jobs.len() < 4 {
        return jobs.iter().map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let take_job = || {
        let index = next.fetch_add(1, Relaxed);
        Some((index, work(jobs.get(index)?)))
    };
    let take_jobs = || Vec::from_iter(std::iter::from_fn(take_job));
    let pool = ComputeTaskPool::get_or_init(TaskPool::default);
    let shares = pool.scope(|scope| {
        // The thread that waits for the scope works too.
        for _ in 0..=pool.thread_num().min(jobs.len() / 2) {
            scope.spawn(async { take_jobs() });
        }
    });
    let mut done: Vec<(usize, R)> = shares.into_iter().flatten().collect();
    done.sort_unstable_by_key(|it| it.0);
    done.into_iter().map(|it| it.1).collect()
}

/// The results of the first jobs, in order, up to the one that brings their costs to `limit`. A few more
/// may be begun and thrown away, so what is returned does not depend on the threads.
pub fn first_in_parallel<J: Sync, R: Send + 'static>(
    jobs: &[J],
    limit: u64,
    work: impl Fn(&J) -> (R, u64) + Sync,
) -> Vec<R> {
    let spent = AtomicU64::new(0);
    let done = in_parallel(jobs, |job| {
        let result = (spent.load(Relaxed) < limit).then(|| work(job));
        spent.fetch_add(
            result.as_ref().map_or(0, |it| it.1.min(u32::MAX.into())),
            Relaxed,
        );
        result
    });
    let mut spent = 0;
    let accept = |(job, result): (&J, Option<(R, u64)>)| {
        // A thread that was held up may have passed over a job because of later ones.
        let (result, cost) = (spent < limit).then(|| result.unwrap_or_else(|| work(job)))?;
        spent = cost.saturating_add(spent);
        Some(result)
    };
    jobs.iter().zip(done).map_while(accept).collect()
}

/// The same as [`in_parallel`] for many small jobs that own their data, such as a query's items. Bevy's `par_iter` leaves
/// the main thread out, so on two cores it is not parallel.
pub fn each_in_parallel<J: Send>(mut jobs: impl Iterator<Item = J>, work: impl Fn(J) + Sync) {
    const BATCH: usize = 256;
    if jobs.size_hint().0 <= BATCH {
        return jobs.for_each(work);
    }
    let work = &work;
    ComputeTaskPool::get_or_init(TaskPool::default).scope(|scope| {
        while let batch = jobs.by_ref().take(BATCH).collect::<Vec<J>>()
            && !batch.is_empty()
        {
            scope.spawn(async move { batch.into_iter().for_each(work) });
        }
    });
}
