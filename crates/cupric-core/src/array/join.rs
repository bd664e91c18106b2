//! Puts many arrays end to end in a few launches.

use smallvec::SmallVec;

use crate::template::{SMALL, Slab, join};
use crate::{Array, DType, Layout, Result, Tuple, bail, graph};

/// This many launches cost no more than uploading a table.
const FEW: usize = 4;

/// Shorter runs than this, written apart, would touch each of the GPU's sectors several times.
const SHORT_RUN_BYTES: usize = 64;

impl Array {
    /// A new array with a dense `layout`, which `parts` fill end to end along `axis`. They are cast to `dtype`.
    ///
    /// A large part is copied by a kernel of its own, into which its pending work fuses, and so are a few long
    /// columns together. The rest share one.
    pub fn join(parts: &[&Array], axis: usize, layout: Layout, dtype: DType) -> Result<Array> {
        let agrees = |part: &&Array| {
            let same = |other: usize| other == axis || part.shape()[other] == layout.shape[other];
            part.ndim() == layout.shape.len() && axis < part.ndim() && (0..part.ndim()).all(same)
        };
        let total = || parts.iter().fold(0, |total: usize, part| total.saturating_add(part.shape()[axis]));
        if parts.is_empty() || !parts.iter().all(agrees) || total() != layout.shape[axis] {
            bail!(Value, "the parts do not fill shape {} along axis {axis}", Tuple(&layout.shape));
        }
        let device = parts[0].device();
        parts.iter().try_for_each(|part| part.check_device(device))?;
        let bytes = super::bytes_of_new(&layout, dtype)?;

        let (extent, stride) = (layout.shape[axis], layout.strides[axis] as usize);
        let interleaves = device.runs_grids()
            && layout.size() > SMALL
            && extent * stride < bytes
            && parts.iter().any(|part| (1..SHORT_RUN_BYTES).contains(&(part.shape()[axis] * stride)));
        // Such a part takes longer to copy than a launch does.
        let large_bytes = if device.runs_grids() { 16 << 20 } else { 256 << 10 };
        let is_small = |part: &Array| interleaves || part.nbytes() < large_bytes;
        let are_columns =
            stride == dtype.size() && extent == parts.len() && graph::are_columns(parts, extent * stride);
        let uses_table =
            !are_columns && (interleaves || parts.iter().filter(|part| is_small(part)).count() > FEW);
        if uses_table && bytes > large_bytes {
            // Storing the parts may free what they are made from, so it comes before the result is allocated.
            let small =
                Vec::from_iter(parts.iter().copied().filter(|part| is_small(part) && part.dtype == dtype));
            graph::with(|graph| graph.locate_all(&small, &device.current_stream()))?;
        }

        let joined = Array::empty(device, layout, dtype)?;
        let (mut tabled, mut start) = (Vec::new(), 0);
        for &part in parts.iter().filter(|part| part.size() > 0) {
            if uses_table && is_small(part) {
                tabled.push((if part.dtype == dtype { part.clone() } else { part.astype(dtype)? }, start));
            } else {
                joined.narrow(axis, start, part.shape()[axis])?.assign(part)?;
            }
            start += part.shape()[axis];
        }
        if !tabled.is_empty() {
            joined.assign_slabs(axis, &tabled)?;
        }
        Ok(joined)
    }

    fn assign_slabs(&self, axis: usize, parts: &[(Array, usize)]) -> Result<()> {
        let stream = self.device().current_stream();
        let arrays: SmallVec<[&Array; 8]> = parts.iter().map(|(part, _)| part).collect();
        graph::with(|graph| {
            let places = graph.locate_all(&arrays, &stream)?;
            let slabs = parts.iter().zip(&places).map(|((part, start), (buffer, offset))| Slab {
                buffer,
                layout: Layout { offset: *offset, ..part.layout().clone() },
                start: *start,
            });
            let buffer = graph.writable(self, &stream)?;
            // SAFETY: `join` has matched the parts with this new array, which is none of them.
            unsafe {
                join(&stream, &buffer, &self.layout, self.dtype.size(), axis, &slabs.collect::<Vec<_>>())
            }
        })
    }
}
