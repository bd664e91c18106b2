//! Functions of how floats are represented.

use cupric_core::build::{Value, select};
use cupric_core::ufunc::Output::{Always, Same};
use cupric_core::ufunc::{EVERY, FLOATS};
use cupric_core::{DType, ufunc};

ufunc!(ISFINITE, isfinite, "Whether x is neither infinite nor NaN.", EVERY.to_bool(), |x| x.is_finite());
ufunc!(ISINF, isinf, "Whether x, or either part of it, is infinite.", EVERY.to_bool(), |x| is_infinite(x));
ufunc!(ISNAN, isnan, "Whether x, or either part of it, is NaN.", EVERY.to_bool(), |x| x.is_nan());
ufunc!(SIGNBIT, signbit, "Whether the sign bit is set, as it is in -0.", FLOATS.to_bool().unwidened(), |x| {
    bits(x).ge(sign_bit(x))
});
ufunc!(COPYSIGN, copysign, "|x| with the sign of y.", FLOATS.unwidened(), |x, y| {
    ((bits(x) & (sign_bit(x) - 1)) | (bits(y) & sign_bit(y))).bitcast(x.dtype())
});
ufunc!(
    NEXTAFTER,
    nextafter,
    "The float next to x in the direction of y.",
    FLOATS.unwidened(),
    |x, y| step(x, y),
    cost = 8
);
ufunc!(SPACING, spacing, "The distance from x to the next float.", FLOATS.unwidened(), |x| gap(x), cost = 8);
ufunc!(
    MODF,
    modf,
    "The fractional and the whole part, each with the sign of x.",
    FLOATS.to(&[Same, Same]),
    |x| [select(is_infinite(x), 0, x - x.trunc()).copysign(x), x.trunc()],
    cost = 4
);
ufunc!(
    FREXP,
    frexp,
    "The fraction in [0.5, 1) and the exponent of two whose product is x.",
    FLOATS.to(&[Same, Always(DType::I32)]),
    |x| [split(x).0, split(x).1],
    cost = 10
);
ufunc!(LDEXP, ldexp, "x * 2**n.", FLOATS.by(&[DType::I32, DType::I64]), |x, n| scale(x, n), cost = 20);

pub(super) fn is_infinite(x: Value) -> Value {
    match x.dtype() {
        dtype if dtype.is_complex() => is_infinite(x.re()) | is_infinite(x.im()),
        dtype if dtype.is_float() => x.abs().eq(f64::INFINITY),
        _ => !x.is_finite(),
    }
}

fn bits(x: Value) -> Value {
    x.bitcast(x.dtype().unsigned())
}

fn sign_bit(x: Value) -> u64 {
    1 << (8 * x.dtype().size() - 1)
}

/// Floats of one sign are in the order of their bits.
fn step(x: Value, toward: Value) -> Value {
    let outward = toward.gt(x) ^ x.lt(0);
    let from_zero = (bits(toward) & sign_bit(x)) | 1;
    let next = select(x.eq(0), from_zero, select(outward, bits(x) + 1, bits(x) - 1)).bitcast(x.dtype());
    select(x.is_nan() | toward.is_nan(), f64::NAN, select(x.eq(toward), toward, next))
}

fn gap(x: Value) -> Value {
    let infinity = x.like(f64::INFINITY);
    // NumPy and ml_dtypes measure in different directions for different types.
    let toward = match x.dtype() {
        DType::F16 => infinity,
        DType::BF16 => infinity.copysign(x),
        _ => select(x.lt(0), -infinity, infinity),
    };
    select(x.is_finite(), step(x, toward).widen() - x.widen(), f64::NAN)
}

/// The number of fraction bits and the exponent's bias, of `F32` or `F64`.
fn format(dtype: DType) -> (i32, i32) {
    if dtype == DType::F32 { (23, 127) } else { (52, 1023) }
}

fn split(x: Value) -> (Value, Value) {
    const LIFT: i32 = 64;
    let (fraction_bits, bias) = format(x.dtype());
    let subnormal = x.abs().lt(2f64.powi(1 - bias));
    let normal = bits(select(subnormal, x * 2f64.powi(LIFT), x));
    let field = normal.like(2 * bias + 1) << fraction_bits;
    let fraction = ((normal & !field) | bits(x.like(0.5))).bitcast(x.dtype());
    // Zero has the least field, which wraps, and infinity and NaN have the greatest.
    let biased = ((normal >> fraction_bits).cast(DType::I32) & (2 * bias + 1)) - 1;
    let ordinary = biased.bitcast(DType::U32).lt(2 * bias);
    let exponent = biased - select(subnormal, biased.like(bias - 2 + LIFT), bias - 2);
    (select(ordinary, fraction, x), select(ordinary, exponent, 0))
}

/// Multiplies by two powers of two, of which only the second can round.
fn scale(x: Value, n: Value) -> Value {
    let (fraction_bits, bias) = format(x.dtype());
    let limit = |n: Value, bound: i32| n.max(-bound).min(bound);
    let two_to = |n: Value| ((n + bias).cast(x.dtype().unsigned()) << fraction_bits).bitcast(x.dtype());
    let (fraction, exponent) = split(x);
    let total = limit(exponent + limit(n, 4 * bias).cast(DType::I32), 2 * bias - 4);
    let half = total >> 1;
    fraction * two_to(half) * two_to(total - half)
}
