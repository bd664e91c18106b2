//! Kernel templates: one element body, and schedules that run it over a shape.
//!
//! The graph describes an element's work as a [`Fused`] body. `map` runs it at every point, and `reduce`
//! combines its results. Each has a schedule of thread blocks for `cuda` and `sim`, and one of loops for
//! `cpu`. Extents, strides, addresses and scalars are parameters, so they compile nothing.

mod axes;
mod body;
mod compact;
mod cuts;
mod describe;
mod direction;
mod divisor;
mod fused;
mod interleave;
mod join;
mod map;
mod points;
mod prefix;
mod reduce;
mod scan;
mod tally;
mod update;

pub(crate) use body::StepId;
pub(crate) use compact::Kept;
pub(crate) use cuts::Bounds;
pub(crate) use direction::Direction;
pub(crate) use fused::{Fused, Window, scalar_args};
pub(crate) use join::{Slab, join};
pub(crate) use reduce::{Member, Reduce, Source};
pub(crate) use scan::{Combiner, Scan};
pub(crate) use tally::Entry;

/// Threads in a block.
const THREADS: usize = 256;

/// The widest access of one thread, in bytes.
pub(crate) const VECTOR_BYTES: usize = 16;

/// Axes that every kernel of the CPU has, since unused ones cost it next to nothing.
const DOMAIN_RANK: usize = 2;

/// Up to this many elements, the launch and the compile cost more than the work, so kernels stay simple.
pub(crate) const SMALL: usize = 1 << 14;
