//! Scans and tallies. Each launches at once, with its pending operands fused in.

use cupric_ir::{DType, Scalar};

use crate::graph::{self, Allocation};
use crate::layout::{common_order, normalize_axis};
use crate::template::Combiner;
use crate::{Array, Layout, Order, Reducer, Result};

/// Past this many floats, the CPU's kernels gain more from threads and fusion than their launches cost.
const MOST_LOOPED_FLOATS: usize = 1 << 16;

impl Array {
    /// What `reducer` gives for each leading part of `axis`, with the elements cast to `dtype`. The result has
    /// that dtype, and this array's order of axes.
    pub fn scan(&self, reducer: &'static Reducer, axis: isize, dtype: DType) -> Result<Array> {
        let axis = normalize_axis(axis, self.ndim())?;
        let order = common_order(self.ndim(), [self.strides()].into_iter());
        let layout = Layout::dense_along(self.shape(), dtype, order.iter().copied())?;
        if self.size() == 0 {
            return Array::empty(self.device(), layout, dtype);
        }
        let buffer = graph::with(|graph| graph.scan(self, Combiner { reducer, dtype }, &order, axis))?;
        Ok(Array::new(Allocation::stored(buffer), layout, dtype))
    }

    /// [`Array::scan`] with a reducer that adds. On the CPU, nothing beats a plain loop at 64-bit integers, or at few floats.
    pub fn scan_sums(&self, sum: &'static Reducer, axis: isize, dtype: DType) -> Result<Array> {
        let is_along_rows = normalize_axis(axis, self.ndim())? + 1 == self.ndim()
            && self.layout.is_contiguous(self.dtype, Order::C);
        let suits_loop = match dtype {
            DType::F32 | DType::F64 => self.size() <= MOST_LOOPED_FLOATS,
            _ => matches!(dtype, DType::I64 | DType::U64),
        };
        if is_along_rows && suits_loop && self.size() > 0 && !self.device().runs_grids() {
            return self.sum_rows_on_host(dtype);
        }
        self.scan(sum, axis, dtype)
    }

    /// For each of `count` bins, how many of these integers name it, as `I64`, or else the `F64` sum of their
    /// `weights`, which are broadcast to this array. Integers that name no bin are left out.
    ///
    /// On a GPU the weights are added in no fixed order.
    pub fn tally(&self, weights: Option<&Array>, count: usize) -> Result<Array> {
        let dtype = if weights.is_some() { DType::F64 } else { DType::I64 };
        let layout = Layout::dense(&[count], dtype, Order::C)?;
        let totals = Array::filled(self.device(), layout, Scalar::int(dtype, 0))?;
        if self.size() == 0 || count == 0 {
            return Ok(totals);
        }
        if self.device().runs_grids() {
            let order = common_order(self.ndim(), [self.strides()].into_iter());
            graph::with(|graph| graph.tally(&totals, self, weights, &order))?;
        } else {
            self.tally_on_host(weights, &totals)?;
        }
        Ok(totals)
    }
}
