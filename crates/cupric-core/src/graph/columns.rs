//! Writes to the columns of a narrow array, which wait for each other.
//!
//! A kernel that writes one column moves all the array's memory, so `a[:, 0] = x; a[:, 1] = y` should be one kernel.
//! Whatever would see a waiting column has them all written first. Every pending value, theirs included, therefore
//! means the array as it was before them.

use std::slice;
use std::sync::{Arc, Weak};

use super::launch::MAX_OUTPUTS;
use super::node::{Node, Operand, View};
use super::record::{may_wait, pattern_of};
use super::region::{Blocked, Keeping, Pattern, Plan, Root, fuse};
use super::version::{Version, Versions};
use super::{Allocation, Graph};
use crate::device::Buffer;
use crate::layout::{Footprint, IndexMap};
use crate::{Array, DType, Result, Shape, Stream};

/// A shorter column is written in less time than the host needs to let it wait.
const LONG: usize = 1 << 16;

/// Memory moves in lines of this size, which all the columns of a narrow array share.
const LINE_BYTES: isize = 128;

pub(super) struct Columns {
    allocation: Weak<Allocation>,
    shape: Shape,
    stream: Stream,
    /// Their places are disjoint, and in order.
    columns: Vec<Column>,
}

struct Column {
    /// It counts as live until it is written.
    value: Arc<Version>,
    dtype: DType,
    dense: IndexMap,
    target: Pattern,
    footprint: Footprint,
}

/// Whether `array` is a long column of a narrow one.
#[inline]
pub(super) fn is_column(array: &Array) -> bool {
    array.size() >= LONG && {
        let target = pattern_of(array);
        let footprint = target.footprint(0, array.shape());
        let interleaves = footprint.axes.first().is_some_and(|&(stride, _)| stride <= LINE_BYTES);
        interleaves && footprint.is_nested() && !target.map.repeats(array.shape())
    }
}

/// Whether `parts` that fill rows of `row_bytes` would be written as columns, in one kernel.
pub(crate) fn are_columns(parts: &[&Array], row_bytes: usize) -> bool {
    (2..=MAX_OUTPUTS).contains(&parts.len())
        && row_bytes <= LINE_BYTES as usize
        && parts.iter().all(|part| part.size() >= LONG && part.shape() == parts[0].shape())
        && may_wait(parts.iter().copied())
}

impl Column {
    /// Its value, once that is stored.
    fn operand(&self) -> Operand {
        let (version, map, dtype) = (self.value.clone(), Some(Box::new(self.dense.clone())), self.dtype);
        Operand::View(View { version, map, unit: dtype.size() as u8, dtype, cast: dtype })
    }
}

impl Columns {
    fn bytes(&self) -> usize {
        self.shape.iter().product::<usize>()
            * self.columns.iter().map(|column| column.dtype.size()).sum::<usize>()
    }

    /// How many of the first columns are alike, and each one element further on.
    fn side_by_side(&self) -> usize {
        let first = &self.columns[0];
        let follows = |(Column { dtype, target, .. }, nth): &(&Column, isize)| {
            (*dtype, target.unit, &target.map.strides)
                == (first.dtype, dtype.size(), &first.target.map.strides)
                && target.map.offset == first.target.map.offset + nth
        };
        self.columns.iter().zip(0..).take_while(follows).count().max(1)
    }

    fn values(&self) -> Versions {
        self.columns.iter().map(|column| column.value.clone()).collect()
    }

    fn are_of(&self, array: &Array) -> bool {
        self.allocation.as_ptr() == Arc::as_ptr(&array.allocation)
    }

    fn may_overlap(&self, array: &Array) -> bool {
        self.are_of(array) && array.size() > 0 && {
            let footprint = pattern_of(array).footprint(0, array.shape());
            self.columns.iter().any(|column| column.footprint.may_overlap(&footprint))
        }
    }

    fn without_values(&self, versions: &[Arc<Version>]) -> Versions {
        let is_value = |version| self.columns.iter().any(|column| Arc::ptr_eq(&column.value, version));
        versions.iter().filter(|version| !is_value(version)).cloned().collect()
    }
}

impl Graph {
    /// Has `node` written to `out`, which [is a column](is_column), with the next ones.
    pub(super) fn write_later(&mut self, node: Node, out: &Array) -> Result<()> {
        let (shape, stream, dense) = (node.shape.clone(), node.stream.clone(), node.dense.clone());
        self.write_columns_if(|graph, waiting| {
            let has_room = waiting.columns.len() < MAX_OUTPUTS
                && graph.bytes_held_by_all(waiting.values()) <= 2 * out.nbytes();
            let is_alike = waiting.are_of(out) && waiting.shape == shape && waiting.stream == stream;
            !(has_room && is_alike) || waiting.may_overlap(out)
        })?;
        let (value, target) = (Version::pending(node), pattern_of(out));
        self.admit(&value, None)?;
        let (allocation, footprint) = (Arc::downgrade(&out.allocation), target.footprint(0, &shape));
        let waiting = self.columns.get_or_insert(Columns { allocation, shape, stream, columns: Vec::new() });
        let position = waiting.columns.partition_point(|column| column.footprint.start < footprint.start);
        waiting.columns.insert(position, Column { value, dtype: out.dtype, dense, target, footprint });
        Ok(())
    }

    /// Writes the waiting columns if they are in the allocation of `array`.
    #[inline]
    pub(super) fn write_columns_of(&mut self, array: &Array) -> Result<()> {
        self.write_columns_if(|_, waiting| waiting.are_of(array))
    }

