//! The searches behind `find_peaks`. Every array is taken as a vector.

mod host;
mod kernels;

use cupric::Argument::{Read, Write};
use cupric::DType::{Bool, F32, F64, I32, I64};
use cupric::creation::{empty, ones, zeros};
use cupric::launching::{double_argument, size_argument, threads_for};
use cupric::reduce::{Over, Reduce};
use cupric::sorting::{Direction, argsort};
use cupric::{Argument, Array, DType, Order, Result, bail, s};
use host::Measure;
use kernels::Search;

use super::lines::vector_of;
use crate::loops;

/// The lengths of the blocks that a walk along a signal can pass in one step.
const SPANS: [usize; 3] = [32, 1024, 32768];
/// Walking a shorter signal takes less time than finding the extremes of its blocks.
const LEAST_SUMMARISED: usize = 2048;
/// Most walks end within this many steps, which are far cheaper without a look at the blocks.
const NEAR: i32 = 64;
const THREADS: usize = 256;

/// A vector with an element for each of `peaks`.
fn per_peak(array: &Array, dtype: DType, peaks: &Array) -> Result<Array> {
    if array.size() != peaks.size() {
        bail!(Value, "there are {} values for {} peaks", array.size(), peaks.size());
    }
    vector_of(array, dtype)
}

fn results<const N: usize>(peaks: &Array, dtypes: [DType; N]) -> Result<Vec<Array>> {
    dtypes.into_iter().map(|dtype| empty(&[peaks.size()], dtype, Order::C)).collect()
}

/// Runs `search` on the device of `on`, with a thread for each of `count` items.
///
/// # Safety
/// `arguments` must be the parameters of `search`, with dense vectors of the lengths that it is told.
unsafe fn run(search: Search, on: &Array, count: usize, arguments: &[Argument]) -> Result<()> {
    if count == 0 {
        return Ok(());
    }
    let geometry = threads_for(count, count.min(THREADS).next_multiple_of(32));
    // SAFETY: the caller's promise.
    unsafe { on.device().launch(&search, geometry, &[&[size_argument(count)], arguments].concat()) }
}

fn samples(x: &Array) -> Result<Array> {
    vector_of(x, if x.dtype() == F32 { F32 } else { F64 })
}

/// Marks the samples that are higher than both neighbours, and the middle of each such run of equal samples.
pub fn maxima(x: &Array) -> Result<Array> {
    let (x, marks) = (samples(x)?, zeros(&[x.size()], Bool, Order::C)?);
    let arguments = [Read(&x), Write(&marks), size_argument(x.size().saturating_sub(1))];
    // SAFETY: there is a thread for each inner sample, which reads no further than the last.
    unsafe { run(Search::Maxima(x.dtype()), &x, x.size().saturating_sub(2), &arguments)? };
    Ok(marks)
}

/// A signal that is ready for walks outwards from its peaks.
pub struct Terrain {
    x: Array,
    /// The least and greatest samples of the blocks of each span that is worth having.
    levels: Vec<[Array; 2]>,
}

impl Terrain {
    pub fn new(x: &Array) -> Result<Terrain> {
        let (x, mut levels) = (samples(x)?, Vec::new());
        let mut finer = [x.clone(), x.clone()];
        for span in SPANS.into_iter().filter(|span| x.size() >= LEAST_SUMMARISED.max(16 * span)) {
            let end = (x.size() / span * SPANS[0]) as isize;
            let blocks = |array: &Array| array.index(s![..end])?.reshape(&[-1, SPANS[0] as isize]);
            finer = [blocks(&finer[0])?.min(Over::axes(&[1]))?, blocks(&finer[1])?.max(Over::axes(&[1]))?];
            levels.push(finer.clone());
        }
        Ok(Terrain { x, levels })
    }

