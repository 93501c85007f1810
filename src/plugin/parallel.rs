//! Shares jobs of uneven size among the compute pool's threads.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use bevy::tasks::{ComputeTaskPool, TaskPool};

/// Does the jobs on the compute pool, each thread taking the next as it comes free. The results are
/// in no particular order.
///
/// Call it from a system with a `NonSendMarker`, which runs on the main thread. On a pool thread it
/// would have one thread fewer to work with, and on two cores none to spare.
pub fn in_parallel<J: Sync, R: Send + 'static>(
    jobs: &[J],
    work: impl Fn(&J) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take_jobs = || {
        std::iter::from_fn(|| jobs.get(next.fetch_add(1, Relaxed)).map(&work)).collect::<Vec<R>>()
    };
    if jobs.len() < 4 {
        return take_jobs();
    }
    let pool = ComputeTaskPool::get_or_init(TaskPool::default);
    let shares = pool.scope(|scope| {
        // The thread that waits for the scope works too.
        for _ in 0..=pool.thread_num().min(jobs.len() / 2) {
            scope.spawn(async { take_jobs() });
        }
    });
    shares.into_iter().flatten().collect()
}

/// The results of the first jobs, in order, up to the one that brings their costs to `limit`. A few more
/// may be begun and thrown away, so what is returned does not depend on the threads.
pub fn first_in_parallel<J: Sync, R: Send + 'static>(
    jobs: &[J],
    limit: u64,
    work: impl Fn(&J) -> (R, u64) + Sync,
) -> Vec<R> {
    let (spent, numbered) = (AtomicU64::new(0), Vec::from_iter(jobs.iter().enumerate()));
    let mut done = in_parallel(&numbered, |&(index, job)| {
        let result = (spent.load(Relaxed) < limit).then(|| work(job));
        spent.fetch_add(result.as_ref().map_or(0, |it| it.1), Relaxed);
        (index, result)
    });
    done.sort_unstable_by_key(|it| it.0);
    let mut spent = 0;
    let accept = |(index, result): (usize, Option<(R, u64)>)| {
        // A thread that was held up may have passed over a job because of later ones.
        let (result, cost) =
            (spent < limit).then(|| result.unwrap_or_else(|| work(&jobs[index])))?;
        spent += cost;
        Some(result)
    };
    done.into_iter().map_while(accept).collect()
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