    /// Writes the waiting columns if `array` may see one.
    #[inline]
    pub(super) fn write_columns_in(&mut self, array: &Array) -> Result<()> {
        self.write_columns_if(|_, waiting| waiting.may_overlap(array))
    }

    pub(super) fn write_columns_on(&mut self, chosen: impl Fn(&Stream) -> bool) -> Result<()> {
        self.write_columns_if(|_, waiting| chosen(&waiting.stream))
    }

    pub(super) fn without_columns(&self, versions: Versions) -> Versions {
        self.columns.as_ref().map(|waiting| waiting.without_values(&versions)).unwrap_or(versions)
    }

    /// If any of `versions` is the value of a waiting column, writes them all and returns the other versions.
    #[inline]
    pub(super) fn write_columns_among(&mut self, versions: &[Arc<Version>]) -> Result<Option<Versions>> {
        let Some(waiting) = &self.columns else { return Ok(None) };
        let others = waiting.without_values(versions);
        if others.len() == versions.len() {
            return Ok(None);
        }
        self.write_columns_on(|_| true).map(|()| Some(others))
    }

    /// Writes the waiting columns if that could free any memory.
    #[inline]
    pub(super) fn release_columns(&mut self) -> Result<()> {
        self.write_columns_if(|graph, waiting| graph.bytes_held_by_all(waiting.values()) > 0)
    }

    /// After a failure they go on waiting.
    #[inline]
    fn write_columns_if(&mut self, is_due: impl Fn(&Graph, &Columns) -> bool) -> Result<()> {
        if !self.columns.as_ref().is_some_and(|waiting| is_due(self, waiting)) {
            return Ok(());
        }
        let waiting = self.columns.take().expect("they are due");
        let written = waiting.allocation.upgrade().map_or(Ok(()), |to| self.write_columns(&waiting, &to));
        match written {
            Ok(()) => waiting.columns.iter().for_each(|column| column.value.retire()),
            Err(_) => self.columns = Some(waiting),
        }
        written
    }

    #[inline(never)]
    fn write_columns(&mut self, waiting: &Columns, allocation: &Allocation) -> Result<()> {
        let (Columns { stream, columns, .. }, version) = (waiting, allocation.current.ro(&self.key).clone());
        // All the columns together need nothing of the old buffer, so they may go into a new one.
        let may_move = waiting.bytes() == allocation.bytes;
        self.forget(allocation);
        self.launch_waiting(&[])?;
        if !may_move || self.bytes_held_by(&version) > 0 {
            self.launch(slice::from_ref(&version))?;
        }
        let (old, mut assigned) = (version.buffer(&self.key).cloned(), Vec::new());
        if old.is_some() {
            self.link_readers();
            let affected = self.affected_by(&version, columns.iter().map(|column| &column.footprint));
            let mut affected = waiting.without_values(&affected);
            assigned.extend(columns.iter().filter_map(|Column { value, target, .. }| {
                Some((self.take_assigned(value.node(&self.key)?, &mut affected)?, target.clone()))
            }));
            self.launch(&affected)?;
        }

        let conflicts = |graph: &Graph, plan: &Plan, buffer: &Buffer| {
            columns.iter().any(|Column { footprint, target, .. }| {
                graph.conflicts(&plan.leaves, &waiting.shape, buffer, footprint, Some(target))
            })
        };
        let mut plan = self.plan_columns(waiting)?;
        if !may_move && old.as_ref().is_some_and(|old| conflicts(self, &plan, old)) {
            self.launch(&waiting.values())?;
            plan = self.plan_columns(waiting)?;
        }
        let (buffer, moves) = match old.filter(|old| !conflicts(self, &plan, old)) {
            Some(old) => (old, false),
            None => (Arc::new(stream.allocate(allocation.bytes)?), true),
        };
        buffer.use_on(stream)?;
        for (Column { target, .. }, &step) in columns.iter().zip(&plan.roots) {
            plan.fused.write(&buffer, &target.map, target.unit, step);
        }
        let kept = self.keep(&mut plan.fused, &plan.kept)?;
        // SAFETY: every view lies in its buffer, and a point reads of the columns only what it writes itself.
        unsafe { plan.fused.map_interleaved(waiting.side_by_side(), stream)? };
        self.store(kept);
        if moves {
            allocation.replace(&mut self.key, Version::sharing(buffer));
        }
        assigned.into_iter().for_each(|(value, target)| self.read_back(&value, allocation, target));
        Ok(())
    }

    /// A body with a root for each column, after storing whatever is in the way.
    fn plan_columns(&mut self, waiting: &Columns) -> Result<Plan> {
        let stored = Vec::from_iter(waiting.columns.iter().map(Column::operand));
        loop {
            let nodes = waiting.columns.iter().map(|column| column.value.node(&self.key));
            let roots =
                nodes.zip(&stored).map(|(node, stored)| node.map_or(Root::Operand(stored), Root::Node));
            let roots = Vec::from_iter(roots);
            let is_pending = roots.iter().any(|root| matches!(root, Root::Node(_)));
            let first = match fuse(self, &waiting.stream, &waiting.shape, &roots, Keeping::InNewBuffers) {
                Ok(plan) => return Ok(plan),
                Err(Blocked::Full(_)) if is_pending => waiting.values(),
                Err(blocked) => self.obstacles(blocked, &[])?,
            };
            self.launch(&first)?;
        }
    }
}
