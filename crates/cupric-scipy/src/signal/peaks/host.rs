//! The CPU's prominences and widths, which are those of the kernels. Lanes in lockstep would each wait for the
//! longest walk.

use cupric::{Array, DType, Result};

use super::{NEAR, SPANS, Terrain};
use crate::loops::{self, elements, elements_mut};

/// Roughly the time of one peak's walks, in additions.
const PEAK_WORK: usize = 2048;

#[derive(Clone, Copy)]
pub(super) enum Measure {
    Prominence { reach: isize },
    Width { depth: f64 },
}

/// Measures each peak from the arrays of `given`, of which the first holds the peaks.
///
/// # Safety
/// `given` and `found` are the measure's kernel's, dense and of one size. `found` is new, and the signal not empty.
pub(super) unsafe fn run(
    measure: Measure,
    terrain: &Terrain,
    given: &[&Array],
    found: &[Array],
) -> Result<()> {
    let (x, count) = (&terrain.x, given[0].size());
    let samples = [x].into_iter().chain(terrain.levels.iter().flatten());
    let lens: Vec<usize> = samples.clone().map(Array::size).collect();
    let (reads, writes) = (Vec::from_iter(samples.chain(given.iter().copied())), Vec::from_iter(found));
    let routine = if x.dtype() == DType::F32 { measure_all::<f32> } else { measure_all::<f64> };
    // SAFETY: the caller's promise.
    let run = move |reads: &[u64], writes: &[u64]| unsafe { routine(measure, &lens, count, reads, writes) };
    x.device().call_host("find_peaks", &reads, &writes, run)
}

/// # Safety
/// `reads` begins with vectors of `lens` samples. The others, and `writes`, have `count` elements of eight bytes.
unsafe fn measure_all<T: Copy + Sync + Into<f64>>(
    measure: Measure,
    lens: &[usize],
    count: usize,
    reads: &[u64],
    writes: &[u64],
) {
    // SAFETY: the caller's promise.
    let vectors = Vec::from_iter(lens.iter().zip(reads).map(|(&len, &at)| unsafe { elements::<T>(at, len) }));
    let (samples, given) =
        (Samples { x: vectors[0], levels: vectors[1..].as_chunks().0 }, &reads[lens.len()..]);
    loops::share(count, PEAK_WORK, |items| {
        for item in items {
            // SAFETY: the caller's promise.
            let word = |nth: usize| unsafe { elements::<u64>(given[nth], count)[item] };
            let index = |nth| samples.clamp(word(nth) as isize);
            let words: &[u64] = match measure {
                Measure::Prominence { reach } => &samples.prominence(index(0), reach),
                Measure::Width { depth } => &samples
                    .width(index(0), f64::from_bits(word(1)) * depth, [index(2), index(3)])
                    .map(f64::to_bits),
            };
            for (&address, &word) in writes.iter().zip(words) {
                // SAFETY: the caller's promise, and no other thread has this item.
                unsafe { elements_mut(address + 8 * item as u64, 1)[0] = word };
            }
        }
    });
}

struct Samples<'a, T> {
    x: &'a [T],
    levels: &'a [[&'a [T]; 2]],
}

impl<T: Copy + Into<f64>> Samples<'_, T> {
    fn clamp(&self, index: isize) -> isize {
        index.min(self.x.len() as isize - 1).max(0)
    }

    fn at(&self, index: isize) -> f64 {
        self.x[self.clamp(index) as usize].into()
    }

    /// As the kernels' walk: the first index not passed, the least sample, and where the step over that began.
    #[inline(always)]
    fn walk(
        &self,
        start: isize,
        last: isize,
        step: isize,
        pass: impl Fn(f64, f64) -> bool,
    ) -> (isize, f64, isize) {
        let (mut next, mut least, mut place) = (start, self.at(start), start);
        while (last - next) * step >= 0 {
            let (mut stride, mut low) = (1, self.x[next as usize].into());
            if !pass(low, low) {
                break;
            }
            if (next - start) * step >= NEAR as isize {
                let (index, left) = (next as usize, last.abs_diff(next) + 1);
                for (span, [lows, highs]) in SPANS.into_iter().zip(self.levels) {
                    let (block, edge) = (index / span, if step > 0 { 0 } else { span - 1 });
                    if index % span != edge || left < span || !pass(lows[block].into(), highs[block].into()) {
                        break;
                    }
                    (stride, low) = (span as isize, lows[block].into());
                }
            }
            place = std::hint::select_unpredictable(low < least, next, place);
            least = if low < least { low } else { least };
            next += stride * step;
        }
        (next, least, place)
    }

    /// The bits of both bases and of the prominence.
    fn prominence(&self, peak: isize, reach: isize) -> [u64; 3] {
        let top = self.at(peak);
        let [left, right] = [-1, 1].map(|step| {
            let last = self.clamp(peak + reach * step);
            let (_, least, place) = self.walk(peak, last, step, |_, high| high <= top);
            (self.walk(place, last, step, |low, _| low > least).0, least)
        });
        [left.0 as u64, right.0 as u64, (top - left.1.max(right.1)).to_bits()]
    }

    fn width(&self, peak: isize, drop: f64, bases: [isize; 2]) -> [f64; 4] {
        let height = self.at(peak) - drop;
        let [left, right] = [(bases[0], -1), (bases[1], 1)].map(|(base, step)| {
            let (stop, ..) = self.walk(peak, base - step, step, |low, _| low > height);
            let (outer, inner) = (self.at(stop), self.at(stop - step));
            stop as f64 - if outer < height { (height - outer) / (inner - outer) } else { 0.0 } * step as f64
        });
        [right - left, height, left, right]
    }
}
