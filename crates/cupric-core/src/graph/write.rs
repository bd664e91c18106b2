//! The write gate. No other code gets to change the buffer of an array, and this code first settles the
//! pending values that the change would reach.

use std::sync::Arc;

use cupric_ir::DType;

use super::columns::is_column;
use super::launch::LARGE_BYTES;
use super::node::{Node, Op, Operand, View};
use super::record::{may_wait, pattern_of, window_of};
use super::region::{Keeping, Leaf, Pattern, Plan, Root};
use super::version::{Version, Versions};
use super::{Allocation, Graph};
use crate::device::Buffer;
use crate::function::COPY;
use crate::layout::{Footprint, IndexMap, common_order};
use crate::template::Fused;
use crate::{Array, Call, Input, Result, Scatter, Signature, Stream, bail};

/// Past this many pending readers, a write settles them all, so that the next need not look at them again.
const MAX_SPARED_READERS: usize = 32;

impl Graph {
    /// The buffer of `array`, any of which work on `stream` may write.
    pub fn writable(&mut self, array: &Array, stream: &Stream) -> Result<Arc<Buffer>> {
        self.forget(&array.allocation);
        let buffer = self.readable(array, stream)?;
        self.launch_waiting(&[])?;
        self.link_readers();
        self.launch(&self.holders(self.readers(self.version_of(array)), &[]))?;
        buffer.use_on(stream)?;
        Ok(buffer)
    }

    pub fn write(&mut self, call: &Call, out: &Array) -> Result<()> {
        let (op, stream) = (Op::Apply(call.function, call.signature), out.device().current_stream());
        let bytes = out.nbytes();
        let is_whole = bytes > 0 && bytes == out.allocation.bytes && out.layout.is_dense(out.dtype);
        let integers = if is_whole { self.integers_from(call, out.dtype, &stream) } else { None };
        self.forget(&out.allocation);
        // Each replay of a capture must find an array where the previous one left it.
        let stays = stream.is_capturing() && self.version_of(out).buffer(&self.key).is_some();
        let may_wait = || may_wait(call.arrays().chain([out]));
        if is_whole && !stays && may_wait() {
            self.write_columns_of(out)?;
            let node = self.node(op, call.inputs, &out.layout, out.dtype, stream)?;
            let version = Version::pending(node);
            self.admit(&version, integers)?;
            out.allocation.replace(&mut self.key, version);
            return Ok(());
        }
        let node = self.node(op, call.inputs, &out.layout.dense_like(out.dtype)?, out.dtype, stream)?;
        match () {
            _ if bytes == 0 => Ok(()),
            _ if is_column(out) && !node.stream.is_capturing() && may_wait() => self.write_later(node, out),
            _ => self.write_now(&node, out),
        }
    }

