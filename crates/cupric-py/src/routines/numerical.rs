//! The kernels behind convolution, interpolation, histograms and polynomials.

use cupric::reduce::{self, Over};
use cupric::{DType, Input, histogram, numerical, polynomial, ufuncs};
use pyo3::prelude::*;

use crate::convert::{ArrayLike, Held, cast_rule, integer};
use crate::cuda::PyDevice;
use crate::error::Result;
use crate::ndarray::{NdArray, Object};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: convolve, correlate, interp, i0, nan_to_num, nan_position)?;
    add_functions!(module: sinc, isclose_alike, window)?;
    add_functions!(module: bins_among, even_bins, polyval, poly_powers, poly_from_roots, polydiv)
}

#[pyfunction]
fn convolve(a: ArrayLike<'_>, v: ArrayLike<'_>, mode: &str) -> Result<NdArray> {
    Ok(NdArray::new(numerical::convolve(&a, &v, mode.parse()?)?))
}

#[pyfunction]
fn correlate(a: ArrayLike<'_>, v: ArrayLike<'_>, mode: &str) -> Result<NdArray> {
    Ok(NdArray::new(numerical::correlate(&a, &v, mode.parse()?)?))
}

/// A value that stands in for some elements of a result, and so must be of their kind.
fn substitute<'a>(operation: &str, held: &'a Held, dtype: DType) -> Result<Input<'a>> {
    cast_rule(operation, held.operand().ty(), dtype, "same_kind")?;
    held.input(operation, dtype)
}

#[pyfunction]
fn interp(
    x: ArrayLike<'_>,
    xp: ArrayLike<'_>,
    fp: ArrayLike<'_>,
    left: Option<&Object<'_>>,
    right: Option<&Object<'_>>,
) -> Result<NdArray> {
    let dtype = if fp.dtype().is_complex() { DType::C128 } else { DType::F64 };
    let [left, right] = [left, right].map(|end| end.map(|end| Held::new(end.as_borrowed())).transpose());
    let ends = [left?, right?];
    let [left, right] =
        ends.each_ref().map(|end| end.as_ref().map(|end| substitute("interp", end, dtype)).transpose());
    Ok(NdArray::result(numerical::interp(&x, &xp, &fp, left?, right?)?))
}

#[pyfunction]
fn i0(x: ArrayLike<'_>) -> Result<NdArray> {
    Ok(NdArray::new(numerical::i0(&*x)?))
}

#[pyfunction]
fn sinc(x: ArrayLike<'_>) -> Result<NdArray> {
    Ok(NdArray::result(ufuncs::sinc(&*x)?))
}

#[pyfunction]
fn isclose_alike(a: &NdArray, b: &NdArray, rtol: f64, atol: f64) -> Result<Option<NdArray>> {
    Ok(numerical::isclose_alike(&a.array, &b.array, rtol, atol)?.map(NdArray::result))
}

/// Returns `length` samples of a profile, whose `operands` are its center, its reach and its parameters.
#[pyfunction]
fn window(
    profile: &str,
    length: &Object<'_>,
    operands: Vec<Object<'_>>,
    device: Option<&Object<'_>>,
) -> Result<NdArray> {
    PyDevice::within(device, || {
        let held: Vec<Held> =
            operands.iter().map(|each| Held::new(each.as_borrowed())).collect::<Result<_>>()?;
        let inputs: Vec<Input> =
            held.iter().map(|each| substitute("window", each, DType::F64)).collect::<Result<_>>()?;
        Ok(NdArray::new(numerical::window(profile.parse()?, integer(length)?.max(0) as usize, &inputs)?))
    })
}

#[pyfunction]
fn nan_to_num(
    x: ArrayLike<'_>,
    nan: &Object<'_>,
    posinf: &Object<'_>,
    neginf: &Object<'_>,
) -> Result<NdArray> {
    let [nan, posinf, neginf] = [nan, posinf, neginf].map(|value| Held::new(value.as_borrowed()));
    let held = [nan?, posinf?, neginf?];
    let [nan, posinf, neginf] =
        held.each_ref().map(|value| substitute("nan_to_num", value, x.dtype().real()));
    Ok(NdArray::result(numerical::nan_to_num(&x, [nan?, posinf?, neginf?])?))
}

/// `nanargmin` if `least`, else `nanargmax`.
#[pyfunction]
fn nan_position<'py>(
    a: ArrayLike<'py>,
    least: bool,
    axis: Option<isize>,
    out: Option<&Bound<'py, NdArray>>,
    keepdims: bool,
) -> Result<Object<'py>> {
    let name = if least { "nanargmin" } else { "nanargmax" };
    out.map_or(Ok(()), |out| cast_rule(name, out.get().array.dtype(), DType::I64, "safe"))?;
    let axes = axis.filter(|axis| a.ndim() > 0 || !matches!(axis, 0 | -1)).map(|axis| [axis]);
    let over = Over { axes: axes.as_ref().map(|axes| &axes[..]), keepdims, ..Over::all() };
    let positions = if least { reduce::nanargmin(&a, over) } else { reduce::nanargmax(&a, over) };
    NdArray::deliver(a.0.py(), name, NdArray::result(positions?), out)
}

#[pyfunction]
fn bins_among(values: ArrayLike<'_>, edges: ArrayLike<'_>) -> Result<NdArray> {
    Ok(NdArray::new(histogram::bins_among(&values, &edges)?))
}

#[pyfunction]
fn even_bins(values: ArrayLike<'_>, edges: ArrayLike<'_>, low: f64, high: f64) -> Result<Option<NdArray>> {
    Ok(histogram::even_bins(&values, &edges, low, high)?.map(NdArray::new))
}

#[pyfunction]
fn polyval(coefficients: ArrayLike<'_>, x: ArrayLike<'_>) -> Result<NdArray> {
    Ok(NdArray::result(polynomial::evaluate(&coefficients, &x)?))
}

#[pyfunction]
fn poly_powers(x: ArrayLike<'_>, degree: usize) -> Result<NdArray> {
    Ok(NdArray::new(polynomial::powers(&x, degree)?))
}

#[pyfunction]
fn poly_from_roots(roots: ArrayLike<'_>) -> Result<NdArray> {
    Ok(NdArray::new(polynomial::from_roots(&roots)?))
}

#[pyfunction]
fn polydiv(u: ArrayLike<'_>, v: ArrayLike<'_>) -> Result<(NdArray, NdArray)> {
    Ok(polynomial::divide(&u, &v)?.map(NdArray::new).into())
}
