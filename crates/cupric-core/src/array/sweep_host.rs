//! The CPU's running sums, compactions and tallies. Each step depends on the last, so they are plain loops over
//! stored operands, where the executor's lanes would gain nothing.

use std::slice;
use std::sync::Arc;

use cupric_ir::DType;

use crate::device::Buffer;
use crate::graph::{self, Graph};
use crate::trace::Work;
use crate::{Array, Layout, Order, Result, Stream};

/// Elements of a mask that are looked at together, so that an empty stretch is quick.
const GROUP: usize = 32;

/// The elements of a C-contiguous array on the CPU.
pub(crate) struct Run {
    pub buffer: Arc<Buffer>,
    pub offset: isize,
    pub bytes: usize,
}

impl Run {
    pub fn read(graph: &mut Graph, array: &Array) -> Result<Run> {
        let buffer = graph.readable(array, &array.device().current_stream())?;
        Ok(Run { buffer, offset: array.layout.offset, bytes: array.nbytes() })
    }

    pub fn items<const N: usize>(&self) -> &[[u8; N]] {
        // SAFETY: the array's elements are these bytes of the buffer, and the graph's lock keeps writers away.
        unsafe { slice::from_raw_parts(self.buffer.address_at(self.offset) as *const _, self.bytes / N) }
    }

    /// A new buffer of `bytes` with the `values`, or else the positions, at which this mask holds.
    pub fn pack(
        self,
        values: Option<Run>,
        dtype: DType,
        bytes: usize,
        stream: &Stream,
    ) -> Result<Arc<Buffer>> {
        let packed = Arc::new(stream.allocate(bytes)?);
        let out = Output(packed.clone());
        run_loop(stream, "compact", self.bytes + 2 * bytes, move || {
            let mask = self.items::<1>().as_flattened();
            match (&values, dtype.size()) {
                (None, _) => out.fill(|out| pack(mask, out, |at| (at as i64).to_ne_bytes())),
                (Some(values), 1) => out.fill(|out| pack_items::<1>(mask, out, values)),
                (Some(values), 2) => out.fill(|out| pack_items::<2>(mask, out, values)),
                (Some(values), 4) => out.fill(|out| pack_items::<4>(mask, out, values)),
                (Some(values), 8) => out.fill(|out| pack_items::<8>(mask, out, values)),
                (Some(values), _) => out.fill(|out| pack_items::<16>(mask, out, values)),
            }
        })?;
        Ok(packed)
    }
}

/// The elements of a new array on the CPU, which nothing else has.
struct Output(Arc<Buffer>);

impl Output {
    fn of(graph: &mut Graph, array: &Array) -> Result<Output> {
        graph.writable(array, &array.device().current_stream()).map(Output)
    }

    fn fill<const N: usize>(&self, fill: impl FnOnce(&mut [[u8; N]])) {
        // SAFETY: the buffer has this many bytes, and the graph's lock keeps others away.
        fill(unsafe { slice::from_raw_parts_mut(self.0.address_at(0) as *mut _, self.0.bytes / N) });
    }

    /// Fills it with what `step` gives for each of `terms`, from the `initial` state in each row of `length`.
    fn scan<S: Copy, const N: usize>(
        &self,
        terms: &Run,
        length: usize,
        initial: S,
        step: impl Fn(&mut S, [u8; N]) -> [u8; N],
    ) {
        self.fill(|results| {
            for (results, terms) in results.chunks_mut(length).zip(terms.items().chunks(length)) {
                let mut state = initial;
                results.iter_mut().zip(terms).for_each(|(result, &term)| *result = step(&mut state, term));
            }
        })
    }
}

impl Array {
    /// These elements as `dtype`, broadcast to `shape`, in C order.
    pub(super) fn as_run(&self, shape: &[usize], dtype: DType) -> Result<Array> {
        if self.dtype == dtype && self.shape() == shape && self.layout.is_contiguous(dtype, Order::C) {
            return Ok(self.clone());
        }
        self.copy_as(Layout::dense(shape, dtype, Order::C)?, dtype)
    }

    /// Runs a loop over about `bytes`, which a trace shows as a kernel, and which a capture keeps for its replays.
    pub(super) fn host_loop(
        &self,
        name: &str,
        bytes: usize,
        run: impl Fn() + Send + Sync + 'static,
    ) -> Result<()> {
        run_loop(&self.device().current_stream(), name, bytes, run)
    }

