//! One pending operation.

use std::sync::Arc;

use cupric_ir::{DType, Scalar};
use smallvec::SmallVec;

use super::cost::Estimate;
use super::reduction::Deferred;
use super::selection::Selection;
use super::version::Version;
use crate::function::COPY;
use crate::layout::{Footprint, IndexMap};
use crate::template::Window;
use crate::{Function, Shape, Signature, Stream};

/// A dense array that has not been computed. It is never empty, and its pending operands share its stream.
pub(super) struct Node {
    pub op: Op,
    pub operands: Operands,
    pub shape: Shape,
    /// Where each element will be stored.
    pub dense: IndexMap,
    pub dtype: DType,
    pub stream: Stream,
    /// The sum of the own weights of all nodes that were recorded before this one.
    pub born: usize,
    pub own_weight: usize,
    /// A hash of the last few operations up to this one, which is the same in each round of a loop.
    pub site: u64,
    pub estimate: Estimate,
}

pub(super) enum Op {
    Apply(&'static Function, Signature),
    /// Reads a version, which is stored first, at the byte offsets that the one operand gives, and as many units further on as
    /// the map does.
    Gather(Arc<Version>, Box<(Window, IndexMap)>),
    /// Its operands are over the shape of its own, so no kernel can compute it on the way.
    Select(Box<Selection>),
    /// It holds its operands itself, since they cost the kernels that read it nothing.
    Reduce(Box<Deferred>),
}

pub(super) type Operands = SmallVec<[Operand; 3]>;

#[derive(Clone)]
pub(super) enum Operand {
    Scalar(Scalar),
    /// The position that the map gives, as an `I64`.
    Ramp(Box<IndexMap>),
    View(View),
}

/// Elements of a version, one for each point of the reader's shape.
#[derive(Clone)]
pub(super) struct View {
    pub version: Arc<Version>,
    /// Counts units of `unit` bytes, which is the size of `dtype` unless the elements are misaligned.
    /// `None` stands for the reading node's own `dense`, which is by far the most common.
    pub map: Option<Box<IndexMap>>,
    pub unit: u8,
    pub dtype: DType,
    pub cast: DType,
}

impl Node {
    #[inline]
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn bytes(&self) -> usize {
        self.size() * self.dtype.size()
    }

    pub fn views(&self) -> impl Iterator<Item = &View> {
        self.operands.iter().filter_map(Operand::view)
    }

    pub fn map_of<'a>(&'a self, view: &'a View) -> &'a IndexMap {
        view.map.as_deref().unwrap_or(&self.dense)
    }

    /// Every version that this reads, once for each time.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Version>> {
        let (gathered, operands) = match &self.op {
            Op::Gather(source, _) => (Some(source), &self.operands),
            Op::Reduce(deferred) => (None, &deferred.operands),
            Op::Apply(..) | Op::Select(_) => (None, &self.operands),
        };
        operands.iter().filter_map(Operand::view).map(|view| &view.version).chain(gathered)
    }

    pub fn is_copy(&self) -> bool {
        matches!(self.op, Op::Apply(function, _) if *function == COPY)
    }

    /// The operand and the place in it, if this merely copies one run of its bytes.
    pub fn copied_run(&self) -> Option<(&Arc<Version>, isize)> {
        let (Op::Apply(function, signature), [Operand::View(view)]) = (&self.op, &self.operands[..]) else {
            return None;
        };
        let is_plain = **function == COPY && [view.dtype, view.cast, signature.dtype] == [self.dtype; 3];
        let (map, size) = (self.map_of(view), self.dtype.size());
        (is_plain && usize::from(view.unit) == size && map.strides == self.dense.strides)
            .then_some((&view.version, map.offset * size as isize))
    }

    /// Whether this may read a byte of `footprint` in `version`.
    pub fn may_read(&self, version: &Arc<Version>, footprint: &Footprint) -> bool {
        let shape = if let Op::Select(selection) = &self.op { &selection.shape } else { &self.shape };
        let overlaps = |view: &View| {
            Arc::ptr_eq(&view.version, version)
                && Footprint::new(0, shape, self.map_of(view), view.unit.into(), view.dtype.size())
                    .may_overlap(footprint)
        };
        matches!(&self.op, Op::Gather(source, _) if Arc::ptr_eq(source, version))
            || matches!(self.op, Op::Reduce(_))
            || self.views().any(overlaps)
    }
}

impl Operand {
    pub fn view(&self) -> Option<&View> {
        match self {
            Operand::View(view) => Some(view),
            Operand::Scalar(_) | Operand::Ramp(_) => None,
        }
    }
}
