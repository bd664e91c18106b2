//! What the routines share that run as plain loops on `cpu`, where lanes in lockstep would be slow.

use std::ops::Range;
use std::slice;

use cupric::{Device, DeviceKind};

/// The least work, in operations on elements, that is worth another thread.
pub const THREAD_WORK: usize = 1 << 17;

/// A captured graph can replay only kernels.
pub fn suit(device: &'static Device) -> bool {
    device.kind() == DeviceKind::Cpu && !device.current_stream().is_capturing()
}

/// Gives `run` ranges of `count` items, on as many threads as they are worth. Each takes about `work` additions.
pub fn share(count: usize, work: usize, run: impl Fn(Range<usize>) + Sync) {
    let threads = cupric_workers::threads_for(count.saturating_mul(work));
    cupric_workers::share(count, threads, |queue| std::iter::from_fn(|| queue.take()).for_each(&run));
}

/// # Safety
/// Unless `len` is zero, so many aligned elements lie at `address`, and nothing writes them while the slice lives.
pub unsafe fn elements<'a, T>(address: u64, len: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if len == 0 { &[] } else { unsafe { slice::from_raw_parts(address as *const T, len) } }
}

/// # Safety
/// As for [`elements`], and nothing else reads them either.
pub unsafe fn elements_mut<'a, T>(address: u64, len: usize) -> &'a mut [T] {
    // SAFETY: the caller's promise.
    if len == 0 { &mut [] } else { unsafe { slice::from_raw_parts_mut(address as *mut T, len) } }
}

/// Compiles a function once for each width of vector, and calls the widest that the CPU has.
macro_rules! widest {
    ($function:item) => {
        #[multiversion::multiversion(targets("x86_64+avx512f+avx512dq+avx512vl+avx2", "x86_64+avx2"))]
        $function
    };
}
pub(crate) use widest;
