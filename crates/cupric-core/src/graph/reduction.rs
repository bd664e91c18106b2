//! Reductions. On a device that runs grids, one of a large operand waits for others that can share its kernel.
//!
//! They wait only while operations are recorded. Any launch, write or flush takes them first, so they hold no
//! memory for longer, and keep the device no more idle, than if each had launched at once.

use std::sync::Arc;

use cupric_ir::{DType, Scalar};
use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::external::positions;
use super::node::{Op, Operand, Operands};
use super::record::may_wait;
use super::region::Plan;
use super::version::{Version, Versions};
use super::{Allocation, Graph};
use crate::device::Buffer;
use crate::layout::{IndexMap, check_work};
use crate::template::{Reduce, Source, StepId};
use crate::{Input, Layout, Reduction, Result, Shape, Stream};

/// Up to this many elements, a second pass over them costs less than the host's work to spare it.
const LARGE: usize = 1 << 18;

/// The most reductions in one kernel.
const MAX_MEMBERS: usize = 8;

/// A reduction that needs more values than this beyond those of the others is from the next round of a loop. Joining
/// rounds would give many large kernels, each used once.
const MAX_NEW_VALUES: usize = 10;

/// The most stages in one kernel. Each computes anew what it shares with the others.
const MAX_STAGES: u8 = 3;

/// A reduction that has not been launched.
pub(super) struct Deferred {
    pub reduce: Reduce,
    /// What the operands are mapped over.
    pub shape: Shape,
    /// As for [`source_of`].
    pub operands: Operands,
    /// Each point's place in the results.
    pub results: IndexMap,
    /// One more than the greatest of the waiting reductions whose results it reads.
    pub stage: u8,
}

/// Some versions, with all that the pending ones among them read, down to the results of reductions.
pub(super) struct Below<'a>(HashMap<*const Version, &'a Version>);

impl Below<'_> {
    pub fn has(&self, version: &Arc<Version>) -> bool {
        self.0.contains_key(&Arc::as_ptr(version))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Version> {
        self.0.values().copied()
    }
}

/// `steps` are the value, the mask if there is one, and the position if the reducer is indexed.
pub(super) fn source_of(reduce: &Reduce, steps: &[StepId]) -> Source {
    let (steps, position) = steps.split_at(steps.len() - usize::from(reduce.reducer.indexed));
    Source::Elements { value: steps[0], mask: steps.get(1).copied(), index: position.first().copied() }
}

impl Deferred {
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Version>> {
        self.operands.iter().filter_map(Operand::view).map(|view| &view.version)
    }
}

impl Graph {
    /// The results, in `layout`, which is dense with the kept axes in the operand's order.
    pub fn reduce(&mut self, reduction: &Reduction, layout: &Layout) -> Result<Allocation> {
        let (array, dtype) = (reduction.operand, reduction.result);
        let (stream, shape) = (array.device().current_stream(), array.shape());
        let mut inputs: SmallVec<[Input; 2]> = smallvec![Input::Array(array, reduction.element)];
        inputs.extend(reduction.mask.map(|mask| Input::Array(mask, DType::Bool)));
        let mut operands = self.operands(&inputs, shape, &stream)?;
        if array.size() == 0 {
            operands = inputs.iter().map(|input| Operand::Scalar(Scalar::int(input.dtype(), 0))).collect();
        }
        if reduction.reducer.indexed {
            operands.push(Operand::Ramp(Box::new(positions(shape, reduction.axes))));
        }
        check_work(shape)?;
        let (reduce, on_grid) = (Reduce::of(reduction, &stream), stream.device().runs_grids());
        // Results that are too many are refused at the call.
        let waits = on_grid && array.size() > LARGE && layout.size() <= i32::MAX as usize;
        if !(waits && may_wait(inputs.iter().filter_map(|input| input.array()))) {
            return self.reduce_now(&reduce, shape, &operands).map(Allocation::stored);
        }

        stream.device().check_capacity(layout.size() * dtype.size())?;
        let kept = reduction.layout(true)?;
        let results = IndexMap::in_units(&kept.shape, 0, &kept.strides, dtype.size());
        let mut deferred = Deferred { reduce, shape: shape.into(), operands, results, stage: 0 };
        match self.stage_among_waiting(&deferred) {
            Some(stage) => deferred.stage = stage,
            None => self.launch_waiting(&[])?,
        }
        let node = self.node(Op::Reduce(Box::new(deferred)), &[], layout, dtype, stream)?;
        let allocation = self.record(node, None, true)?;
        self.waiting.push(&self.key, allocation.current.ro(&self.key));
        Ok(allocation)
    }

