//! The CPU's scatters that add or compare. One thread that takes the values in order is several times quicker
//! than atomics, and rounds its sums as a loop would.

use cupric_ir::DType;

use super::sweep_host::Run;
use crate::graph::{self, window_of};
use crate::{Array, Result, Scatter};

/// An element is fetched this many updates early, so that many wait for memory at once.
const AHEAD: usize = 64;

pub(super) trait Updated: Copy + PartialOrd {
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
}

macro_rules! updated {
    ($($type:ty),* => $plus:path, $minus:path) => {$(
        impl Updated for $type {
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            fn minus(self, other: Self) -> Self {
                $minus(self, other)
            }
        }
    )*};
}
updated!(i32, u32, i64, u64 => Self::wrapping_add, Self::wrapping_sub);
updated!(f32, f64 => std::ops::Add::add, std::ops::Sub::sub);

/// `new` if it is NaN or `beats` the old one, unless that is NaN.
pub(super) fn extreme<T: Updated>(old: T, new: T, beats: bool) -> T {
    let is_nan = |value: T| value.partial_cmp(&value).is_none();
    std::hint::select_unpredictable(beats | is_nan(new) & !is_nan(old), new, old)
}

/// # Safety
/// The `offsets`, once clamped to `limits`, must lead from `first` to elements that may be written. `values` must
/// have one element for each.
unsafe fn update<T: Updated>(
    how: Scatter,
    first: u64,
    limits: [isize; 2],
    offsets: &[[u8; 8]],
    values: *const u8,
) {
    // SAFETY: the caller's promise.
    unsafe {
        match how {
            Scatter::Min => {
                update_by(|old: T, new| extreme(old, new, new < old), first, limits, offsets, values)
            }
            Scatter::Max => {
                update_by(|old: T, new| extreme(old, new, new > old), first, limits, offsets, values)
            }
            _ => update_by(T::plus, first, limits, offsets, values),
        }
    }
}

/// # Safety
/// As for [`update`].
unsafe fn update_by<T>(
    combine: impl Fn(T, T) -> T,
    first: u64,
    limits: [isize; 2],
    offsets: &[[u8; 8]],
    values: *const u8,
) {
    let update = |nth: usize| {
        let offset = isize::from_ne_bytes(offsets[nth]).max(limits[0]).min(limits[1]);
        // SAFETY: the caller's promise.
        unsafe {
            let element = (first as *mut T).byte_offset(offset);
            element.write_unaligned(combine(
                element.read_unaligned(),
                values.cast::<T>().add(nth).read_unaligned(),
            ));
        }
    };
    let later = offsets.get(AHEAD..).unwrap_or_default();
    for (nth, &offset) in later.iter().enumerate() {
        cupric_cpu::prefetch(first.wrapping_add(u64::from_ne_bytes(offset)));
        update(nth);
    }
    (later.len()..offsets.len()).for_each(update);
}

impl Array {
    /// [`Scatter::Add`], [`Scatter::Min`] or [`Scatter::Max`] over `shape`, if the 0-d `condition` holds.
    pub(super) fn update_on_host(
        &self,
        how: Scatter,
        shape: &[usize],
        [offsets, values]: [&Array; 2],
        condition: Option<&Array>,
    ) -> Result<()> {
        let apart = |operand: &Array, shape, dtype| {
            operand.check_device(self.device())?;
            let run = operand.as_run(shape, dtype)?;
            if run.shares_allocation(self) || run.allocation.is_escaped() { run.copy() } else { Ok(run) }
        };
        let (offsets, values) = (apart(offsets, shape, DType::I64)?, apart(values, shape, self.dtype)?);
        let condition = condition.map(|condition| apart(condition, &[], DType::Bool)).transpose()?;
        let update = match self.dtype {
            DType::I32 => update::<i32>,
            DType::U32 => update::<u32>,
            DType::I64 => update::<i64>,
            DType::U64 => update::<u64>,
            DType::F32 => update::<f32>,
            _ => update::<f64>,
        };
        graph::with(|graph| {
            let condition = condition.as_ref().map(|condition| Run::read(graph, condition)).transpose()?;
            let (offsets, values) = (Run::read(graph, &offsets)?, Run::read(graph, &values)?);
            let (buffer, window) = (graph.writable(self, &self.device().current_stream())?, window_of(self));
            let bytes = offsets.items::<8>().len() * (8 + 2 * self.dtype.size());
            self.host_loop("scatter", bytes, move || {
                let (first, values) = (buffer.address_at(window.first), values.items::<1>().as_ptr().cast());
                if condition.as_ref().is_none_or(|condition| condition.items() != [[0]]) {
                    // SAFETY: the window lies in the buffer that the gate handed out, and the runs have one shape.
                    unsafe { update(how, first, [window.low, window.high], offsets.items(), values) };
                }
            })
        })
    }
}
