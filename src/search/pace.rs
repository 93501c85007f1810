//! Pauses long work at counted steps, so that it takes the same frames on every machine.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use bevy::tasks::futures_lite::future::yield_now;

/// The steps of work, each about ten nanoseconds, between two pauses.
pub const SLICE: u32 = 3000;

pub const BYTES_A_STEP: usize = 6;

#[derive(Default)]
pub struct Pace(u32);

impl Pace {
    #[inline(always)]
    pub async fn work(&mut self, steps: u32) {
        self.0 += steps;
        while self.0 >= SLICE {
            self.0 -= SLICE;
            yield_now().await;
        }
    }

    /// Counts the first use of some memory. That takes far longer than filling it, if the system has to find the pages.
    pub async fn touch(&mut self, bytes: usize) {
        self.work((bytes / BYTES_A_STEP) as u32).await;
    }

    /// Giving back much memory is a long job.
    pub async fn discard<T>(&mut self, mut all: Vec<T>) {
        while !all.is_empty() {
            all.truncate(
                all.len()
                    .saturating_sub(128 * SLICE as usize / size_of::<T>()),
            );
            all.shrink_to_fit();
            self.work(SLICE).await;
        }
    }

    /// So is filling it.
    pub async fn filled<T: Clone>(&mut self, value: T, count: usize) -> Vec<T> {
        let (mut all, piece) = (
            Vec::with_capacity(count),
            BYTES_A_STEP * SLICE as usize / size_of::<T>(),
        );
        while all.len() < count {
            let more = piece.min(count - all.len());
            all.resize(all.len() + more, value.clone());
            self.touch(more * size_of::<T>()).await;
        }
        all
    }
}

/// Work that keeps to a [`Pace`].
pub struct Paced<T>(Pin<Box<dyn Future<Output = T> + Send + Sync>>);

impl<T> Paced<T> {
    pub fn new(work: impl Future<Output = T> + Send + Sync + 'static) -> Self {
        Self(Box::pin(work))
    }

    /// Goes on until it has its result, or the slices have run out. It must not be called after that result.
    pub fn advance(&mut self, slices: &mut u64) -> Option<T> {
        while *slices > 0 {
            *slices -= 1;
            if let Poll::Ready(result) =
                (self.0.as_mut()).poll(&mut Context::from_waker(Waker::noop()))
            {
                return Some(result);
            }
        }
        None
    }
}
