//! How each reduction combines elements.
//!
//! A batch of a few elements is combined in their own precision, as a tree. States are wider, so that error
//! does not grow with the number of batches.

use cupric_core::build::{IntoValue, Value, constant, select};
use cupric_core::{DType, Element, Kind, Reducer, Scalar, State, Symmetry};
use smallvec::smallvec;

use super::accumulation_dtype;
pub use super::product::PROD;

pub(crate) fn tree<T: Copy>(items: &[T], combine: &impl Fn(T, T) -> T) -> T {
    match items {
        [only] => *only,
        _ => {
            let (left, right) = items.split_at(items.len() / 2);
            combine(tree(left, combine), tree(right, combine))
        }
    }
}

/// Combines `term` of each valid element, with `neutral` in place of the others.
pub(crate) fn fold(
    batch: &[Element],
    neutral: impl IntoValue,
    term: impl Fn(Value) -> Value,
    combine: impl Fn(Value, Value) -> Value,
) -> Value {
    let terms: Vec<Value> =
        batch.iter().map(|element| select(element.valid, term(element.value), neutral)).collect();
    tree(&terms, &combine)
}

/// Combines a total with the `initial` among the scalars, if there is one.
pub(crate) fn with_initial(
    total: Value,
    scalars: &[Value],
    combine: impl Fn(Value, Value) -> Value,
) -> Value {
    scalars.iter().fold(total, |total, initial| combine(initial.cast(total.dtype()), total))
}

/// The widest type of the same kind.
pub(crate) fn widest(dtype: DType) -> DType {
    match dtype.kind() {
        Kind::Float => DType::F64,
        Kind::Complex => DType::C128,
        _ => accumulation_dtype(dtype),
    }
}

fn count(batch: &[Element]) -> Value {
    let ones: Vec<Value> = batch.iter().map(|element| element.valid.cast(DType::I32)).collect();
    tree(&ones, &|a, b| a + b)
}

/// Doubles have no wider type, so their sum carries its rounding error in a second field.
fn empty_sum(dtype: DType) -> State<Scalar> {
    smallvec![Scalar::int(widest(dtype), 0); if dtype.real() == DType::F64 { 2 } else { 1 }]
}

fn batch_sum(batch: &[Element]) -> State {
    let dtype = batch[0].value.dtype();
    let within = match dtype.size() {
        _ if dtype.is_inexact() => dtype.arithmetic(),
        _ if dtype == DType::Bool && batch.len() <= u8::MAX.into() => DType::U8,
        1 | 2 => DType::I32,
        _ => widest(dtype),
    };
    let mut state: State = empty_sum(dtype).into_iter().map(|zero| constant(zero.dtype(), zero)).collect();
    state[0] = fold(batch, 0, |value| value.cast(within), |a, b| a + b).cast(widest(dtype));
    state
}

fn merge_sums(a: &[Value], b: &[Value]) -> State {
    let sum = a[0] + b[0];
    if a.len() == 1 {
        return smallvec![sum];
    }
    // Knuth's two-sum gives the rounding error exactly.
    let from_b = sum - a[0];
    smallvec![sum, (a[1] + b[1]) + ((a[0] - (sum - from_b)) + (b[0] - from_b))]
}

fn total(sum: &[Value]) -> Value {
    // Once a sum is infinite its error is NaN. Subtracting +0, unlike adding it, keeps the sign of a zero.
    let excess = |error: Value| select(error.is_finite(), 0.0 - error, 0);
    sum[1..].iter().fold(sum[0], |sum, error| sum - error.map_parts(excess))
}

fn quotient(sum: &[Value], count: Value) -> Value {
    let total = total(sum);
    total.map_parts(|part| part.cast(DType::F64) / count)
}

pub static SUM: Reducer = Reducer {
    name: "sum",
    indexed: false,
    symmetry: Symmetry::Commutes,
    empty: empty_sum,
    batch: batch_sum,
    merge: merge_sums,
    finish: |sum, scalars| with_initial(total(sum), scalars, |a, b| a + b),
};

/// Its scalar is the number of elements.
pub static MEAN: Reducer = Reducer { name: "mean", finish: |sum, scalars| quotient(sum, scalars[0]), ..SUM };