    fn write_now(&mut self, node: &Node, out: &Array) -> Result<()> {
        let (stream, shape) = (&node.stream, out.shape());
        let buffer = self.readable(out, stream)?;
        let target = pattern_of(out);
        let footprint = target.footprint(0, shape);
        self.launch_waiting(&[])?;
        self.link_readers();
        let mut affected = self.affected_by(self.version_of(out), [&footprint].into_iter());
        let stays = out.allocation.is_escaped() || stream.is_capturing();
        let in_step = (footprint.is_nested() && !target.map.repeats(shape)).then_some(&target);
        let assigned =
            if stays || in_step.is_none() { None } else { self.take_assigned(node, &mut affected) };

        // Writing most of an allocation into a new buffer, and copying the rest, leaves the old one to its
        // readers. That spares storing them, or a temporary, for about the same memory.
        let is_most = |bytes: usize| bytes >= buffer.bytes / 2;
        let may_move = buffer.bytes >= LARGE_BYTES && is_most(out.nbytes()) && !stays;
        let rest = may_move.then(|| footprint.complement(buffer.bytes as isize)).flatten();
        let spares_readers = rest.is_some() && is_most(self.total_bytes(&affected));
        if !spares_readers {
            self.launch(&affected)?;
        }
        let Plan { mut fused, roots, leaves, kept } =
            self.plan(stream, shape, &[Root::Node(node)], Keeping::InNewBuffers)?;
        buffer.use_on(stream)?;
        let conflicts = self.conflicts(&leaves, shape, &buffer, &footprint, in_step);

        let mut compute_into = |graph: &Graph, to: &Buffer, map: &IndexMap, unit: usize| {
            fused.write(to, map, unit, roots[0]);
            graph.keep(&mut fused, &kept)
        };

        // SAFETY: every view lies in its buffer, and each kernel below writes nothing that it reads elsewhere.
        unsafe {
            match rest.filter(|_| spares_readers || conflicts) {
                Some(rest) => {
                    let moved = stream.allocate(buffer.bytes)?;
                    let kept = compute_into(self, &moved, &target.map, target.unit)?;
                    fused.map(stream)?;
                    self.store(kept);
                    let unit = 1 << (buffer.bytes | target.unit | 8).trailing_zeros();
                    rest.iter().try_for_each(|gap| copy_footprint(&buffer, &moved, gap, unit).map(stream))?;
                    out.allocation.replace(&mut self.key, Version::stored(moved));
                    Ok(())
                }
                None if conflicts => {
                    let temporary = stream.allocate(node.bytes())?;
                    let kept = compute_into(self, &temporary, &node.dense, target.size)?;
                    fused.map(stream)?;
                    self.store(kept);
                    let mut copy = Fused::new(shape);
                    let element = copy.read(&temporary, &node.dense, node.dtype, target.size);
                    copy.write(&buffer, &target.map, target.unit, element);
                    copy.map(stream)
                }
                None => {
                    let kept = compute_into(self, &buffer, &target.map, target.unit)?;
                    fused.map(stream).inspect(|()| self.store(kept))
                }
            }
        }?;
        assigned.inspect(|assigned| self.read_back(assigned, &out.allocation, target));
        Ok(())
    }

    /// Takes out of `affected` the value that `node` copies whole, if it is there. In `a[i] = a[i] * 2`, Python holds
    /// the product until the assignment is over.
    pub(super) fn take_assigned(&self, node: &Node, affected: &mut Versions) -> Option<Arc<Version>> {
        let (source, 0) = node.copied_run().filter(|_| !affected.is_empty())? else { return None };
        let own = source.node(&self.key)?;
        let is_whole = own.dtype == node.dtype && own.shape == node.shape && own.dense == node.dense;
        let position = affected.iter().position(|other| is_whole && Arc::ptr_eq(other, source))?;
        Some(affected.swap_remove(position))
    }

    /// Has `assigned` read its elements from `target` in `out`, which now holds them, so that it never needs storing.
    pub(super) fn read_back(&mut self, assigned: &Arc<Version>, out: &Allocation, target: Pattern) {
        let (version, map) = (out.current.ro(&self.key).clone(), Some(Box::new(target.map)));
        let Some(node) = assigned.node_mut(&mut self.key) else { return };
        let view = View { version, map, unit: target.unit as u8, dtype: node.dtype, cast: node.dtype };
        node.op = Op::Apply(&COPY, Signature { dtype: node.dtype, variant: 0 });
        node.operands = [Operand::View(view)].into_iter().collect();
        assigned.node(&self.key).inspect(|node| node.refresh_estimate(&self.key));
        self.unlinked.push(&self.key, assigned);
        self.limits.last_store = self.limits.clock();
    }

