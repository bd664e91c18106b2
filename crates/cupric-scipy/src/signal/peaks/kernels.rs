//! The kernels. Each thread takes one sample or one peak, and clamps the indices that it is given.

use cupric::DType::{Bool, F64, I32, I64};
use cupric::build::{self, Memory, Value, Var, break_if, for_range, param, repeat, select, when};
use cupric::kernel::AtomicOp;
use cupric::launching::thread_number;
use cupric::{DType, Kernel, Template};

use super::{NEAR, SPANS};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Search {
    Maxima(DType),
    Plateaus(DType),
    Prominences(DType),
    Widths(DType),
    Winners,
    Crowd,
    CrowdInOrder,
}

/// A signal, and the least and greatest sample of each of its whole blocks, for each of `SPANS`.
struct Samples {
    x: Memory,
    len: Value,
    /// The extremes, and the number of blocks.
    levels: [(Memory, Memory, Value); SPANS.len()],
}

impl Samples {
    fn params(dtype: DType) -> Samples {
        let level = |_| (Memory::param(dtype), Memory::param(dtype), param(I64));
        Samples { x: Memory::param(dtype), len: param(I64), levels: SPANS.map(level) }
    }

    fn clamp(&self, index: Value) -> Value {
        index.min(self.len - 1).max(0)
    }

    fn at(&self, index: Value) -> Value {
        self.x.load(self.clamp(index)).cast(F64)
    }

    /// Steps from `start` up to `last` while the least and greatest samples ahead `pass`, by whole blocks
    /// where it can. Gives the first index not passed, and the least sample among the start and those passed,
    /// and where the first step over that sample began. The signal must hold `start` and all up to `last`.
    fn walk(&self, start: Value, last: Value, step: i32, pass: impl Fn(Value, Value) -> Value) -> [Value; 3] {
        let (next, least, place) = (Var::new(start), Var::new(self.at(start)), Var::new(start));
        let advance = |stride: Value, low: Value| {
            let is_lower = low.lt(least.get());
            place.set(select(is_lower, next.get(), place.get()));
            least.set(select(is_lower, low, least.get()));
            next.set(next.get() + stride * step);
        };
        let near = start + ((last - start) * step + 1).min(NEAR).max(0) * step;
        repeat(|| {
            break_if(next.get().eq(near));
            let sample = self.x.load(next.get()).cast(F64);
            break_if(!pass(sample, sample));
            advance(start.like(1), sample);
        });
        repeat(|| {
            let index = next.get();
            let left = (last - index) * step + 1;
            break_if(left.le(0));
            let sample = self.at(index);
            break_if(!pass(sample, sample));
            let (stride, low) = (Var::new(index.like(1)), Var::new(sample));
            for (span, (lows, highs, blocks)) in SPANS.into_iter().zip(self.levels) {
                let block = index >> span.ilog2() as usize;
                let is_at_edge = (index & (span - 1)).eq(if step > 0 { 0 } else { span - 1 });
                when(is_at_edge & left.ge(span) & block.lt(blocks), || {
                    let [lowest, highest] = [lows, highs].map(|extremes| extremes.load(block).cast(F64));
                    when(pass(lowest, highest), || {
                        stride.set(span);
                        low.set(lowest);
                    });
                });
            }
            advance(stride.get(), low.get());
        });
        [next.get(), least.get(), place.get()]
    }
}

fn mark_maximum(dtype: DType, item: Value) {
    let (x, marks, last) = (Memory::param(dtype), Memory::param(Bool), param(I64));
    let (index, sample) = (item + 1, x.load(item + 1));
    let (ahead, after) = (Var::new(index + 1), Var::new(x.load(index + 1)));
    when(x.load(item).lt(sample), || {
        repeat(|| {
            break_if(after.get().ne(sample) | ahead.get().ge(last));
            ahead.set(ahead.get() + 1);
            after.set(x.load(ahead.get()));
        });
        when(after.get().lt(sample), || marks.store((item + ahead.get()) >> 1, true));
    });
}

fn find_plateau(samples: Samples, item: Value) {
    let peak = samples.clamp(Memory::param(I64).load(item));
    let top = samples.at(peak);
    for (last, step) in [(peak.like(0), -1), (samples.len - 1, 1)] {
        let [stop, ..] = samples.walk(peak, last, step, |low, high| low.eq(top) & high.eq(top));
        Memory::param(I64).store(item, stop - step);
    }
}