    fn reduce_now(&mut self, reduce: &Reduce, shape: &[usize], operands: &[Operand]) -> Result<Buffer> {
        let (Plan { fused, roots, .. }, kept) = self.plan_keeping(&reduce.stream, shape, operands)?;
        let source = source_of(reduce, &roots);
        // SAFETY: the body reads through views that lie in their buffers, and fills new ones that fit.
        let results = unsafe { reduce.launch(*fused, source) }?.remove(0);
        self.store(kept);
        Ok(results)
    }

    /// A buffer for a new array, after the launch of the waiting reductions and columns if that could free any memory.
    pub fn allocate(&mut self, stream: &Stream, bytes: usize) -> Result<Buffer> {
        if self.waiting.iter(&self.key).any(|version| self.bytes_held_by(&version) > 0) {
            self.launch_waiting(&[])?;
        }
        self.release_columns()?;
        stream.allocate(bytes)
    }

    /// Launches the waiting reductions, and with them such of `wanted` as their kernel can go on to store. After a
    /// failure they are pending like any value, and are in the way of nothing else.
    #[inline]
    pub(super) fn launch_waiting(&mut self, wanted: &[Arc<Version>]) -> Result<()> {
        if self.waiting.is_empty() { Ok(()) } else { self.store_waiting(wanted) }
    }

    fn store_waiting(&mut self, wanted: &[Arc<Version>]) -> Result<()> {
        let members: Versions = self.waiting.drain().collect();
        let Some(first) = members.iter().find_map(|member| member.node(&self.key)).map(|node| node.born)
        else {
            return Ok(());
        };
        self.store_reductions(members, wanted)?;
        // What was recorded meanwhile counted operands that are stored by now. A loop would add up such weights.
        self.reweigh_since(first);
        Ok(())
    }

    /// [`Graph::launch`], but the reductions go on waiting unless one of `versions` needs them.
    pub(super) fn launch_past_waiting(&mut self, versions: &[Arc<Version>]) -> Result<()> {
        let members: Versions = self.waiting.iter(&self.key).collect();
        if members.is_empty() || versions.iter().any(|version| self.reads_any(version, &members)) {
            return self.launch(versions);
        }
        let (waiting, launched) = (std::mem::take(&mut self.waiting), self.launch(versions));
        self.waiting = waiting;
        launched
    }

    /// Stores one of `versions` that is a pending reduction, and tells whether there is any.
    #[inline]
    pub(super) fn store_reduction_among(&mut self, versions: &[Arc<Version>]) -> Result<bool> {
        let Some(found) = versions.iter().find(|version| self.deferred(version).is_some()) else {
            return Ok(false);
        };
        self.store_reductions(smallvec![found.clone()], &[]).map(|()| true)
    }

    pub(super) fn deferred<'a>(&'a self, version: &'a Version) -> Option<&'a Deferred> {
        if let Op::Reduce(deferred) = &version.node(&self.key)?.op { Some(deferred) } else { None }
    }

    pub(super) fn below<'a>(&'a self, tops: impl Iterator<Item = &'a Arc<Version>>) -> Below<'a> {
        let (mut seen, mut stack) = (HashMap::new(), Vec::from_iter(tops));
        while let Some(version) = stack.pop() {
            if seen.insert(Arc::as_ptr(version), &**version).is_none() && self.deferred(version).is_none() {
                stack.extend(version.node(&self.key).into_iter().flat_map(|node| node.sources()));
            }
        }
        Below(seen)
    }

    /// Whether `version` is one of `members`, or reads any.
    pub(super) fn reads_any(&self, version: &Arc<Version>, members: &[Arc<Version>]) -> bool {
        let below = self.below([version].into_iter());
        members.iter().any(|member| below.has(member))
    }

    /// The stage that `new` would have in the kernel of the waiting reductions, if it can join them and would gain.
    fn stage_among_waiting(&self, new: &Deferred) -> Option<u8> {
        let versions: Versions = self.waiting.iter(&self.key).collect();
        let members = Vec::from_iter(versions.iter().filter_map(|version| self.deferred(version)));
        if !(1..MAX_MEMBERS).contains(&members.len()) || members[0].shape != new.shape {
            return None;
        }
        let own = self.below(new.sources());
        let read = versions.iter().zip(&members).filter(|(version, _)| own.has(version));
        let stage = read.map(|(_, member)| member.stage + 1).max().unwrap_or(0);
        let is_staged = stage > 0 || members.iter().any(|member| member.stage > 0);
        let theirs = self.below(members.iter().flat_map(|member| member.sources()));
        let group = Vec::from_iter(members.iter().chain([&new]).map(|member| &member.reduce));
        let unshared = own.0.keys().filter(|version| !theirs.0.contains_key(*version)).count();
        let joins = stage < MAX_STAGES
            && unshared < own.0.len()
            && unshared <= MAX_NEW_VALUES
            && Reduce::go_together(&group, &new.shape)
            && (!is_staged || group.iter().all(|reduce| reduce.has_whole_rows(&new.shape)));
        joins.then_some(stage)
    }
}
