//! Products.
//!
//! Factors are grouped in ways that a loop never would, so a plain partial product of floats could overflow
//! where no running one does, and then turn a zero into NaN. Their state is therefore a number near one and a
//! power of two.

use cupric_core::build::{Value, select};
use cupric_core::{DType, Element, Reducer, Scalar, State, Symmetry};
use smallvec::smallvec;

use super::reducers::{tree, widest, with_initial};

/// A double with this exponent is normal, and so is its reciprocal.
pub const MAX_EXPONENT: i64 = 1022;
pub const EXPONENT_BIAS: i64 = 1023;
const EXPONENT_MASK: i64 = 0x7ff;
pub const FRACTION_BITS: i64 = 52;

/// A double holds the product of this many singles, or of twice this many normalised doubles.
const SINGLES: usize = 4;
const NORMALISED: usize = 8;

pub static PROD: Reducer = Reducer {
    name: "prod",
    indexed: false,
    symmetry: Symmetry::None,
    empty: |dtype| {
        let exponent = dtype.is_inexact().then(|| Scalar::int(DType::I64, 0));
        [Scalar::int(widest(dtype), 1)].into_iter().chain(exponent).collect()
    },
    batch,
    merge,
    finish,
};

/// Multiplies, except that an exact one changes nothing: a complex product would turn infinities into NaN.
fn times(a: Value, b: Value) -> Value {
    if a.dtype().is_complex() { select(a.eq(1), b, select(b.eq(1), a, a * b)) } else { a * b }
}

/// `value` times the power of two that has this biased exponent.
pub fn scaled(value: Value, biased: Value) -> Value {
    let power = (biased << FRACTION_BITS).bitcast(DType::F64);
    value.map_parts(|part| part * power)
}

/// A number near one and a biased exponent, which means nothing for zeros, infinities and NaN.
fn normalised(value: Value) -> [Value; 2] {
    let exponent_of = |part: Value| (part.bitcast(DType::I64) >> FRACTION_BITS) & EXPONENT_MASK;
    let biased = match value.dtype().is_complex() {
        true => exponent_of(value.re()).max(exponent_of(value.im())),
        false => exponent_of(value),
    };
    let biased = biased.min(EXPONENT_BIAS + MAX_EXPONENT);
    [scaled(value, biased.like(2 * EXPONENT_BIAS) - biased), biased]
}

/// The product of the valid factors, or one, and whether there are any. Unlike [`times`] it looks at no value, so it
/// costs nothing more where all are known to be valid.
fn product(factors: &[[Value; 2]]) -> [Value; 2] {
    tree(factors, &|[a, has_a], [b, has_b]| match a.dtype().is_complex() {
        true => [select(has_a, select(has_b, a * b, a), b), has_a | has_b],
        false => [a * b, has_a | has_b],
    })
}

/// The state of one number.
fn state(value: Value) -> State {
    let [value, biased] = normalised(value);
    smallvec![value, biased - EXPONENT_BIAS]
}

fn batch(batch: &[Element]) -> State {
    let dtype = batch[0].value.dtype();
    let factor = |&Element { valid, value, .. }| [select(valid, value.cast(widest(dtype)), 1), valid];
    let factors: Vec<[Value; 2]> = batch.iter().map(factor).collect();
    if !dtype.is_inexact() {
        return smallvec![product(&factors)[0]];
    }
    let size = if dtype.real() == DType::F64 { 1 } else { SINGLES };
    let states = factors.chunks(NORMALISED * size).map(|factors| -> State {
        let groups = factors.chunks(size).map(product).map(|[value, valid]| (normalised(value), valid));
        let (groups, exponents): (Vec<_>, Vec<_>) =
            groups.map(|([value, biased], valid)| ([value, valid], biased)).unzip();
        smallvec![product(&groups)[0], tree(&exponents, &|a, b| a + b) - EXPONENT_BIAS * groups.len() as i64]
    });
    states.reduce(|a, b| merge(&a, &b)).expect("a batch is not empty")
}

fn merge(a: &[Value], b: &[Value]) -> State {
    let product = times(a[0], b[0]);
    if a.len() == 1 {
        return smallvec![product];
    }
    let product = state(product);
    smallvec![product[0], product[1] + (a[1] + b[1])]
}

fn finish(product: &[Value], scalars: &[Value]) -> Value {
    if product.len() == 1 {
        return with_initial(product[0], scalars, times);
    }
    let product = scalars.iter().fold(State::from_slice(product), |product, initial| {
        merge(&state(initial.cast(product[0].dtype())), &product)
    });
    let exponent = product[1].max(-2 * MAX_EXPONENT).min(2 * MAX_EXPONENT);
    let half = exponent >> 1;
    scaled(scaled(product[0], half + EXPONENT_BIAS), exponent - half + EXPONENT_BIAS)
}