/// The state is a count and then a sum.
pub static MASKED_MEAN: Reducer = Reducer {
    name: "mean",
    indexed: false,
    symmetry: Symmetry::Commutes,
    empty: |dtype| [Scalar::int(DType::I64, 0)].into_iter().chain(empty_sum(dtype)).collect(),
    batch: |batch| [count(batch).cast(DType::I64)].into_iter().chain(batch_sum(batch)).collect(),
    merge: |a, b| [a[0] + b[0]].into_iter().chain(merge_sums(&a[1..], &b[1..])).collect(),
    finish: |state, _| quotient(&state[1..], state[0].cast(DType::F64)),
};

/// The value that loses to every other in the search for the least, or the greatest.
fn loser<const LEAST: bool>(dtype: DType) -> Scalar {
    let (dtype, infinity) = (dtype.arithmetic(), if LEAST { f64::INFINITY } else { f64::NEG_INFINITY });
    if dtype.is_inexact() {
        return Scalar::complex(dtype, infinity, infinity);
    }
    let (least, greatest) = dtype.integer_range();
    Scalar::int(dtype, if LEAST { greatest } else { least })
}

/// Whether `a` strictly beats `b`. NaN beats every number, and complex numbers go by real part first.
fn beats<const LEAST: bool>(a: Value, b: Value) -> Value {
    let before = |a: Value, b: Value| if LEAST { a.lt(b) } else { a.gt(b) };
    match a.dtype().kind() {
        Kind::Complex => {
            (a.is_nan() | before(a.re(), b.re()) | (a.re().eq(b.re()) & before(a.im(), b.im()))) & !b.is_nan()
        }
        Kind::Float => !withstands::<LEAST>(b, a),
        _ => before(a, b),
    }
}

/// Whether `b` does not beat `a`.
fn withstands<const LEAST: bool>(a: Value, b: Value) -> Value {
    let is_level = || if LEAST { a.le(b) } else { a.ge(b) };
    match a.dtype().kind() {
        Kind::Complex => !beats::<LEAST>(b, a),
        Kind::Float => is_level() | a.is_nan(),
        _ => is_level(),
    }
}

fn better<const LEAST: bool>(a: Value, b: Value) -> Value {
    match a.dtype().kind() {
        Kind::Bool if LEAST => a & b,
        Kind::Bool => a | b,
        Kind::Signed | Kind::Unsigned if LEAST => a.min(b),
        Kind::Signed | Kind::Unsigned => a.max(b),
        Kind::Float => select(a.is_nan() | b.is_nan(), f64::NAN, if LEAST { a.min(b) } else { a.max(b) }),
        Kind::Complex => select(beats::<LEAST>(b, a), b, a),
    }
}

fn best<const LEAST: bool>(batch: &[Element]) -> Value {
    let loser = loser::<LEAST>(batch[0].value.dtype());
    let candidate = |element: &Element| select(element.valid_or_repeat, element.value.widen(), loser);
    tree(&batch.iter().map(candidate).collect::<Vec<_>>(), &better::<LEAST>)
}

const fn extreme<const LEAST: bool>(name: &'static str) -> Reducer {
    Reducer {
        name,
        indexed: false,
        symmetry: Symmetry::Picks,
        empty: |dtype| smallvec![loser::<LEAST>(dtype)],
        batch: |batch| smallvec![best::<LEAST>(batch)],
        merge: |a, b| smallvec![better::<LEAST>(a[0], b[0])],
        finish: |best, scalars| with_initial(best[0], scalars, better::<LEAST>),
    }
}

pub static MIN: Reducer = extreme::<true>("minimum");
pub static MAX: Reducer = extreme::<false>("maximum");
pub static ALL: Reducer = extreme::<true>("all");
pub static ANY: Reducer = extreme::<false>("any");

