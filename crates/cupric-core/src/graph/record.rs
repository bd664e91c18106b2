//! Turns operations on arrays into nodes.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use cupric_ir::DType;

use super::cost::Estimate;
use super::facts::Integers;
use super::node::{Node, Op, Operand, Operands, View};
use super::region::Pattern;
use super::version::Version;
use super::{Allocation, FUSION, Graph};
use crate::device::note_in_capture;
use crate::function::COPY;
use crate::layout::IndexMap;
use crate::layout::dims::{copied, same};
use crate::template::{VECTOR_BYTES, Window};
use crate::{Array, Call, Device, Input, Layout, Result, Signature, Stream, Tuple, bail};

/// Whether an operation on `arrays` may stay pending.
pub(super) fn may_wait<'a>(mut arrays: impl Iterator<Item = &'a Array>) -> bool {
    FUSION.load(Relaxed) && arrays.all(|array| !array.allocation.is_escaped())
}

/// The largest power of two, up to the size of an element, that the address of every element is a multiple of.
#[inline]
pub(crate) fn unit_of(array: &Array) -> usize {
    let steps = array.strides().iter().zip(array.shape()).filter(|(_, extent)| **extent > 1);
    let bits =
        steps.fold(array.layout.offset | array.dtype.size() as isize, |bits, (stride, _)| bits | stride);
    1 << bits.trailing_zeros()
}

#[inline]
pub(super) fn pattern_of(array: &Array) -> Pattern {
    let unit = unit_of(array);
    let map = IndexMap::in_units(array.shape(), array.layout.offset, array.strides(), unit);
    Pattern { map, unit, size: array.dtype.size() }
}

/// The span of a non-empty array, for gathers and scatters.
pub(crate) fn window_of(array: &Array) -> Window {
    let (dtype, first) = (array.dtype, array.layout.offset);
    let span = array.layout.span(dtype).expect("a view lies in its allocation");
    let mut steps = array.strides().iter().zip(array.shape());
    Window {
        dtype,
        unit: unit_of(array),
        first,
        clamps: true,
        low: span.start - first,
        high: span.end - dtype.size() as isize - first,
        keeps_vectors: steps.all(|(stride, &extent)| extent == 1 || stride % VECTOR_BYTES as isize == 0),
    }
}

/// Byte offsets as an operand, in the type that they have if it can hold every offset in `array`.
pub(crate) fn offsets_into<'a>(array: &Array, offsets: &'a Array) -> Input<'a> {
    Input::Array(offsets, if offsets.dtype == DType::I32 { array.offset_dtype() } else { DType::I64 })
}

impl Graph {
    pub fn record_call(
        &mut self,
        call: &Call,
        device: &'static Device,
        layout: &Layout,
        must_wait: bool,
    ) -> Result<Allocation> {
        let (op, stream) = (Op::Apply(call.function, call.signature), device.current_stream());
        let integers = self.integers_from(call, call.signature.dtype, &stream);
        let may_wait = must_wait || may_wait(call.arrays());
        let node = self.node(op, call.inputs, layout, call.signature.dtype, stream)?;
        self.record(node, integers, may_wait)
    }

    pub fn record_ramp(
        &mut self,
        map: &IndexMap,
        device: &'static Device,
        layout: &Layout,
    ) -> Result<Allocation> {
        let op = Op::Apply(&COPY, Signature { dtype: DType::I64, variant: 0 });
        let mut node = self.node(op, &[], layout, DType::I64, device.current_stream())?;
        node.operands.push(Operand::Ramp(Box::new(map.clone())));
        let (mut low, mut high) = (map.offset as i128, map.offset as i128);
        for (&step, &extent) in map.strides.iter().zip(&layout.shape) {
            *(if step < 0 { &mut low } else { &mut high }) += step as i128 * extent.saturating_sub(1) as i128;
        }
        // A ramp stands for an index, and often has a shape that was never meant to be stored.
        self.record(node, Integers::new(DType::I64, (low, high), false), true)
    }

    /// `call` with one more operand for each of `ramps`.
    pub fn record_with_ramps(
        &mut self,
        call: &Call,
        ramps: &[IndexMap],
        device: &'static Device,
        layout: &Layout,
    ) -> Result<Allocation> {
        let op = Op::Apply(call.function, call.signature);
        let mut node = self.node(op, call.inputs, layout, call.signature.dtype, device.current_stream())?;
        node.operands.extend(ramps.iter().map(|map| Operand::Ramp(Box::new(map.clone()))));
        self.record(node, None, may_wait(call.arrays()))
    }

    #[inline(always)]
    pub(super) fn record(
        &mut self,
        node: Node,
        integers: Option<Integers>,
        may_wait: bool,
    ) -> Result<Allocation> {
        self.allocation_for(Version::pending(node), integers, may_wait)
    }

