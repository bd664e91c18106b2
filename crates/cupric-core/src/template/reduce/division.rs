//! How a GPU's threads and blocks divide a reduction, which decides the order in which its elements meet.
//!
//! A block's threads form a rectangle: `lanes` of them share each result, and neighbouring threads lie along
//! the operand's fastest axis that is not very short, be it kept or reduced. When there are too few
//! results to fill the device, the reduced range is split between blocks, which leave partial states.

use super::Reduce;
use crate::template::axes::Axes;
use crate::template::fused::Fused;
use crate::template::{SMALL, THREADS, VECTOR_BYTES};
use crate::{Strides, Symmetry};

/// Enough blocks to keep a large GPU busy to the end. It is the same on every GPU, and so are the results.
const ENOUGH_BLOCKS: usize = 3168;

/// With fewer blocks than this, part of a large GPU has nothing to do.
const BUSY_BLOCKS: usize = 256;

/// Up to this many elements, the time goes to waiting for each round of loads, and not to moving bytes.
const MODEST: usize = 1 << 21;

/// The bytes that each thread should be loading at once, to keep memory busy.
const IN_FLIGHT: usize = 32;

/// The most bytes in the states of one result of each reduction in a kernel, which pass through shared memory,
/// and in those of all the results that a thread has in its registers.
const MAX_SHARED_STATES: usize = 128;
const MAX_THREAD_STATES: usize = 256;

/// The most bytes of a row for one lane. The rows of all the blocks in a multiprocessor then fit its cache, in which
/// a later stage finds them.
const LANE_BYTES: usize = 96;

/// Accesses that are this far apart compete for the same banks of a cache.
const LINE_BYTES: usize = 128;

/// What a thread takes in each round of its loop.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Share {
    /// Whether neighbouring threads lie along a reduced axis.
    pub by_rows: bool,
    /// Points in a run along that axis.
    pub width: usize,
    /// Runs along the reduced axes, and along the kept ones.
    pub reduced_runs: usize,
    pub kept_runs: usize,
    /// Whether the reduced range may end in part of a run.
    pub tail: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Division {
    pub share: Share,
    pub lanes: usize,
    pub kept_blocks: usize,
    pub splits: usize,
    /// Runs along the reduced axes in each split.
    pub chunk: usize,
}

impl Share {
    pub fn kept_width(self) -> usize {
        if self.by_rows { 1 } else { self.width }
    }

    pub fn reduced_width(self) -> usize {
        if self.by_rows { self.width } else { 1 }
    }

    /// How many results a thread works on.
    pub fn results(self) -> usize {
        self.kept_runs * self.kept_width()
    }
}

/// Whether each of many long rows is made of a few components, which are kept and fill no vector. Threads that lay
/// along the kept axes would then read from many rows at once.
fn are_rows_of_tuples(kept: &Axes, reduced: &Axes, size: usize) -> bool {
    kept.rank() > 1
        && kept.extents[0] <= 4
        && !(kept.extents[0] * size).is_multiple_of(VECTOR_BYTES)
        && reduced.count() >= 64
        && reduced.stride(0, 0).unsigned_abs() < kept.stride(1, 0).unsigned_abs()
}

impl Reduce {
    /// Whether one kernel can make all of `group`, whose operands have this `shape`, with the bits that each has alone.
    pub fn go_together(group: &[&Reduce], shape: &[usize]) -> bool {
        let divide = |reduce: &Reduce| reduce.divide(shape, reduce.element_size);
        let (leader, mut others) = (Reduce::leader(group.iter().copied()), group.iter());
        let (division, mask) = (divide(leader), u64::MAX >> (64 - shape.len().max(1)));
        let states: usize =
            group.iter().flat_map(|reduce| reduce.state_dtypes()).map(|field| field.size()).sum();
        states <= MAX_SHARED_STATES
            && states * division.share.results() <= MAX_THREAD_STATES
            && others.all(|other| {
                (other.reduced & mask, &other.order, &other.stream)
                    == (leader.reduced & mask, &leader.order, &leader.stream)
                    && (other.is_exact() || divide(other) == division)
            })
    }

