//! The CPU's search for extremes, where one loop keeps up with memory and lanes do not.

use cupric_cpu::extremes::{Search, Spaced, Wanted};
use smallvec::SmallVec;

use crate::graph::{self, unit_of};
use crate::{Array, Reduction, Result};

/// Shorter runs do not fill the loop's vectors.
const LEAST_RUN_BYTES: usize = 256;

/// A pending operand of up to this size is stored first. It stays in a cache, and spares a reduction's many launches.
const MOST_STORED_BYTES: usize = 2 << 20;

impl Reduction<'_> {
    /// The result of a reducer that finds what is `wanted`, if the operand is on the CPU in long runs.
    pub fn search_on_host(&self, wanted: Wanted, is_least: bool, keepdims: bool) -> Result<Option<Array>> {
        let (operand, device) = (self.operand, self.operand.device());
        let is_plain = !device.runs_grids()
            && self.mask.is_none()
            && self.scalars.is_empty()
            && operand.size() > 0
            && !operand.dtype.is_complex()
            && (self.element == operand.dtype || wanted == Wanted::Truth)
            && unit_of(operand) == operand.dtype.size();
        let Some(search) = is_plain.then(|| self.as_search(wanted, is_least)).flatten() else {
            return Ok(None);
        };
        crate::layout::check_work(operand.shape())?;
        let is_worth_storing = operand.allocation.bytes <= MOST_STORED_BYTES.min(2 * operand.nbytes());
        if !is_worth_storing && !graph::with(|graph| Ok(graph.is_stored(operand)))? {
            return Ok(None);
        }
        let results = Array::empty(device, self.layout(keepdims)?, self.result)?;
        // SAFETY: the search covers the operand's aligned elements, and has a line for each result.
        let run = move |reads: &[u64], writes: &[u64]| unsafe { search.run(reads[0], writes[0]) };
        device.call_host(self.reducer.name, &[operand], &[&results], run)?;
        Ok(Some(results))
    }

    fn as_search(&self, wanted: Wanted, is_least: bool) -> Option<Search> {
        let (shape, dtype) = (self.operand.shape(), self.operand.dtype);
        let order = self.order();
        let axes = |reduced: bool| {
            order.iter().copied().filter(move |&axis| self.reduces(axis) == reduced && shape[axis] > 1)
        };
        // Positions count in C order.
        if wanted == Wanted::Position && !axes(true).rev().is_sorted() {
            return None;
        }
        let only = |spaced: &[Spaced]| match *spaced {
            [] => Some(Spaced { count: 1, step: 0 }),
            [only] => Some(only),
            _ => None,
        };
        let reduced = self.merged(axes(true));
        let (run, runs) = reduced.split_first()?;
        let (runs, lines) = (only(runs)?, only(&self.merged(axes(false)))?);
        (run.step == dtype.size() as isize && run.count * dtype.size() >= LEAST_RUN_BYTES).then_some(Search {
            dtype,
            is_least,
            wanted,
            lines,
            runs,
            len: run.count,
        })
    }

    /// These axes, each joined to the one before if it continues that.
    fn merged(&self, axes: impl Iterator<Item = usize>) -> SmallVec<[Spaced; 4]> {
        let mut merged = SmallVec::<[Spaced; 4]>::new();
        for axis in axes {
            let (count, step) = (self.operand.shape()[axis], self.operand.strides()[axis]);
            match merged.last_mut() {
                Some(last) if last.step.checked_mul(last.count as isize) == Some(step) => last.count *= count,
                _ => merged.push(Spaced { count, step }),
            }
        }
        merged
    }
}
