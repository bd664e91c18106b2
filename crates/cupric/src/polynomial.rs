//! The recurrences of polynomials, whose coefficients go from the highest power down.
//!
//! ```
//! use cupric::Array;
//! use cupric::polynomial::{evaluate, from_roots};
//!
//! let p = from_roots(&Array::from_slice(&[1.0, 2.0], &[2])?)?;
//! assert_eq!(p.to_vec::<f64>()?, [1.0, -3.0, 2.0]);
//! assert_eq!(evaluate(&p, &Array::from_slice(&[0.0, 3.0], &[2])?)?.to_vec::<f64>()?, [2.0, 2.0]);
//! # Ok::<(), cupric::Error>(())
//! ```

use cupric_core::build::{self, Memory, Value, barrier, for_range, param, select, when};
use cupric_core::ufunc::promote;
use cupric_core::{
    Argument, Array, Call, DType, Function, Geometry, Index, Input, Kernel, Layout, Order, Result, Scalar,
    Shape, Template, bail,
};

use crate::creation::check_storable;
use crate::launching::{new_vector, size_argument};
use crate::numerical::check_vector;
use crate::reduce::inexact;
use crate::reduce::reducers::widest;

/// Coefficients that one kernel takes.
const BLOCK: usize = 32;

/// The one block that runs a recurrence has this many threads.
const THREADS: u32 = 256;

/// Takes `x`, the value so far, and the next coefficients.
static HORNER: Function = Function {
    name: "polyval",
    cost: 16,
    body: |inputs, _| {
        let x = inputs[0];
        let step = |y: Value, &c: &Value| if x.dtype() == DType::Bool { (y & x) | c } else { y * x + c };
        inputs[2..].iter().fold(inputs[1], step)
    },
};

/// The value at `x` of the polynomials whose coefficients lie along the first axis. Their other axes are
/// broadcast with `x`. Up to degree 31 it is one pending value, and beyond that a launch for each 32 degrees.
pub fn evaluate(coefficients: &Array, x: &Array) -> Result<Array> {
    let Some(&len) = coefficients.shape().first() else {
        bail!(Type, "polyval: the coefficients must be a sequence, not a single number");
    };
    cupric_core::layout::check_work(&[len])?;
    let dtype = promote(coefficients.dtype(), x.dtype());
    let advance = |y: Input, start: usize, end: usize| {
        let block = (start..end).map(|power| coefficients.index(&[Index::At(power as isize)]));
        let block: Vec<Array> = block.collect::<Result<_>>()?;
        let mut inputs = vec![Input::Array(x, dtype), y];
        inputs.extend(block.iter().map(|coefficient| Input::Array(coefficient, dtype)));
        Call::new(&HORNER, &inputs, dtype).record()
    };
    let head = len - len.saturating_sub(1) / BLOCK * BLOCK;
    let mut y = advance(Scalar::int(dtype, 0).into(), 0, head)?;
    for start in (head..len).step_by(BLOCK) {
        // Every block after the first is then the same kernel.
        Array::eval(&[&y])?;
        y = advance((&y).into(), start, start + BLOCK)?;
    }
    Ok(y)
}

/// Takes `x` and an exponent, which has as many bits as the variant. It multiplies in double precision.
static POWER: Function = Function {
    name: "powers",
    cost: 12,
    body: |inputs, signature| {
        let (mut square, exponent) = (inputs[0].cast(widest(inputs[0].dtype())), inputs[1]);
        let mut power = select((exponent & 1).ne(0), square, 1);
        for bit in (1..signature.variant).map(|nth| 1_i64 << nth) {
            square = square * square;
            // A complex product with one would turn infinities into NaN.
            let product = select((exponent & (bit - 1)).eq(0), square, power * square);
            power = select((exponent & bit).ne(0), product, power);
        }
        power
    },
};

/// The powers of `x` from 0 to `degree`, along a new first axis, as a pending value.
pub fn powers(x: &Array, degree: usize) -> Result<Array> {
    let shape: Shape = [degree.saturating_add(1)].into_iter().chain(x.shape().iter().copied()).collect();
    check_storable(x.device(), &shape, x.dtype())?;
    let (inputs, layout) = ([x.into()], Layout::dense(&shape, x.dtype(), Order::C)?);
    let call = Call::new(&POWER, &inputs, x.dtype()).variant(degree.max(1).ilog2() + 1);
    call.record_along(x.device(), layout, 0, [0; 2])
}

