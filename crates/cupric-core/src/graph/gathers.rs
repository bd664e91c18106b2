//! Records gathers. A roll of a roll along other axes, as in `roll(roll(a, 1, 0), 1, 1)`, is one.

use std::sync::Arc;

use super::facts::Integers;
use super::launch::{HEAVY, LARGE_BYTES};
use super::node::{Node, Op, Operand, View};
use super::record::{may_wait, offsets_into, unit_of, window_of};
use super::version::Version;
use super::{Allocation, Graph};
use crate::layout::IndexMap;
use crate::template::Window;
use crate::{Array, Function, Layout, Result, Signature, Stream};

static BOTH: Function = Function { name: "fold", cost: 0, body: |offsets, _| offsets[0] + offsets[1] };

/// A gather from the source of a pending one, whose `offsets` are still to be added to.
struct Through {
    source: Arc<Version>,
    window: Window,
    along: IndexMap,
    offsets: View,
}

impl Graph {
    /// `offsets` choose among `corners`, the first elements of slices of `source` that have the strides `steps`.
    pub fn record_gather(
        &mut self,
        [source, corners, offsets]: [&Array; 3],
        steps: &[isize],
        clamps: bool,
        layout: &Layout,
    ) -> Result<Allocation> {
        let stream = source.device().current_stream();
        // Offsets that are clamped may reach between the elements of `source`.
        if clamps { self.write_columns_of(source) } else { self.write_columns_in(source) }?;
        if !clamps
            && let Some(allocation) = self.record_shift_of_shift([source, offsets], steps, layout, &stream)?
        {
            return Ok(allocation);
        }
        if !self.may_gather_later(source, &stream) {
            self.stored(source, &stream)?;
        }

        let window = Window { unit: unit_of(source), clamps, ..window_of(corners) };
        let along = IndexMap::in_units(&layout.shape, 0, steps, window.unit);
        let op = Op::Gather(self.version_of(source).clone(), Box::new((window, along)));
        let node = self.node(op, &[offsets_into(source, offsets)], layout, source.dtype, stream)?;
        let integers = self.integers_of(source, &node.stream).map(Integers::repeated);
        self.record(node, integers, may_wait([source, offsets].into_iter()))
    }

    /// Whether `source` is a large, short formula, such as a flux, which may share its kernel with those of the next
    /// gathers. It has no gather in it, so chains stay short.
    fn may_gather_later(&self, source: &Array, stream: &Stream) -> bool {
        let version = self.version_of(source);
        let is_short = |node: &Node| node.bytes() >= LARGE_BYTES && node.estimate.weight.get() < HEAVY;
        let is_elementwise =
            |below: &Version| below.node(&self.key).is_none_or(|node| matches!(node.op, Op::Apply(..)));
        version.node(&self.key).is_some_and(|node| is_short(node) && node.stream == *stream)
            && self.below([version].into_iter()).iter().all(is_elementwise)
    }

    /// As [`Graph::record_gather`] without clamping, if that can read through `source` instead of storing it.
    fn record_shift_of_shift(
        &mut self,
        [source, offsets]: [&Array; 2],
        steps: &[isize],
        layout: &Layout,
        stream: &Stream,
    ) -> Result<Option<Allocation>> {
        let input = offsets_into(source, offsets);
        let through =
            self.through(source, steps, layout, stream).filter(|first| first.offsets.cast == input.dtype());
        let Some(through) = through.filter(|_| may_wait([source, offsets].into_iter())) else {
            return Ok(None);
        };

        let (device, index) = (source.device(), input.dtype());
        let add = Op::Apply(&BOTH, Signature { dtype: index, variant: 0 });
        let mut sum = self.node(add, &[input], &layout.dense_like(index)?, index, stream.clone())?;
        sum.operands.push(Operand::View(through.offsets));
        let (bytes, version) = (sum.bytes(), self.pending_uncut(sum));
        let _temporary = Allocation::new(device, bytes, version.clone());

        let gather = Op::Gather(through.source, Box::new((through.window, through.along)));
        let mut node = self.node(gather, &[], layout, source.dtype, stream.clone())?;
        node.operands.push(Operand::View(View {
            version,
            map: None,
            unit: index.size() as u8,
            dtype: index,
            cast: index,
        }));
        Ok(Some(Allocation::new(device, node.bytes(), self.pending_uncut(node))))
    }

    /// The second gather has `steps`, which are zero along the axes that it moves.
    fn through(&self, source: &Array, steps: &[isize], layout: &Layout, stream: &Stream) -> Option<Through> {
        let node = self.version_of(source).node(&self.key).filter(|node| node.stream == *stream)?;
        let Op::Gather(original, places) = &node.op else { return None };
        let ((window, first), size) = (&**places, node.dtype.size());
        let is_whole = [&source.layout, layout].iter().all(|layout| {
            layout.shape == node.shape
                && IndexMap::in_units(&node.shape, layout.offset, &layout.strides, size) == node.dense
        });
        if window.clamps
            || !is_whole
            || source.dtype != node.dtype
            || [window.unit, unit_of(source)] != [size; 2]
        {
            return None;
        }
        // The second offsets count in the strides of `source`, so the first gather must have kept those.
        let mut along = first.clone();
        for (axis, _) in steps.iter().enumerate().filter(|&(_, &step)| step == 0) {
            (std::mem::take(&mut along.strides[axis]) == node.dense.strides[axis]).then_some(())?;
        }
        let offsets = node.views().next()?;
        let offsets = View { map: Some(Box::new(node.map_of(offsets).clone())), ..offsets.clone() };
        Some(Through {
            source: original.clone(),
            window: Window { keeps_vectors: false, ..*window },
            along,
            offsets,
        })
    }
}