/// The state is the best value and the least position that has it.
const fn position<const LEAST: bool>(name: &'static str) -> Reducer {
    Reducer {
        name,
        indexed: true,
        symmetry: Symmetry::Picks,
        empty: |dtype| smallvec![loser::<LEAST>(dtype), Scalar::int(DType::I64, i64::MAX.into())],
        batch: |batch| {
            let (dtype, index) = (batch[0].value.dtype(), batch[0].index.map(Value::dtype));
            if !dtype.is_inexact() && dtype.size() <= 2 && index == Some(DType::U16) {
                return position_by_keys::<LEAST>(batch);
            }
            let best = best::<LEAST>(batch);
            let candidate = |element: &Element| {
                let index = element.index.expect("the reducer is indexed");
                select(
                    element.valid_or_repeat & withstands::<LEAST>(element.value.widen(), best),
                    index,
                    last_position(index.dtype()),
                )
            };
            let first = tree(&batch.iter().map(candidate).collect::<Vec<_>>(), &Value::min);
            smallvec![
                best,
                select(
                    first.eq(last_position(first.dtype())),
                    constant(DType::I64, i64::MAX),
                    first.cast(DType::I64)
                )
            ]
        },
        merge: |a, b| {
            let takes_b = beats::<LEAST>(b[0], a[0]) | (withstands::<LEAST>(b[0], a[0]) & b[1].lt(a[1]));
            smallvec![select(takes_b, b[0], a[0]), select(takes_b, b[1], a[1])]
        },
        finish: |state, _| state[1],
    }
}

/// A narrow integer and its place in a batch fit one key, so that a single comparison orders both.
fn position_by_keys<const LEAST: bool>(batch: &[Element]) -> State {
    let (dtype, none) = (batch[0].value.dtype(), loser::<LEAST>(DType::I32));
    let flip = |place: Value| if LEAST { place } else { place ^ u8::MAX as i32 };
    let key = |element: &Element| {
        let place = element.index.expect("the reducer is indexed").cast(DType::I32);
        select(element.valid_or_repeat, element.value.cast(DType::I32) << 8 | flip(place), none)
    };
    let best = tree(&batch.iter().map(key).collect::<Vec<_>>(), &better::<LEAST>);
    smallvec![
        select(best.ne(none), (best >> 8).cast(dtype), loser::<LEAST>(dtype)),
        select(best.ne(none), flip(best & u8::MAX as i32).cast(DType::I64), i64::MAX)
    ]
}

fn last_position(dtype: DType) -> i128 {
    dtype.integer_range().1
}

pub static ARGMIN: Reducer = position::<true>("argmin");
pub static ARGMAX: Reducer = position::<false>("argmax");

fn squared_magnitude(value: Value) -> Value {
    let square = value.re() * value.re();
    if value.dtype().is_complex() { value.im().fma(value.im(), square) } else { square }
}

/// The state is the count, one of the elements, the mean's distance from that pivot, and the sum of squared
/// deviations. Holding the mean in two parts keeps its low digits when it is far larger than the spread.
pub static VAR: Reducer = Reducer {
    name: "var",
    indexed: false,
    symmetry: Symmetry::None,
    empty: |dtype| {
        [DType::F64, widest(dtype), widest(dtype), DType::F64].map(|field| Scalar::int(field, 0)).into()
    },
    batch: |batch| {
        let last = batch[0].value.widen().like(0);
        let pivot = batch
            .iter()
            .rev()
            .fold(last, |later, element| select(element.valid, element.value.widen(), later));
        let count = count(batch).cast(pivot.dtype().real());
        let share = 1.0 / count.max(1);
        let mean = fold(batch, 0, |value| value.widen() - pivot, |a, b| a + b).map_parts(|sum| sum * share);
        let squares = fold(batch, 0, |value| squared_magnitude(value.widen() - pivot - mean), |a, b| a + b);
        [count, pivot, mean, squares].map(|field| field.cast(widest(field.dtype()))).into()
    },
    // The pairwise update of Chan, Golub and LeVeque.
    merge: |a, b| {
        let count = a[0] + b[0];
        let share = b[0] / count.max(1);
        let pivot = select(a[0].eq(0), b[1], a[1]);
        let distance = select(b[0].eq(0), 0, (b[1] - pivot) + (b[2] - a[2]));
        let squares = (a[3] + b[3]) + squared_magnitude(distance) * (a[0] * share);
        smallvec![count, pivot, a[2] + distance.map_parts(|part| part * share), squares]
    },
    finish: variance,
};

pub static STD: Reducer =
    Reducer { name: "std", finish: |state, scalars| variance(state, scalars).sqrt(), ..VAR };

/// The one scalar is `ddof`.
fn variance(state: &[Value], scalars: &[Value]) -> Value {
    state[3] / (state[0] - scalars[0]).max(0)
}
