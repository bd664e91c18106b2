//! The CPU's substitution for one right side. It reads the triangle once, where it lies, whereas the solver first
//! copies the whole matrix, which takes several times as long.

use cupric::DType::{F32, F64};
use cupric::{Array, Layout, Order, Result};

use crate::loops::{self, elements, elements_mut, widest};

/// Partial sums of a row, which are enough to keep the vector units busy.
const LANES: usize = 16;

/// Which part of a square matrix is read.
#[derive(Clone, Copy)]
pub struct Triangle {
    pub is_lower: bool,
    /// Whether the diagonal is taken to be ones.
    pub is_unit: bool,
}

/// Solves with a `triangle` of `a` in double precision. `None` unless this is the CPU, `a` is one real matrix with
/// contiguous rows or columns, and `b` is one column like it.
pub fn substitute(a: &Array, b: &Array, triangle: Triangle) -> Result<Option<Array>> {
    let (dtype, size) = (a.dtype(), a.dtype().size() as isize);
    let (&[side, columns], &[down, across]) = (a.shape(), a.strides()) else { return Ok(None) };
    let suits = loops::suit(a.device())
        && matches!(dtype, F32 | F64)
        && (columns, b.shape(), b.dtype()) == (side, &[side, 1], dtype)
        && (down == size || across == size)
        && (down | across | a.layout().offset) % size == 0;
    if !suits || side == 0 {
        return Ok(None);
    }
    let (by_rows, step) = if across == size { (true, down) } else { (false, across) };
    let solve = if dtype == F32 { solve::<f32> } else { solve::<f64> };
    let x = b.copy_as(Layout::dense(b.shape(), F64, Order::C)?, F64)?;
    a.device().call_host("substitute", &[a], &[&x], move |reads, writes| {
        // SAFETY: the matrix has these aligned lines, and `x` is new and dense.
        unsafe { solve(reads[0], step, by_rows, triangle, elements_mut(writes[0], side)) }
    })?;
    Ok(Some(if dtype == F64 { x } else { x.astype(dtype)? }))
}

/// # Safety
/// From `first` on there is a row, or else a column, as long as `x` at every `step` bytes.
unsafe fn solve<T: Copy + Into<f64>>(
    first: u64,
    step: isize,
    by_rows: bool,
    triangle: Triangle,
    x: &mut [f64],
) {
    let side = x.len();
    for turn in 0..side {
        let at = if triangle.is_lower { turn } else { side - 1 - turn };
        // SAFETY: the caller's promise.
        let line = unsafe { elements::<T>(first.wrapping_add_signed((step * at as isize) as i64), side) };
        let others = if triangle.is_lower == by_rows { 0..at } else { at + 1..side };
        let (pivot, line) = (if triangle.is_unit { 1.0 } else { line[at].into() }, &line[others.clone()]);
        if by_rows {
            x[at] = (x[at] - dot(line, &x[others])) / pivot;
        } else {
            x[at] /= pivot;
            subtract(line, x[at], &mut x[others]);
        }
    }
}

widest! {
    fn dot<T: Copy + Into<f64>>(row: &[T], x: &[f64]) -> f64 {
        let ((row, row_end), (x, x_end)) = (row.as_chunks::<LANES>(), x.as_chunks::<LANES>());
        let mut sums = [0.0; LANES];
        for (row, x) in row.iter().zip(x) {
            sums = std::array::from_fn(|lane| sums[lane] + row[lane].into() * x[lane]);
        }
        sums.iter().sum::<f64>() + row_end.iter().zip(x_end).map(|(&a, x)| a.into() * x).sum::<f64>()
    }
}

widest! {
    fn subtract<T: Copy + Into<f64>>(column: &[T], factor: f64, x: &mut [f64]) {
        x.iter_mut().zip(column).for_each(|(x, &a)| *x -= a.into() * factor);
    }
}
