//! Runs a body once at every point of its shape.

use cupric_ir::build::{self, Value, coordinate, max_threads, param, select, thread_index, when};
use cupric_ir::kernel::WARP;
use cupric_ir::{Arg, DType, Geometry, Kernel};

use super::axes::{Axes, Form, Run};
use super::body::{Access, Body, Bound};
use super::direction::Direction;
use super::divisor::Radices;
use super::fused::Fused;
use super::{DOMAIN_RANK, SMALL, THREADS, VECTOR_BYTES};
use crate::device::{Extent, Template};
use crate::layout::axes_by_stride;
use crate::layout::dims::collected;
use crate::{Result, Shape, Stream, bail};

/// The most code that is unrolled into one thread, in the unit of `Function::cost`.
const MAX_UNROLLED_COST: usize = 1200;

/// So many points keep a GPU busy even if each thread takes twice its usual share.
const HUGE: usize = 1 << 22;

/// The most consecutive elements that a thread gathers one by one. With more, a warp's loads would spread over
/// several cache lines.
const GATHERED_RUN: usize = 4;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Map {
    body: Body,
    axes: Form,
    index: DType,
    schedule: Schedule,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Schedule {
    /// The CPU's loops.
    Domain,
    /// A block takes consecutive points.
    Flat(Share),
    /// A block takes a rectangle of the two fastest axes, so that it uses whole sectors of an operand that is
    /// transposed relative to the output.
    Tiled(Share),
}

/// A thread takes `runs` runs of `width` points, which lie between those of its neighbours.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Share {
    width: usize,
    runs: usize,
}

impl Fused {
    /// Launches the body at every point of its shape, which is not empty.
    ///
    /// # Safety
    /// Every access must lie in a buffer that is ready on `stream`. What is written at one point must not be
    /// read at another.
    #[inline(always)]
    pub unsafe fn map(self, stream: &Stream) -> Result<()> {
        let order = self.leading_order();
        // SAFETY: the caller's promise.
        unsafe { self.map_along(order, stream) }
    }

    /// The axes by their strides in the first write, or else in the first read.
    pub(super) fn leading_order(&self) -> Shape {
        let leader = || self.body.writes().chain(self.body.accesses()).next();
        match (self.shape.len() > 1).then(leader).flatten() {
            Some(leader) => axes_by_stride(&self.tracks[usize::from(leader.track)]),
            None => collected((0..self.shape.len()).rev()),
        }
    }

    /// [`Fused::map`] with the axes in `order`, fastest first.
    ///
    /// # Safety
    /// As for [`Fused::map`].
    pub unsafe fn map_along(mut self, order: impl IntoIterator<Item = usize>, stream: &Stream) -> Result<()> {
        let mut axes = self.axes(order);
        if !stream.device().runs_grids() {
            self.body.restrict_vectors(|_| false);
            axes.generalise(DOMAIN_RANK);
            axes.push_args(&mut self.args);
            let map =
                Map { body: self.body, axes: axes.form(), index: DType::U64, schedule: Schedule::Domain };
            let extent = match map.body.gathers().next() {
                _ if map.body.is_ordered() => Extent::Boxes(&[axes.whole()], 0),
                Some(_) => Extent::Boxes(&axes.cut_at_zeros(&self.ramps), 1),
                None => Extent::Domain(&axes.extents, 1),
            };
            let describe = |name: &str| map.body.describe(name, &self.shape, &self.tracks, &self.args);
            // SAFETY: the caller's promise; the domain is the shape.
            return unsafe { stream.launch_as(&map, extent, &self.args, describe) };
        }

        let index = self.index_dtype();
        if axes.count() <= SMALL {
            axes.generalise(1);
        }
        let across = (axes.count() > SMALL).then(|| transposed_axis(&self.body, &axes)).flatten();
        across.inspect(|&axis| axes.promote(axis));
        let mut share = Share::choose(&self.body, &axes, across.is_some());
        let mut rows = across.map(|_| share.transposed_rows());
        if across.is_none()
            && share.width == 1
            && share.runs > GATHERED_RUN
            && self.body.gathers().next().is_some()
        {
            (share, rows) = share.for_narrow_gather(&self.body, &axes);
        }
        // In a tile, a thread's elements share their row, and so the work of finding the shifted rows.
        if rows.is_none()
            && share.width == 1
            && share.runs > 1
            && self.body.shifts()
            && share.fills_tiles(&axes)
        {
            rows = Some(THREADS / WARP as usize);
        }
        self.body.restrict_vectors(|track| axes.holds_vectors(track, share.width));
        axes.push_args(&mut self.args);
        let (schedule, blocks) = match rows {
            None => (Schedule::Flat(share), share.flat_args(&axes, index, &mut self.args)),
            Some(rows) => (Schedule::Tiled(share), share.tiled_args(&axes, rows, index, &mut self.args)),
        };
        if blocks > i32::MAX as usize {
            bail!(Value, "{} elements are too many for one kernel", axes.count());
        }
        self.args.push(Direction::next(axes.count()));
        let map = Map { body: self.body, axes: axes.form(), index, schedule };
        let extent = Extent::Grid(Geometry::linear(blocks as u32, THREADS as u32));
        let describe = |name: &str| map.body.describe(name, &self.shape, &self.tracks, &self.args);
        // SAFETY: the caller's promise; the kernel keeps to the points of the shape.
        unsafe { stream.launch_as(&map, extent, &self.args, describe) }
    }
}

