//! The kernel of `cupric.scipy.interpolate.BSpline`.

use cupric_scipy::spline;
use pyo3::prelude::*;

use crate::convert::ArrayLike;
use crate::error::Result;
use crate::ndarray::NdArray;

/// The derivative of order `nu` of a real spline at each point, as a vector.
#[pyfunction]
fn evaluate_bspline(
    t: ArrayLike<'_>,
    c: ArrayLike<'_>,
    x: ArrayLike<'_>,
    k: usize,
    nu: usize,
) -> Result<NdArray> {
    Ok(NdArray::new(spline::evaluate(&t, &c, &x, k, nu)?))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: evaluate_bspline, solve_band, solve_tridiagonal)
}

/// Solves a tridiagonal system with a unit diagonal, unless the device does better in parallel.
#[pyfunction]
fn solve_tridiagonal(
    below: ArrayLike<'_>,
    above: ArrayLike<'_>,
    right: ArrayLike<'_>,
) -> Result<Option<NdArray>> {
    Ok(cupric_scipy::banded::solve_tridiagonal(&below, &above, &right)?.map(NdArray::new))
}

/// Solves banded equations by least squares, unless the device does better in parallel.
#[pyfunction]
fn solve_band<'py>(
    columns: ArrayLike<'py>,
    entries: ArrayLike<'py>,
    right: ArrayLike<'py>,
    width: usize,
) -> Result<Option<NdArray>> {
    Ok(cupric_scipy::banded::solve_band(&columns, &entries, &right, width)?.map(NdArray::new))
}
