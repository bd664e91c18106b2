//! Shares the tasks of a launch among threads.
//!
//! The caller works too. Rayon's own loops would put it to sleep, and give any task to any thread.

use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, RwLock};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// The work, in additions, that pays for waking a thread.
const THREAD_WORK: usize = 1 << 21;

/// The work that pays for a first helper, which in a loop is awake already.
const LEAST_SHARED: usize = 1 << 20;

/// How long a helper looks for the next launch before it sleeps.
const LINGER: Duration = Duration::from_micros(300);

/// One thread fewer than rayon's own pool, so that each has a core beside the caller's. None, if they cannot start.
static HELPERS: LazyLock<Option<ThreadPool>> =
    LazyLock::new(|| ThreadPoolBuilder::new().num_threads(rayon::current_num_threads() - 1).build().ok());

/// How many threads this much work is worth.
pub fn threads_for(work: usize) -> usize {
    if work < LEAST_SHARED { 1 } else { rayon::current_num_threads().min((work / THREAD_WORK).max(2)) }
}

/// Consecutive tasks, of which those from `next` on have not been handed out. It has a line of the cache to itself.
#[repr(align(64))]
struct Part {
    next: AtomicUsize,
    end: usize,
}

/// One thread's view of the tasks. It takes those of its home part first, and then helps with the others.
pub struct Queue<'a> {
    parts: &'a [Part],
    home: Cell<usize>,
    batch: usize,
}

impl Queue<'_> {
    pub fn take(&self) -> Option<Range<usize>> {
        for _ in self.parts {
            let Part { next, end } = &self.parts[self.home.get()];
            let first = next.fetch_add(self.batch, Ordering::Relaxed);
            if first < *end {
                return Some(first..(first + self.batch).min(*end));
            }
            self.home.set((self.home.get() + 1) % self.parts.len());
        }
        None
    }

    /// Takes one batch after another.
    pub fn tasks(&self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(|| self.take()).flatten()
    }
}

/// Calls `worker` on up to `threads` threads, this one included, to take tasks until there are none.
///
/// A thread starts on the same part in each call, and so finds in its own cache much of what the last call wrote.
pub fn share(tasks: usize, threads: usize, worker: impl Fn(&Queue) + Sync) {
    share_parts(tasks, threads, usize::MAX, worker)
}

/// Like [`share`], but the tasks are handed out in rising order.
pub fn share_in_order(tasks: usize, threads: usize, worker: impl Fn(&Queue) + Sync) {
    share_parts(tasks, threads, 1, worker)
}

fn share_parts(tasks: usize, threads: usize, most_parts: usize, worker: impl Fn(&Queue) + Sync) {
    let threads =
        if threads.min(tasks) > 1 { threads.min(tasks).min(rayon::current_num_threads()) } else { 1 };
    if threads == 1 {
        return worker(&Queue {
            parts: &[Part { next: 0.into(), end: tasks }],
            home: 0.into(),
            batch: tasks,
        });
    }
    let count = threads.min(most_parts);
    let start = |part: usize| part * tasks / count;
    let parts =
        &Vec::from_iter((0..count).map(|part| Part { next: start(part).into(), end: start(part + 1) }));
    // Batches are long, for the prefetcher's sake, but many enough that a late thread holds nobody up.
    let batch = tasks.div_ceil(16 * threads);
    with_helpers(threads - 1, || {
        let home = rayon::current_thread_index().map_or(0, |helper| (helper + 1) % count);
        worker(&Queue { parts, home: home.into(), batch })
    });
}

/// Runs `work` here, and on as many of `helpers` as start before it ends here.
///
/// A scope of rayon's would wait for them all to start, which takes milliseconds when the cores are busy.
fn with_helpers(helpers: usize, work: impl Fn() + Sync) {
    type Work<'a> = &'a (dyn Fn() + Sync);
    let panic = Mutex::new(None);
    let guarded = || {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(&work)) {
            *panic.lock().unwrap() = Some(payload);
        }
    };
    // SAFETY: a helper holds the lock while it uses the work, which is withdrawn before this function returns.
    let offer = Arc::new(RwLock::new(Some(unsafe { std::mem::transmute::<Work, Work<'static>>(&guarded) })));
    for pool in HELPERS.iter().cycle().take(helpers) {
        let offer = Arc::clone(&offer);
        pool.spawn(move || {
            offer.read().unwrap().iter().for_each(|work| work());
            linger();
        });
    }
    guarded();
    *offer.write().unwrap() = None;
    if let Some(payload) = panic.into_inner().unwrap() {
        resume_unwind(payload);
    }
}

/// Keeps this helper awake between the launches of a loop. Waking it for each slows the loop by a tenth.
fn linger() {
    thread_local!(static IS_LINGERING: Cell<bool> = const { Cell::new(false) });
    if IS_LINGERING.replace(true) {
        return;
    }
    let mut idle_since = Instant::now();
    while idle_since.elapsed() < LINGER {
        match rayon::yield_now() {
            Some(rayon::Yield::Executed) => idle_since = Instant::now(),
            _ => std::thread::yield_now(),
        }
    }
    IS_LINGERING.set(false);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_task_is_taken_once() {
        for (tasks, threads) in [(0, 4), (1, 4), (2, 2), (7, 0), (33, 3), (100_003, 64)] {
            for most_parts in [1, usize::MAX] {
                let taken = Mutex::new(Vec::new());
                share_parts(tasks, threads, most_parts, |queue| {
                    let own = Vec::from_iter(queue.tasks());
                    assert!(most_parts > 1 || own.is_sorted());
                    taken.lock().unwrap().extend(own);
                });
                let mut taken = taken.into_inner().unwrap();
                taken.sort_unstable();
                assert_eq!(taken, Vec::from_iter(0..tasks));
            }
        }
    }
}