/// The axis along which some access is densest, if that is not the one along which the output is.
fn transposed_axis(body: &Body, axes: &Axes) -> Option<usize> {
    // When rows are short, a block covers many of them anyway.
    if axes.rank() < 2 || axes.extents[0] < 16 {
        return None;
    }
    body.accesses().find_map(|access| {
        let step = |axis: usize| axes.stride(axis, access.track.into()).unsigned_abs();
        let densest = (1..axes.rank()).filter(|&axis| step(axis) > 0).min_by_key(|&axis| step(axis))?;
        (step(densest) < step(0)).then_some(densest)
    })
}

impl Share {
    fn choose(body: &Body, axes: &Axes, tiled: bool) -> Share {
        if axes.count() <= SMALL {
            return Share { width: 1, runs: 1 };
        }
        let moving = || body.accesses().filter(|access| axes.stride(0, access.track.into()) != 0);
        let most = 1 << (MAX_UNROLLED_COST / body.cost()).max(1).ilog2();
        let width = (VECTOR_BYTES / moving().map(|access| access.dtype.size()).max().unwrap_or(4)).min(most);
        let is_vector = |access: &Access| access.vector && axes.holds_vectors(access.track.into(), width);
        // A thread that takes consecutive elements of anything but a vector spreads its warp over many sectors.
        let scattered = moving().filter(|access| !is_vector(access)).count();
        let is_gather = !body.gathers().all(is_vector);
        if body.writes().all(is_vector) && (scattered == 0 || tiled) && moving().any(is_vector) && !is_gather
        {
            let runs = if tiled { (4 / width).max(1) } else { 1 + usize::from(moving().count() <= 2) };
            // What reads nothing is limited by arithmetic, of which a thread's runs share the preparation.
            let is_generated = body.accesses().count() == 1 && axes.count() >= HUGE;
            Share { width, runs: runs.min(most / width) << usize::from(is_generated) }
        } else {
            Share { width: 1, runs: width.max(if tiled { 8 } else { 4 }).min(most) }
        }
    }

    /// Working out where a byte is takes longer than moving it, so a thread's elements should share their row.
    /// They form short runs if the rows allow, or else lie in a tile with the most rows that are returned.
    fn for_narrow_gather(self, body: &Body, axes: &Axes) -> (Share, Option<usize>) {
        if body.writes().all(|access| access.vector && axes.holds_vectors(access.track.into(), GATHERED_RUN))
            && axes.holds_runs(GATHERED_RUN)
        {
            return (Share { width: GATHERED_RUN, runs: self.runs / GATHERED_RUN }, None);
        }
        (self, self.fills_tiles(axes).then_some(THREADS / WARP as usize))
    }

    /// Whether rows are so long that tiles with a warp for each waste few threads.
    fn fills_tiles(self, axes: &Axes) -> bool {
        axes.rank() > 1 && axes.extents[0] >= 4 * WARP as usize * self.runs
    }

    /// The most rows in a tile. They are neighbours in the transposed operand, so bytes need many. Stores that
    /// are not vectors need wide rows instead, to fill their sectors.
    fn transposed_rows(self) -> usize {
        match self.width {
            1 => 16,
            VECTOR_BYTES => 64,
            _ => 32,
        }
    }

