//! Writes to the columns of a narrow array, which wait for each other.
//!
//! A kernel that writes one column moves all the array's memory, so `a[:, 0] = x; a[:, 1] = y` should be one kernel.
//! Whatever would see a waiting column has them all written first. Every pending value, theirs included, therefore
//! means the array as it was before them.

use std::sync::{Arc, Weak};

use super::launch::MAX_OUTPUTS;
use super::node::{Node, Operand, View};
use super::record::pattern_of;
use super::region::{Blocked, Keeping, Pattern, Root, fuse};
use super::version::{Version, Versions};
use super::{Allocation, Graph};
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
    /// Their places are disjoint.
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

impl Columns {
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
            let has_room = waiting.columns.len() < MAX_OUTPUTS && graph.held_by(waiting) <= out.nbytes();
            let is_alike = waiting.are_of(out) && waiting.shape == shape && waiting.stream == stream;
            !(has_room && is_alike) || waiting.may_overlap(out)
        })?;
        self.stored(out, &stream)?;
        let (value, target) = (Version::pending(node), pattern_of(out));
        self.admit(&value, None)?;
        let (allocation, footprint) = (Arc::downgrade(&out.allocation), target.footprint(0, &shape));
        let waiting = self.columns.get_or_insert(Columns { allocation, shape, stream, columns: Vec::new() });
        waiting.columns.push(Column { value, dtype: out.dtype, dense, target, footprint });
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
        self.write_columns_if(|graph, waiting| graph.held_by(waiting) > 0)
    }

    /// The most memory that any of them keeps alive.
    fn held_by(&self, waiting: &Columns) -> usize {
        waiting.columns.iter().map(|column| self.bytes_held_by(&column.value)).max().unwrap_or(0)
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
        let Columns { shape, stream, columns, .. } = waiting;
        let values: Versions = columns.iter().map(|column| column.value.clone()).collect();
        let version = allocation.current.ro(&self.key).clone();
        let buffer = version.buffer(&self.key).expect("it was stored for the first column").clone();
        self.forget(allocation);
        self.launch_waiting(&[])?;
        self.link_readers();
        let affected = self.affected_by(&version, columns.iter().map(|column| &column.footprint));
        let mut affected = waiting.without_values(&affected);
        let assigned = Vec::from_iter(columns.iter().filter_map(|Column { value, target, .. }| {
            Some((self.take_assigned(value.node(&self.key)?, &mut affected)?, target.clone()))
        }));
        self.launch(&affected)?;
        buffer.use_on(stream)?;

        let stored = Vec::from_iter(columns.iter().map(|&Column { ref value, ref dense, dtype, .. }| {
            let (version, map) = (value.clone(), Some(Box::new(dense.clone())));
            Operand::View(View { version, map, unit: dtype.size() as u8, dtype, cast: dtype })
        }));
        let mut plan =
            loop {
                let roots =
                    Vec::from_iter(values.iter().zip(&stored).map(|(value, stored)| {
                        value.node(&self.key).map_or(Root::Operand(stored), Root::Node)
                    }));
                let conflicts = |leaves| {
                    (columns.iter()).any(|Column { footprint, target, .. }| {
                        self.conflicts(leaves, shape, &buffer, footprint, Some(target))
                    })
                };
                let is_pending = roots.iter().any(|root| matches!(root, Root::Node(_)));
                let first = match fuse(self, stream, shape, &roots, Keeping::InNewBuffers) {
                    Ok(plan) if !conflicts(&plan.leaves) => break plan,
                    Ok(_) | Err(Blocked::Full(_)) if is_pending => values.clone(),
                    Ok(_) => unreachable!("stored values have buffers of their own"),
                    Err(blocked) => self.obstacles(blocked, &[])?,
                };
                self.launch(&first)?;
            };
        for (Column { target, .. }, &step) in columns.iter().zip(&plan.roots) {
            plan.fused.write(&buffer, &target.map, target.unit, step);
        }
        let kept = self.keep(&mut plan.fused, &plan.kept)?;
        // SAFETY: every view lies in its buffer, and a point reads of the columns only what it writes itself.
        unsafe { plan.fused.map(stream)? };
        self.store(kept);
        assigned.into_iter().for_each(|(value, target)| self.read_back(&value, allocation, target));
        Ok(())
    }
}