    /// Runs a search from each peak, which takes the parameters `given` and then fills arrays of `dtypes`.
    /// The CPU takes the same `measure` instead, if there is one.
    ///
    /// # Safety
    /// These must be the parameters of `search` after the peaks, and hold an element for each peak.
    unsafe fn search<const N: usize>(
        &self,
        search: fn(DType) -> Search,
        measure: Option<Measure>,
        peaks: &Array,
        given: &[Argument],
        dtypes: [DType; N],
    ) -> Result<Vec<Array>> {
        let (x, peaks, found) = (&self.x, vector_of(peaks, I64)?, results(peaks, dtypes)?);
        if x.size() == 0 && peaks.size() > 0 {
            bail!(Value, "an empty signal has no peaks");
        }
        if let Some(measure) = measure.filter(|_| peaks.size() > 0 && loops::suit(x.device())) {
            let arrays =
                given.iter().filter_map(|given| if let Read(array) = *given { Some(array) } else { None });
            // SAFETY: the caller's promise.
            unsafe { host::run(measure, self, &Vec::from_iter([&peaks].into_iter().chain(arrays)), &found)? };
            return Ok(found);
        }
        let mut arguments = vec![Read(x), size_argument(x.size())];
        for level in 0..SPANS.len() {
            arguments.extend(match self.levels.get(level) {
                Some([lows, highs]) => [Read(lows), Read(highs), size_argument(lows.size())],
                None => [Read(x), Read(x), size_argument(0)],
            });
        }
        arguments.push(Read(&peaks));
        arguments.extend(given.iter().copied().chain(found.iter().map(Write)));
        // SAFETY: the caller's promise, and the kernels clamp each index to the signal, which is not empty.
        unsafe { run(search(x.dtype()), x, peaks.size(), &arguments)? };
        Ok(found)
    }

    /// The first and last index of each peak's flat top.
    pub fn plateaus(&self, peaks: &Array) -> Result<Vec<Array>> {
        // SAFETY: the parameters of `find_plateau`.
        unsafe { self.search(Search::Plateaus, None, peaks, &[], [I64; 2]) }
    }

    /// Each peak's left and right base, no more than `reach` away, and its prominence.
    pub fn prominences(&self, peaks: &Array, reach: usize) -> Result<Vec<Array>> {
        let reach = reach.min(self.x.size());
        let measure = Some(Measure::Prominence { reach: reach as isize });
        // SAFETY: the parameters of `find_prominence`.
        unsafe { self.search(Search::Prominences, measure, peaks, &[size_argument(reach)], [I64, I64, F64]) }
    }

    /// Each peak's width at `depth` of its prominence, the height there, and the left and right crossings.
    pub fn widths(
        &self,
        peaks: &Array,
        depth: f64,
        [prominences, left, right]: [&Array; 3],
    ) -> Result<Vec<Array>> {
        let prominences = per_peak(prominences, F64, peaks)?;
        let (left, right) = (per_peak(left, I64, peaks)?, per_peak(right, I64, peaks)?);
        let given = [Read(&prominences), double_argument(depth), Read(&left), Read(&right)];
        // SAFETY: the parameters of `find_width`.
        unsafe { self.search(Search::Widths, Some(Measure::Width { depth }), peaks, &given, [F64; 4]) }
    }
}

/// Marks the ascending `peaks` that remain when each, from the highest down, removes those nearer than
/// `distance`. Of equal peaks the later goes first. Waits.
///
/// In a round, every peak that is the highest within its reach removes its neighbours. Peaks that fall steadily
/// would take a round each, so when progress slows one thread takes the rest in order.
pub fn spaced(peaks: &Array, heights: &Array, distance: usize) -> Result<Array> {
    let (heights, peaks, count) = (per_peak(heights, F64, peaks)?, vector_of(peaks, I64)?, peaks.size());
    let (alive, winners) = (ones(&[count], I32, Order::C)?, empty(&[count], Bool, Order::C)?);
    let rivals = [Read(&peaks), Write(&alive), size_argument(count), size_argument(distance)];
    let step = |search, threads, more: &[Argument]| {
        // SAFETY: each use below gives the parameters that follow those of `Rivals`, with an element for each peak.
        unsafe { run(search, &peaks, threads, &[&rivals[..], more].concat()) }
    };
    let mut before = count;
    loop {
        for _ in 0..3 {
            step(Search::Winners, count, &[Read(&heights), Write(&winners)])?;
            step(Search::Crowd, count, &[Read(&winners)])?;
        }
        let open = cupric::indexing::flatnonzero(&(&alive - &winners)?)?;
        if open.size() == 0 {
            return Ok(winners);
        }
        if open.size() > before - before / 64 - 1 {
            let order = descending(&open, &heights)?;
            step(Search::CrowdInOrder, 1, &[Read(&order), size_argument(order.size())])?;
            return alive.astype(Bool);
        }
        before = open.size();
    }
}

/// The `indices` from that of the greatest height down, and from the last of equals.
fn descending(indices: &Array, heights: &Array) -> Result<Array> {
    let pick = |from: &Array, at: &Array| from.gather(&(at * from.dtype().size() as i64)?);
    let order = argsort(&pick(heights, indices)?, 0, Direction::Ascending)?;
    vector_of(&pick(indices, &order)?.flip(None)?, I64)
}