    /// Adds the arguments for [`Map::flat`], and returns the number of blocks.
    fn flat_args(self, axes: &Axes, index: DType, args: &mut Vec<Arg>) -> usize {
        Radices::push_args(&axes.extents, index, args);
        args.push(Arg::scalar(axes.count() as u64));
        (axes.count() / self.width).div_ceil(THREADS * self.runs)
    }

    /// Adds the arguments for [`Map::tiled`], and returns the number of blocks.
    fn tiled_args(self, axes: &Axes, most_rows: usize, index: DType, args: &mut Vec<Arg>) -> usize {
        let rows = axes.extents[1].next_power_of_two().min(most_rows);
        let mut tiles = axes.extents.clone();
        tiles[0] = tiles[0].div_ceil(THREADS / rows * self.runs * self.width);
        tiles[1] = tiles[1].div_ceil(rows);
        Radices::push_args(&tiles, index, args);
        args.extend(
            [axes.extents[0], axes.extents[1], (THREADS / rows).ilog2() as usize]
                .map(|n| Arg::scalar(n as u64)),
        );
        tiles.iter().product()
    }
}

impl Template for Map {
    fn build(&self) -> Kernel {
        build::kernel(&self.body.name("map"), || {
            let body = self.body.bind();
            let walker = self.axes.params(self.index);
            let run = |coordinates: &[Value], width| walker.run(coordinates, width);
            match self.schedule {
                Schedule::Domain => {
                    let point = run(&(0..self.axes.rank).map(coordinate).collect::<Vec<_>>(), 1);
                    body.commit(&point, &body.evaluate(&point));
                }
                Schedule::Flat(share) => self.flat(&body, run, share),
                Schedule::Tiled(share) => self.tiled(&body, run, share),
            }
        })
    }
}

impl Map {
    fn flat(&self, body: &Bound, run: impl Fn(&[Value], usize) -> Run, share: Share) {
        max_threads(THREADS as u32);
        let (radices, count) = (Radices::params(self.axes.rank, self.index), param(self.index));
        let (block, thread) =
            (Direction::param().block(0).cast(self.index), thread_index(0).cast(self.index));
        let in_whole_runs = count & !count.like(share.width - 1);
        let first = (block * (THREADS * share.runs) + thread) * share.width;
        share.work(body, first, first.like(THREADS * share.width), in_whole_runs, |flat| {
            run(&radices.coordinates(flat), share.width)
        });
        if share.width > 1 && self.axes.rank == 1 {
            when(block.eq(0) & (in_whole_runs + thread).lt(count), || {
                let point = run(&[in_whole_runs + thread], 1);
                body.commit(&point, &body.evaluate(&point));
            });
        }
    }

    fn tiled(&self, body: &Bound, run: impl Fn(&[Value], usize) -> Run, share: Share) {
        max_threads(THREADS as u32);
        let radices = Radices::params(self.axes.rank, self.index);
        let [columns, rows, row_bits] = [(); 3].map(|()| param(self.index));
        let (thread, row_threads) = (thread_index(0).cast(self.index), row_bits.like(1) << row_bits);
        let mut tile = radices.coordinates(Direction::param().block(0).cast(self.index));
        let first = (tile[0] * row_threads * share.runs + (thread & (row_threads - 1))) * share.width;
        tile[1] = tile[1] * (row_bits.like(THREADS) >> row_bits) + (thread >> row_bits);
        when(tile[1].lt(rows), || {
            share.work(body, first, row_threads * share.width, columns, |column| {
                run(&[&[column], &tile[1..]].concat(), share.width)
            });
        });
    }
}

impl Share {
    /// Handles the runs at `first`, `first + step` and so on that are before `end`. All reads come before
    /// any write, so that they are in flight together even though the two may alias.
    fn work(self, body: &Bound, first: Value, step: Value, end: Value, run_at: impl Fn(Value) -> Run) {
        when(first.lt(end), || {
            let place = |nth: usize| {
                let position = first + step * nth;
                (position.lt(end), run_at(select(position.lt(end), position, first)))
            };
            let places: Vec<(Value, Run)> = (0..self.runs).map(place).collect();
            let results = body.evaluate_all(places.iter().map(|(_, run)| run));
            for ((valid, run), results) in places.into_iter().zip(results) {
                when(valid, || body.commit(&run, &results));
            }
        });
    }
}
