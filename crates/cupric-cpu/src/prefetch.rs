//! Fetches what each access will touch next time, while the steps in between compute.
//!
//! A tile reads memory in bursts and then leaves it idle, and the processor's own prefetcher looks only a
//! few lines past each burst.

use std::collections::VecDeque;

use crate::plan::Plan;
use crate::transfer::Strided;

/// Bytes in a line of the cache.
const LINE: u64 = 64;

/// The bytes that a launch must move for its operands not to be in the caches already.
const UNCACHED_BYTES: usize = 24 << 20;

/// Whether to prefetch when the plan's steps run for this many lanes in all. The processor does better by itself
/// with a few plain streams and little to compute.
pub fn pays(plan: &Plan, lanes: usize) -> bool {
    let is_involved = plan.accesses >= 8 || plan.splits || plan.cost >= 3 * plan.traffic;
    is_involved && lanes.saturating_mul(plan.traffic) >= UNCACHED_BYTES
}

pub struct Prefetcher {
    /// One for each access of the plan.
    histories: Vec<History>,
    tile: usize,
    queue: VecDeque<Rows>,
    /// Lines asked for, and pauses in which to fetch them, so far. Their ratio sets the pace.
    lines: u64,
    pauses: u64,
    pace: u64,
}

/// Where an access has been. It moves evenly from tile to tile, and through a loop within each.
#[derive(Clone, Default)]
struct History {
    tile: usize,
    first: u64,
    tile_step: u64,
    last: u64,
    loop_step: u64,
    visits: usize,
    visits_before: usize,
}

impl History {
    /// Notes a visit, and guesses the address of the next.
    #[inline(always)]
    fn visit(&mut self, tile: usize, address: u64) -> u64 {
        if self.tile == tile {
            self.loop_step = address.wrapping_sub(self.last);
        } else {
            (self.tile, self.tile_step, self.first) = (tile, address.wrapping_sub(self.first), address);
            self.visits_before = std::mem::take(&mut self.visits);
        }
        (self.last, self.visits) = (address, self.visits + 1);
        if self.visits == self.visits_before {
            self.first.wrapping_add(self.tile_step)
        } else {
            address.wrapping_add(self.loop_step)
        }
    }
}

/// `count` runs of `lines` lines, `step` bytes apart. The first has `done` lines fetched.
struct Rows {
    address: u64,
    lines: u64,
    step: i64,
    count: u64,
    done: u64,
}

impl Rows {
    /// The lines under lanes of `size` bytes. If two axes skip lines, only those along the faster one.
    #[inline(always)]
    fn under(lanes: &Strided, size: usize) -> Rows {
        let (mut address, mut bytes, mut outer) = (lanes.address, size as u64, None);
        for axis in 0..3 {
            let (step, extent) = (lanes.steps[axis], lanes.extents[axis]);
            if step.unsigned_abs() < bytes + LINE {
                let reach = step * (extent as i64 - 1);
                (address, bytes) = (address.wrapping_add_signed(reach.min(0)), bytes + reach.unsigned_abs());
            } else if extent > 1 {
                outer = outer.or(Some((step, extent as u64)));
            }
        }
        let (step, count) = outer.unwrap_or((0, 1));
        Rows { address, lines: (address % LINE + bytes).div_ceil(LINE), step, count, done: 0 }
    }
}

impl Prefetcher {
    pub fn new(accesses: usize) -> Prefetcher {
        let histories = vec![History::default(); accesses];
        Prefetcher { histories, tile: 0, queue: VecDeque::new(), lines: 0, pauses: 1, pace: 0 }
    }

    pub fn begin_tile(&mut self) {
        self.tile += 1;
    }

    /// Notes that the access of this number is at `lanes`.
    #[inline(always)]
    pub fn visit(&mut self, access: usize, lanes: Strided, size: usize) {
        let next = self.histories[access].visit(self.tile, lanes.address);
        if next / LINE == lanes.address / LINE {
            return;
        }
        let rows = Rows::under(&Strided { address: next, ..lanes }, size);
        self.lines += rows.lines * rows.count;
        self.pace = (self.lines + self.lines / 8).div_ceil(self.pauses);
        // Older guesses than one for each access are about visits that have passed.
        if self.queue.len() == self.histories.len() {
            self.queue.pop_front();
        }
        self.queue.push_back(rows);
    }

    /// Starts on a few lines, between two steps. The processor cannot follow many at once.
    #[inline(never)]
    pub fn pause(&mut self) {
        self.pauses += 1;
        let mut allowed = self.pace;
        while let Some(rows) = self.queue.front_mut() {
            while rows.count > 0 {
                let end = rows.lines.min(rows.done + allowed);
                fetch(rows.address.wrapping_add(rows.done * LINE), end - rows.done);
                allowed -= end - rows.done;
                if end < rows.lines {
                    rows.done = end;
                    return;
                }
                (rows.address, rows.done) = (rows.address.wrapping_add_signed(rows.step), 0);
                rows.count -= 1;
            }
            self.queue.pop_front();
        }
    }
}

/// Asks for the line of the cache that holds `address`.
#[inline(always)]
pub fn prefetch(_address: u64) {
    // SAFETY: a prefetch is a hint, which faults at no address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch(_address as *const i8, _MM_HINT_T0)
    };
}

/// The loop is written out because it must not be unrolled: a denser burst measured slower than none at all.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn fetch(address: u64, lines: u64) {
    if lines > 0 {
        // SAFETY: a prefetch is a hint, which faults at no address.
        unsafe {
            std::arch::asm!(
                "2: prefetcht0 [{address}]",
                "add {address}, {LINE}",
                "dec {lines}",
                "jnz 2b",
                address = inout(reg) address => _,
                lines = inout(reg) lines => _,
                LINE = const LINE,
                options(nostack, readonly),
            )
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn fetch(_address: u64, _lines: u64) {}