fn find_prominence(samples: Samples, item: Value) {
    let (peak, reach) = (samples.clamp(Memory::param(I64).load(item)), param(I64));
    let top = samples.at(peak);
    let [left, right] = [-1, 1].map(|step| {
        let last = samples.clamp(peak + reach * step);
        let [_, least, place] = samples.walk(peak, last, step, |_, high| high.le(top));
        let [base, ..] = samples.walk(place, last, step, |low, _| low.gt(least));
        Memory::param(I64).store(item, base);
        least
    });
    Memory::param(F64).store(item, top - left.max(right));
}

fn find_width(samples: Samples, item: Value) {
    let peak = samples.clamp(Memory::param(I64).load(item));
    let height = samples.at(peak) - Memory::param(F64).load(item) * param(F64);
    let bases = [(); 2].map(|()| samples.clamp(Memory::param(I64).load(item)));
    let [left, right] = [(bases[0], -1), (bases[1], 1)].map(|(base, step)| {
        let [stop, ..] = samples.walk(peak, base - step, step, |low, _| low.gt(height));
        let (outer, inner) = (samples.at(stop), samples.at(stop - step));
        stop.cast(F64) - select(outer.lt(height), (height - outer) / (inner - outer), 0.0) * f64::from(step)
    });
    for result in [right - left, height, left, right] {
        Memory::param(F64).store(item, result);
    }
}

/// Ascending peaks, of which those that are `alive` must end up `distance` apart.
struct Rivals {
    peaks: Memory,
    alive: Memory,
    count: Value,
    distance: Value,
}

impl Rivals {
    fn params() -> Rivals {
        Rivals {
            peaks: Memory::param(I64),
            alive: Memory::param(I32),
            count: param(I64),
            distance: param(I64),
        }
    }

    /// Visits the peaks on one side of `own` that are too close to it.
    fn visit(&self, own: Value, step: i32, body: impl FnOnce(Value)) {
        let (position, next) = (self.peaks.load(own), Var::new(own + step));
        repeat(|| {
            let other = next.get();
            break_if(other.lt(0) | other.ge(self.count));
            break_if(((self.peaks.load(other) - position) * step).ge(self.distance));
            next.set(other + step);
            body(other);
        });
    }

    fn elect(&self, own: Value) {
        let heights = Memory::param(F64);
        let (height, wins) = (heights.load(own), Var::new(self.alive.load(own).ne(0)));
        for step in [-1, 1] {
            self.visit(own, step, |other| {
                break_if(!wins.get());
                let rival = heights.load(other);
                let is_higher = if step > 0 { rival.ge(height) } else { rival.gt(height) };
                wins.set(!is_higher | self.alive.load(other).eq(0));
            });
        }
        Memory::param(Bool).store(own, wins.get());
    }

    fn crowd_out(&self, own: Value) {
        for step in [-1, 1] {
            // Two winners may share a neighbour.
            self.visit(own, step, |other| _ = self.alive.atomic(AtomicOp::Min, other, 0));
        }
    }

    fn crowd_out_in_order(&self) {
        let (order, turns) = (Memory::param(I64), param(I64));
        for_range(0, turns, 1, |turn| {
            let own = order.load(turn).min(self.count - 1).max(0);
            when(self.alive.poll(own).ne(0), || self.crowd_out(own));
        });
    }
}

impl Template for Search {
    fn build(&self) -> Kernel {
        build::kernel("find_peaks", || {
            let item = thread_number(I64);
            when(item.lt(param(I64)), || match *self {
                Search::Maxima(dtype) => mark_maximum(dtype, item),
                Search::Plateaus(dtype) => find_plateau(Samples::params(dtype), item),
                Search::Prominences(dtype) => find_prominence(Samples::params(dtype), item),
                Search::Widths(dtype) => find_width(Samples::params(dtype), item),
                Search::Winners => Rivals::params().elect(item),
                Search::Crowd => {
                    let rivals = Rivals::params();
                    when(Memory::param(Bool).load(item), || rivals.crowd_out(item));
                }
                Search::CrowdInOrder => Rivals::params().crowd_out_in_order(),
            });
        })
    }
}
