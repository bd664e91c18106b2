//! The solvers behind `cupric.scipy.linalg`.

use cupric::solver::{self, Attempt};
use cupric_scipy::substitution::{self, Triangle};
use pyo3::prelude::*;

use crate::convert::{ArrayLike, Dtype};
use crate::error::Result;
use crate::ndarray::NdArray;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: factor_lu, solve_lower, substitute_on_cpu, row_destinations, hadamard)
}

#[pyfunction]
fn hadamard(side: usize, dtype: Option<Dtype>) -> Result<NdArray> {
    Ok(NdArray::new(cupric_scipy::linalg::hadamard(side, Dtype::of(dtype).unwrap_or(cupric::DType::F64))?))
}

/// Returns both triangles of square matrices, the swaps counted from one, and which matrices are singular.
#[pyfunction]
fn factor_lu(a: ArrayLike<'_>) -> Result<(NdArray, NdArray, NdArray)> {
    let Attempt { result: [triangles, swaps], failed } = solver::lu(&a)?;
    Ok([triangles, swaps, failed].map(NdArray::new).into())
}

/// Returns the `x` of `tril(a) @ x == b`, for stacks of one shape and dtype.
#[pyfunction]
fn solve_lower(a: ArrayLike<'_>, b: ArrayLike<'_>) -> Result<NdArray> {
    Ok(NdArray::new(solver::solve_lower(&a, &b)?))
}

/// Solves with one triangle of `a`, if the CPU's plain loop suits the system.
#[pyfunction]
fn substitute_on_cpu(
    a: ArrayLike<'_>,
    b: ArrayLike<'_>,
    is_lower: bool,
    is_unit: bool,
) -> Result<Option<NdArray>> {
    Ok(substitution::substitute(&a, &b, Triangle { is_lower, is_unit })?.map(NdArray::new))
}

/// Returns where each row ends up after the swaps of an LU factorisation.
#[pyfunction]
fn row_destinations(swaps: ArrayLike<'_>, rows: usize) -> Result<NdArray> {
    Ok(NdArray::new(cupric_scipy::linalg::destinations(&swaps, rows)?))
}
