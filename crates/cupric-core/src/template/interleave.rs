//! A map whose first writes fill the short rows of one array.
//!
//! A warp that stored one column at a time would touch each sector several times, so the rows pass through
//! shared memory and leave it in the order of their addresses.

use cupric_ir::build::{self, Memory, Value, barrier, max_threads, param, select, thread_index, when};
use cupric_ir::{Arg, DType, Geometry, Kernel};

use super::THREADS;
use super::axes::{Axes, Form};
use super::body::Body;
use super::direction::Direction;
use super::divisor::Radices;
use super::fused::Fused;
use super::points::signed;
use crate::device::{Extent, Template};
use crate::{Result, Stream};

/// A thread takes up to four rows, if they have at most this many bytes together.
const THREAD_BYTES: usize = 64;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Interleave {
    body: Body,
    axes: Form,
    index: DType,
    columns: usize,
    /// Rows for each thread.
    rows: usize,
}

impl Fused {
    /// [`Fused::map`], where the first `columns` writes go to consecutive elements of one buffer.
    ///
    /// # Safety
    /// As for [`Fused::map`].
    pub unsafe fn map_interleaved(mut self, columns: usize, stream: &Stream) -> Result<()> {
        let (axes, first) = (self.axes(self.leading_order()), *self.body.writes().next().expect("it writes"));
        let rows = (THREAD_BYTES / (columns * first.dtype.size())).clamp(1, 4);
        let blocks = i32::try_from(axes.count().div_ceil(THREADS * rows)).ok();
        let gains = columns > 1 && stream.device().runs_grids() && axes.are_rows(first.track.into(), columns);
        let Some(blocks) = blocks.filter(|_| gains) else {
            // SAFETY: the caller's promise.
            return unsafe { self.map(stream) };
        };
        let index = self.index_dtype();
        self.body.restrict_vectors(|_| false);
        axes.push_args(&mut self.args);
        Radices::push_args(&axes.extents, index, &mut self.args);
        self.args.extend([Arg::scalar(axes.count() as u64), Direction::next(axes.count())]);
        let map = Interleave { body: self.body, axes: axes.form(), index, columns, rows };
        let extent = Extent::Grid(Geometry::linear(blocks as u32, THREADS as u32));
        let describe = |name: &str| map.body.describe(name, &self.shape, &self.tracks, &self.args);
        // SAFETY: the caller's promise; the rows of the shape's points lie end to end.
        unsafe { stream.launch_as(&map, extent, &self.args, describe) }
    }
}

impl Axes {
    /// Whether `track` moves on by `step` from each point to the next.
    fn are_rows(&self, track: usize, step: usize) -> bool {
        let below = |axis: usize| self.extents[..axis].iter().product::<usize>();
        (0..self.rank()).all(|axis| self.stride(axis, track) == (step * below(axis)) as isize)
    }
}

impl Template for Interleave {
    fn build(&self) -> Kernel {
        build::kernel(&self.body.name("map"), || {
            max_threads(THREADS as u32);
            let (body, walker) = (self.body.bind(), self.axes.params(self.index));
            let (radices, count) = (Radices::params(self.axes.rank, self.index), param(self.index));
            let (block, thread) =
                (Direction::param().block(0).cast(self.index), thread_index(0).cast(self.index));
            let (first, elements) = (block * (THREADS * self.rows), THREADS * self.rows * self.columns);

            // A gap in each 32 elements keeps the rows of a warp out of each other's banks.
            let dtype = self.body.writes().next().expect("it writes").dtype;
            let (staged, place) =
                (Memory::shared(dtype, elements + elements / 32), |at: Value| signed(at + (at >> 5)));
            when((first + thread).lt(count), || {
                // A thread that would pass the end makes its first row again.
                let row = |nth: usize| {
                    select((first + thread + THREADS * nth).lt(count), thread + THREADS * nth, thread)
                };
                let rows = Vec::from_iter((0..self.rows).map(row));
                let runs =
                    Vec::from_iter(rows.iter().map(|&row| walker.run(&radices.coordinates(first + row), 1)));
                for ((row, run), results) in rows.iter().zip(&runs).zip(body.evaluate_all(runs.iter())) {
                    for (column, (_, value)) in body.writes().take(self.columns).enumerate() {
                        staged.store(place(*row * self.columns + column), results.of(value)[0]);
                    }
                    body.commit_after(self.columns, run, &results);
                }
            });
            barrier();
            let (target, _) = body.writes().next().expect("it writes");
            for at in (0..elements).step_by(THREADS).map(|start| thread + start) {
                let element = first * self.columns + at;
                when(element.lt(count * self.columns), || {
                    target.store(signed(element), staged.load(place(at)))
                });
            }
        })
    }
}