    /// Writes the second of `inputs` at the offsets in the first, where the third is true.
    pub fn scatter(&mut self, out: &Array, how: Scatter, shape: &[usize], inputs: &[Input; 3]) -> Result<()> {
        let (stream, window) = (out.device().current_stream(), window_of(out));
        if !how.serves(out) {
            bail!(Type, "an atomic scatter ({how:?}) cannot update these elements of {}", out.dtype);
        }
        let operands = self.operands(inputs, shape, &stream)?;
        let buffer = self.writable(out, &stream)?;
        let Plan { mut fused, roots, leaves, .. } = self.plan_operands(&stream, shape, &operands)?;
        if self.conflicts(&leaves, shape, &buffer, &pattern_of(out).footprint(0, out.shape()), None) {
            let copies =
                inputs.iter().map(|input| input.array().map(|array| self.stored_copy(array)).transpose());
            let copies: Vec<Option<Array>> = copies.collect::<Result<_>>()?;
            let input =
                |i: usize| copies[i].as_ref().map_or(inputs[i], |copy| Input::Array(copy, inputs[i].dtype()));
            return self.scatter(out, how, shape, &[0, 1, 2].map(input));
        }
        fused.scatter(how, &buffer, &window, [roots[0], roots[1], roots[2]]);
        let order = common_order(
            shape.len(),
            operands[0].view().and_then(|view| Some(&view.map.as_ref()?.strides[..])).into_iter(),
        );
        // SAFETY: the kernel clamps its offsets to the window, none of which it reads.
        unsafe { fused.map_along(order, &stream) }
    }

    fn stored_copy(&mut self, array: &Array) -> Result<Array> {
        let layout = array.layout.dense_like(array.dtype)?;
        let allocation =
            self.record_call(&Call::copy(&[array.into()], array.dtype), array.device(), &layout, false)?;
        let copy = Array::new(allocation, layout, array.dtype);
        self.launch_arrays(&[&copy])?;
        Ok(copy)
    }

    /// The live values that a write to `footprints` in `version` could change.
    pub(super) fn affected_by<'a>(
        &self,
        version: &Arc<Version>,
        footprints: impl Iterator<Item = &'a Footprint> + Clone,
    ) -> Versions {
        let mut readers = self.readers(version);
        if readers.is_empty() {
            return readers;
        }
        if readers.len() <= MAX_SPARED_READERS {
            let is_reached = |node: &Node| footprints.clone().any(|written| node.may_read(version, written));
            readers.retain(|reader| reader.node(&self.key).is_some_and(is_reached));
        }
        self.holders(readers, &[])
    }

    /// Whether a kernel over `shape` that writes `footprint` in `buffer` reads any of it, other than through
    /// the pattern `in_step`. It goes by address, since two imports can be the same memory.
    pub(super) fn conflicts(
        &self,
        leaves: &[Leaf],
        shape: &[usize],
        buffer: &Buffer,
        footprint: &Footprint,
        in_step: Option<&Pattern>,
    ) -> bool {
        let end = footprint.end();
        leaves.iter().any(|leaf| {
            let read = leaf.version.buffer(&self.key).expect("leaves are stored");
            let base = read.address_at(0).wrapping_sub(buffer.address_at(0)) as isize;
            base < end
                && Footprint::run(base, read.bytes as isize).may_overlap(footprint)
                && leaf.pattern.as_ref().is_none_or(|pattern| {
                    !(base == 0 && Some(pattern) == in_step)
                        && pattern.footprint(base, shape).may_overlap(footprint)
                })
        })
    }
}

/// A body that copies `footprint`, all of whose measures are multiples of `unit`, between two buffers.
fn copy_footprint(from: &Buffer, to: &Buffer, footprint: &Footprint, unit: usize) -> Fused {
    let run = (unit as isize, footprint.width / unit as isize);
    let (strides, shape): (Vec<isize>, Vec<usize>) =
        footprint.axes.iter().rev().chain([&run]).map(|&(stride, extent)| (stride, extent as usize)).unzip();
    let map = IndexMap::in_units(&shape, footprint.start, &strides, unit);
    let dtype = [DType::U8, DType::U16, DType::U32, DType::U64][unit.trailing_zeros() as usize];
    let mut copy = Fused::new(&shape);
    let word = copy.read(from, &map, dtype, unit);
    copy.write(to, &map, unit, word);
    copy
}
