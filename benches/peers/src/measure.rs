//! Clocks, statistics and the counting allocator.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    hint::black_box,
    time::Instant,
};

/// Counts for each thread apart. One counter for all would slow down whatever runs in parallel.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

thread_local! {
    // It starts high because a thread may free more than it has allocated.
    static BYTES: Cell<usize> = const { Cell::new(usize::MAX / 2) };
}

// SAFETY: every call goes to the system allocator unchanged, and the counter never allocates.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES.set(BYTES.get() + layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size());
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        BYTES.set(BYTES.get() + size - layout.size());
        unsafe { System.realloc(pointer, layout, size) }
    }
}

/// Goes up and down with the heap bytes that this thread allocates and frees.
pub fn heap_bytes() -> usize {
    BYTES.get()
}

/// Runs `work`, and returns its result and the seconds it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = black_box(work());
    (result, start.elapsed().as_secs_f64())
}

/// Formats seconds in a unit that suits them.
pub fn duration(seconds: f64) -> String {
    format!("{:.2?}", std::time::Duration::from_secs_f64(seconds))
}

pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    values
        .into_iter()
        .map(f64::ln)
        .collect::<Samples>()
        .mean()
        .exp()
}

/// One or more measurements of the same thing.
pub struct Samples {
    sorted: Vec<f64>,
}

impl FromIterator<f64> for Samples {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut sorted = Vec::from_iter(values);
        sorted.sort_by(f64::total_cmp);
        Self { sorted }
    }
}

impl Samples {
    pub fn sum(&self) -> f64 {
        self.sorted.iter().sum()
    }

    pub fn mean(&self) -> f64 {
        self.sum() / self.sorted.len() as f64
    }

    pub fn median(&self) -> f64 {
        self.percentile(50)
    }

    pub fn p99(&self) -> f64 {
        self.percentile(99)
    }

    pub fn max(&self) -> f64 {
        self.percentile(100)
    }

    /// By nearest rank.
    fn percentile(&self, percent: usize) -> f64 {
        self.sorted[(self.sorted.len() * percent).div_ceil(100) - 1]
    }
}