    /// Whether each block has whole rows of an operand of `shape`, so that it can go on to use their results.
    pub fn has_whole_rows(&self, shape: &[usize]) -> bool {
        let Division { share, splits, kept_blocks, .. } = self.divide(shape, self.element_size);
        share.by_rows && !share.tail && splits == 1 && kept_blocks > BUSY_BLOCKS / 4
    }

    /// Whether the fastest axis of these `strides` over `shape` is that of the operand.
    pub fn runs_along(&self, shape: &[usize], strides: &[isize]) -> bool {
        self.fastest_axis(shape).is_some_and(|axis| strides[axis] == 1)
    }

    /// The one of `group` whose division all of them take.
    pub(super) fn leader<'a>(group: impl Iterator<Item = &'a Reduce>) -> &'a Reduce {
        let rank = |reduce: &&Reduce| (reduce.is_exact(), std::cmp::Reverse(reduce.element_size));
        group.reduce(|first, next| std::cmp::min_by_key(first, next, rank)).expect("a group is not empty")
    }

    /// Whether the result is the same in whatever order the elements meet.
    fn is_exact(&self) -> bool {
        let is_integral = || self.state_dtypes().iter().all(|field| !field.is_inexact());
        self.fold.is_none()
            && (self.reducer.symmetry == Symmetry::Picks && !self.element.is_complex() || is_integral())
    }

    /// Whether neighbouring rows should take the runs of a round in different orders, and can with the same bits.
    /// Rows that are broadcast come from the cache, where the same part of each would be in the same banks.
    pub(super) fn may_stagger(&self, fused: &Fused, Division { share, lanes, .. }: Division) -> bool {
        let is_broadcast =
            |track: &Strides| self.axes(false).any(|axis| track[axis] == 0 && fused.shape[axis] > 1);
        let is_read = |track: &Strides| self.fastest_axis(&fused.shape).is_some_and(|axis| track[axis] != 0);
        share.by_rows
            && share.width > 1
            && lanes * share.width * self.element_size < LINE_BYTES
            && (self.reducer.symmetry == Symmetry::Commutes || self.is_exact())
            && fused
                .body
                .accesses()
                .map(|access| &fused.tracks[usize::from(access.track)])
                .any(|track| is_read(track) && is_broadcast(track))
    }

    fn fastest_axis(&self, shape: &[usize]) -> Option<usize> {
        self.order.iter().copied().find(|&axis| shape[axis] > 1)
    }

    /// The division for the body `fused`. An exact reduction may suit it to the widest elements that are read, such
    /// as the numbers behind a comparison, unless that would split rows that were whole.
    pub(super) fn division_for(&self, fused: &Fused) -> Division {
        let own = self.divide(&fused.shape, self.element_size);
        let Some(axis) = self.fastest_axis(&fused.shape) else { return own };
        let moving =
            fused.body.accesses().filter(|access| fused.tracks[usize::from(access.track)][axis] != 0);
        let widest = moving.map(|access| access.dtype.size()).max();
        let wider = widest.filter(|&size| size > self.element_size && self.is_exact());
        let suited = wider.map(|size| self.divide(&fused.shape, size));
        suited.filter(|suited| suited.splits == 1 || own.splits > 1).unwrap_or(own)
    }

    /// The operand's reduced or kept axes, with its own strides as the one track.
    fn operand_axes(&self, shape: &[usize], reduced: bool) -> Axes {
        let mut axes = Axes::new(1);
        self.axes(reduced).for_each(|axis| axes.push(shape[axis], |_| self.strides[axis]));
        axes
    }

    /// The division for elements of `size` bytes.
    fn divide(&self, shape: &[usize], size: usize) -> Division {
        let (kept, reduced) = (self.operand_axes(shape, false), self.operand_axes(shape, true));
        let is_small = kept.count() * reduced.count() <= SMALL;
        let is_kept = self.fastest_axis(shape).is_some_and(|axis| self.reduced >> axis & 1 == 0);
        let has_tuples = is_kept && !is_small && are_rows_of_tuples(&kept, &reduced, size);
        let by_rows = !is_kept || has_tuples;

        let fast = if by_rows { &reduced } else { &kept };
        let is_flat = by_rows && kept.rank() == 0 && reduced.rank() == 1;
        let mut width = if is_small || fast.stride(0, 0) != 1 { 1 } else { VECTOR_BYTES / size };
        width = width.min(if by_rows { VECTOR_BYTES } else { 8 });
        while width > 1 && !is_flat && !fast.extents[0].is_multiple_of(width) {
            width /= 2;
        }
        let tail = is_flat && width > 1;
        let mut share = Share { by_rows, width, reduced_runs: 1, kept_runs: 1, tail };

        let (runs, run_bytes) = (reduced.count() / share.reduced_width(), width * size);
        let most_runs = match size {
            _ if is_small => 4,
            _ if width == 1 => (IN_FLIGHT / size).clamp(4, 16),
            1 | 2 if by_rows => 2,
            // A state of floats can be costly to merge, so each batch should be long.
            _ if !by_rows && width <= 4 && !self.is_exact() => 8,
            _ => 4,
        };
        share.reduced_runs = if is_small { most_runs } else { runs.next_power_of_two().min(most_runs) };
        if has_tuples {
            (share.kept_runs, share.reduced_runs) = (kept.extents[0], 2);
        } else if !is_small && share.kept_width() == 1 {
            share.kept_runs =
                (IN_FLIGHT / (share.reduced_runs * run_bytes)).clamp(1, 4).min(1 << kept.count().ilog2());
        }

        let kept_threads = (kept.count() / share.kept_width()).div_ceil(share.kept_runs);
        let rounds = |lanes: usize| runs.div_ceil(lanes * share.reduced_runs);
        let is_modest = kept.count() * reduced.count() <= MODEST;
        // Each lane across columns takes a row's bytes from the block, which should keep two sectors of them.
        let across = if is_modest { (THREADS * run_bytes / 64).max(8) } else { 8 };
        let most_lanes =
            if by_rows { THREADS } else { (THREADS / kept_threads.next_power_of_two()).max(across) };
        // More lanes make for wider accesses along a row, and fill the device, but cost a merge each.
        let wants_more = |lanes: usize| {
            rounds(lanes) > 4
                || by_rows && runs.saturating_mul(run_bytes) > lanes * LANE_BYTES
                || rounds(lanes) > 1
                    && (by_rows && lanes * run_bytes < 64 || kept_threads * lanes < 256 * THREADS)
        };
        let mut lanes = 1;
        while lanes < most_lanes && wants_more(lanes) {
            lanes *= 2;
        }

        let kept_blocks = kept_threads.div_ceil(THREADS / lanes);
        let is_idle = kept_blocks <= BUSY_BLOCKS / 8 && !is_small;
        let may_split = rounds(lanes) > if is_idle { 8 } else { 16 } && kept_blocks <= ENOUGH_BLOCKS / 2;
        // A block should have a few rounds for its merge, unless the device would stand idle.
        let most_splits = (rounds(lanes) / 4).max(rounds(lanes).min(BUSY_BLOCKS / kept_blocks));
        let splits = if may_split { (ENOUGH_BLOCKS / kept_blocks).clamp(1, most_splits) } else { 1 };
        let chunk = rounds(lanes).div_ceil(splits).max(1) * lanes * share.reduced_runs;
        Division { share, lanes, kept_blocks, splits: runs.div_ceil(chunk).max(1), chunk }
    }
}