    /// For `F32`, `F64` and the 64-bit integers. Floats are as precise as in a kernel.
    pub(super) fn sum_rows_on_host(&self, dtype: DType) -> Result<Array> {
        let (terms, length) = (self.as_run(self.shape(), dtype)?, self.shape()[self.ndim() - 1]);
        let sums = Array::empty(self.device(), Layout::dense(self.shape(), dtype, Order::C)?, dtype)?;
        graph::with(|graph| {
            let (terms, sums) = (Run::read(graph, &terms)?, Output::of(graph, &sums)?);
            self.host_loop("scan_sum", 2 * terms.bytes, move || match dtype {
                DType::F32 => sums.scan(&terms, length, -0.0, |total, term| {
                    *total += f64::from(f32::from_ne_bytes(term));
                    (*total as f32).to_ne_bytes()
                }),
                DType::F64 => sums.scan(&terms, length, [-0.0; 2], |state, term| {
                    add_compensated(state, f64::from_ne_bytes(term)).to_ne_bytes()
                }),
                _ => sums.scan(&terms, length, 0_u64, |total, term| {
                    *total = total.wrapping_add(u64::from_ne_bytes(term));
                    total.to_ne_bytes()
                }),
            })
        })?;
        Ok(sums)
    }

    pub(super) fn count_on_host(&self) -> Result<usize> {
        self.device().current_stream().refuse_in_capture("selecting by a mask")?;
        let mask = self.as_run(self.shape(), DType::Bool)?;
        graph::with(|graph| {
            Ok(Run::read(graph, &mask)?.items::<1>().as_flattened().chunks(255).map(count_nonzero).sum())
        })
    }

    pub(super) fn tally_on_host(&self, weights: Option<&Array>, totals: &Array) -> Result<()> {
        weights.map_or(Ok(()), |weights| weights.check_device(self.device()))?;
        let bins = self.as_run(self.shape(), DType::I64)?;
        let weights = weights.map(|weights| weights.as_run(self.shape(), DType::F64)).transpose()?;
        graph::with(|graph| {
            let (bins, weights) =
                (Run::read(graph, &bins)?, weights.as_ref().map(|weights| Run::read(graph, weights)));
            let (weights, out) = (weights.transpose()?, Output::of(graph, totals)?);
            let bytes = 8 * self.size() * (1 + usize::from(weights.is_some())) + totals.nbytes();
            self.host_loop("tally", bytes, move || {
                let bins = bins.items().iter().map(|&bin| usize::from_ne_bytes(bin));
                out.fill(|totals| match &weights {
                    None => bins.for_each(|bin| {
                        if let Some(total) = totals.get_mut(bin) {
                            *total = (i64::from_ne_bytes(*total) + 1).to_ne_bytes();
                        }
                    }),
                    Some(weights) => bins.zip(weights.items()).for_each(|(bin, &weight)| {
                        if let Some(total) = totals.get_mut(bin) {
                            *total = (f64::from_ne_bytes(*total) + f64::from_ne_bytes(weight)).to_ne_bytes();
                        }
                    }),
                })
            })
        })
    }
}

fn run_loop(stream: &Stream, name: &str, bytes: usize, run: impl Fn() + Send + Sync + 'static) -> Result<()> {
    let work = move |_: &Stream| {
        run();
        Ok(())
    };
    stream.traced(|| Work::kernel(name, bytes), || stream.submit(work))
}

/// Adds to a sum that carries its rounding error, and returns their total.
fn add_compensated([sum, error]: &mut [f64; 2], term: f64) -> f64 {
    let before = std::mem::replace(sum, *sum + term);
    let from_term = *sum - before;
    *error += (before - (*sum - from_term)) + (term - from_term);
    // Once a sum is infinite its error is NaN. Subtracting +0, unlike adding it, keeps the sign of a zero.
    if error.is_finite() { *sum - (0.0 - *error) } else { *sum }
}

/// Of at most 255 bytes. Counting in bytes lets the loop take many at a time.
fn count_nonzero(bytes: &[u8]) -> usize {
    bytes.iter().fold(0_u8, |count, &byte| count.wrapping_add((byte != 0).into())).into()
}

fn pack_items<const N: usize>(mask: &[u8], out: &mut [[u8; N]], values: &Run) {
    let items = values.items();
    pack(mask, out, |at| items[at]);
}

/// Fills `out` with `item` of each position at which `mask` is not zero.
fn pack<T>(mask: &[u8], out: &mut [T], item: impl Fn(usize) -> T) {
    let mut next = 0;
    for (group, bytes) in mask.chunks(GROUP).enumerate().filter(|(_, bytes)| count_nonzero(bytes) > 0) {
        // Every item is written, and the next overwrites it unless it is kept, so no branch depends on the mask.
        for (position, &byte) in (group * GROUP..).zip(bytes) {
            if let Some(slot) = out.get_mut(next) {
                *slot = item(position);
            }
            next += usize::from(byte != 0);
        }
    }
}