    fn allocation_for(
        &mut self,
        version: Arc<Version>,
        integers: Option<Integers>,
        may_wait: bool,
    ) -> Result<Allocation> {
        let node = version.node(&self.key).expect("it is new");
        let (device, bytes) = (node.stream.device(), node.bytes());
        if bytes == 0 {
            return Ok(Allocation::stored(node.stream.allocate(0)?));
        }
        self.admit(&version, integers)?;
        if !may_wait {
            self.launch(std::slice::from_ref(&version))?;
        }
        Ok(Allocation::new(device, bytes, version))
    }

    pub(super) fn version_of<'a>(&'a self, array: &'a Array) -> &'a Arc<Version> {
        note_in_capture(&array.allocation);
        if array.allocation.is_escaped() {
            self.expose();
        }
        array.allocation.current.ro(&self.key)
    }

    /// The `inputs` as they are now, broadcast to `shape`, for an operation on `stream`.
    pub(super) fn operands(
        &mut self,
        inputs: &[Input],
        shape: &[usize],
        stream: &Stream,
    ) -> Result<Operands> {
        let mut operands = Operands::new();
        self.add_operands(&mut operands, inputs, shape, None, stream)?;
        Ok(operands)
    }

    /// An array that is laid out as `dense` gets no map of its own.
    fn add_operands(
        &mut self,
        operands: &mut Operands,
        inputs: &[Input],
        shape: &[usize],
        dense: Option<&[isize]>,
        stream: &Stream,
    ) -> Result<()> {
        for input in inputs {
            let (array, cast) = match *input {
                Input::Array(array, cast) => (array, cast),
                Input::Scalar(scalar) => {
                    operands.push(Operand::Scalar(scalar));
                    continue;
                }
            };
            array.check_device(stream.device())?;
            self.write_columns_in(array)?;
            let size = array.dtype.size();
            let in_step = |dense: &[isize]| {
                let mut strides = array.strides().iter().zip(dense);
                array.layout.offset == 0
                    && same(array.shape(), shape)
                    && strides.all(|(&own, &step)| own == step * size as isize)
            };
            let (map, unit) = if dense.is_some_and(in_step) {
                (None, size)
            } else {
                let unit = unit_of(array);
                (Some(broadcast_map(array, shape, unit)?), unit)
            };
            let version = self.version_of(array).clone();
            if version.node(&self.key).is_some_and(|node| node.stream != *stream) {
                self.launch(std::slice::from_ref(&version))?;
            }
            operands.push(Operand::View(View { version, map, unit: unit as u8, dtype: array.dtype, cast }));
        }
        Ok(())
    }

    /// A node that nothing knows of yet. The versions that it reads must stay live until it is pending.
    #[inline(always)]
    pub(super) fn node(
        &mut self,
        op: Op,
        inputs: &[Input],
        layout: &Layout,
        dtype: DType,
        stream: Stream,
    ) -> Result<Node> {
        let shape = &layout.shape[..];
        let dense = IndexMap::in_units(shape, 0, &layout.strides, dtype.size());
        let mut operands = Operands::new();
        self.add_operands(&mut operands, inputs, shape, Some(&dense.strides), &stream)?;
        let (born, own_weight) = (self.limits.clock(), self.own_weight(&operands, shape));
        let (shape, estimate) = (copied(shape), Estimate::default());
        Ok(Node { op, operands, shape, dense, dtype, stream, born, own_weight, site: 0, estimate })
    }

    /// Adds a new pending `version` to the graph.
    #[inline]
    pub(super) fn admit(&mut self, version: &Arc<Version>, integers: Option<Integers>) -> Result<()> {
        self.make_room_for(version)?;
        self.unlinked.push(&self.key, version);
        self.learn(version, integers);
        Ok(())
    }

    /// Likewise, but it launches nothing, so the node may read versions that are not live.
    pub(super) fn pending_uncut(&mut self, node: Node) -> Arc<Version> {
        let version = Version::pending(node);
        self.appraise(&version);
        self.unlinked.push(&self.key, &version);
        version
    }
}

#[inline]
fn broadcast_map(array: &Array, shape: &[usize], unit: usize) -> Result<Box<IndexMap>> {
    if same(array.shape(), shape) {
        return Ok(Box::new(IndexMap::in_units(shape, array.layout.offset, array.strides(), unit)));
    }
    let Some(strides) = array.layout.broadcast_strides(shape) else {
        bail!(
            Value,
            "could not broadcast an operand of shape {} to shape {}",
            Tuple(array.shape()),
            Tuple(shape)
        );
    };
    Ok(Box::new(IndexMap::in_units(shape, array.layout.offset, &strides, unit)))
}