/// Each step of these needs the one before, so one block runs them, sharing out the coefficients.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Recurrence {
    Expand(DType),
    Divide(DType),
}

impl Recurrence {
    /// # Safety
    /// The arrays are new, dense, and of the dtype and sizes that the recurrence's function asks for.
    unsafe fn run(self, written: [&Array; 2], read: &Array) -> Result<()> {
        let [first, second] = written.map(Argument::Write);
        let [written_size, read_size] = [written[0].size(), read.size()].map(size_argument);
        let arguments = [first, second, Argument::Read(read), written_size, read_size];
        // SAFETY: the caller's promise, and the order of the parameters below.
        unsafe { read.device().launch(&self, Geometry::linear(1, THREADS), &arguments) }
    }
}

impl Template for Recurrence {
    fn build(&self) -> Kernel {
        let (Recurrence::Expand(dtype) | Recurrence::Divide(dtype)) = *self;
        build::kernel("polynomial", || {
            let (memories, [first_len, read_len]) =
                ([dtype; 3].map(Memory::param), [DType::I64; 2].map(param));
            let thread = build::thread_index(0).cast(DType::I64);
            match self {
                Recurrence::Expand(_) => expand(memories, read_len, thread),
                Recurrence::Divide(_) => long_division(memories, first_len, read_len, thread),
            }
        })
    }
}

/// Multiplies by one factor after another. Both `product` and `next` have room for one more than the roots.
fn expand([product, next, roots]: [Memory; 3], count: Value, thread: Value) {
    for_range(thread, count + 1, THREADS, |j| product.store(j, j.eq(0).cast(product.dtype())));
    barrier();
    for_range(0, count, 1, |k| {
        let root = roots.load(k);
        for_range(thread + 1, k + 2, THREADS, |j| {
            next.store(j, product.load(j) - product.load(j - 1) * root)
        });
        barrier();
        for_range(thread + 1, k + 2, THREADS, |j| product.store(j, next.load(j)));
        barrier();
    });
}

/// `rest` starts as the dividend, which has `steps - 1` more coefficients than the divisor.
fn long_division([quotient, rest, divisor]: [Memory; 3], steps: Value, len: Value, thread: Value) {
    let scale = 1.0 / divisor.load(0);
    for_range(0, steps, 1, |k| {
        let digit = scale * rest.load(k);
        barrier();
        when(thread.eq(0), || quotient.store(k, digit));
        for_range(thread, len, THREADS, |j| rest.store(k + j, rest.load(k + j) - digit * divisor.load(j)));
        barrier();
    });
}

/// The polynomial with a leading coefficient of one that has a vector of `roots`.
pub fn from_roots(roots: &Array) -> Result<Array> {
    check_vector("poly", "the roots", roots)?;
    let roots = roots.astype(inexact(roots.dtype()))?;
    let coefficients = || new_vector(&roots, roots.size() + 1, roots.dtype());
    let (product, next) = (coefficients()?, coefficients()?);
    // SAFETY: all three were just made as `expand` needs them.
    unsafe { Recurrence::Expand(roots.dtype()).run([&product, &next], &roots)? };
    Ok(product)
}

/// The quotient, which is empty if `v` is the longer, and what is left of `u`, which keeps its length.
pub fn divide(u: &Array, v: &Array) -> Result<[Array; 2]> {
    check_vector("polydiv", "u", u)?;
    check_vector("polydiv", "v", v)?;
    let dtype = promote(inexact(u.dtype()), inexact(v.dtype()));
    let (rest, divisor) = (u.astype(dtype)?, v.astype(dtype)?);
    let quotient = new_vector(&rest, (u.size() + 1).saturating_sub(v.size()), rest.dtype())?;
    if quotient.size() > 0 {
        // SAFETY: all three were just made as `long_division` needs them.
        unsafe { Recurrence::Divide(dtype).run([&quotient, &rest], &divisor)? };
    }
    Ok([quotient, rest])
}
