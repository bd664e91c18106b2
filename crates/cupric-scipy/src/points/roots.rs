//! Bisection for the roots of polynomials. It halves the count of the doubles in a bracket, so 64 steps do.

use cupric::DType::{F64, I64};
use cupric::build::{Memory, Value, Var, constant, for_range, kernel, param, return_if, select, when};
use cupric::launching::{new_array, size_argument, thread_number_in_blocks_of};
use cupric::{Argument, Array, Kernel, Result, Template, bail};

use super::{THREADS, doubles, geometry};

/// The last coefficients, which are all of a cubic's, are read only once.
const HELD_TERMS: usize = 4;

/// Each column of `c` is a polynomial, highest power first. The same columns of `edges` and `signs` have ascending
/// points and its signs there. Returns a root between each two that have opposite signs, and otherwise the later.
pub fn bisect(c: &Array, edges: &Array, signs: &Array) -> Result<Array> {
    let (terms, brackets, count) = match (c.shape(), edges.shape()) {
        (&[terms @ 1..=usize::MAX, count], &[points @ 1..=usize::MAX, same])
            if count == same && signs.shape() == edges.shape() =>
        {
            (terms, points - 1, count)
        }
        (c, edges) => bail!(Value, "polynomials of shape {c:?} do not fit brackets of shape {edges:?}"),
    };
    let roots = new_array(c.device(), &[brackets, count], F64)?;
    if roots.size() > 0 {
        let inputs = [doubles(c)?, doubles(edges)?, doubles(signs)?];
        let mut arguments = Vec::from([terms, count, roots.size()].map(size_argument));
        arguments.push(Argument::Write(&roots));
        arguments.extend(inputs.iter().map(Argument::Read));
        // SAFETY: the arguments are in the order of the parameters, are dense, and have these sizes.
        unsafe { c.device().launch(&Bisect, geometry(roots.size().div_ceil(THREADS))?, &arguments)? };
    }
    Ok(roots)
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Bisect;

impl Template for Bisect {
    fn build(&self) -> Kernel {
        kernel("bisect", || {
            let [terms, count, total] = [I64; 3].map(param);
            let [roots, c, edges, signs] = [F64; 4].map(Memory::param);
            let place = thread_number_in_blocks_of(THREADS);
            return_if(place.ge(total));
            // It takes the bits of doubles to integers in the same order, and back.
            let ordered = |bits: Value| bits ^ ((bits >> 63) & i64::MAX);
            let [left, right] =
                [place, place + count].map(|at| Var::new(ordered(edges.load(at).bitcast(I64))));
            let (sign, column) = (signs.load(place), place % count);
            when((sign * signs.load(place + count)).lt(0), || {
                let coefficient = |term: Value| c.load(term.max(0) * count + column);
                let first_held = terms - HELD_TERMS;
                let held = (0..HELD_TERMS).map(|nth| first_held + nth);
                let held = Vec::from_iter(held.map(|term| select(term.ge(0), coefficient(term), 0)));
                for_range(0, constant(I64, 64), 1, |_| {
                    let (low, high) = (left.get(), right.get());
                    let middle = (low & high) + ((low ^ high) >> 1);
                    let (x, value) = (ordered(middle).bitcast(F64), Var::new(constant(F64, 0)));
                    for_range(0, first_held, 1, |term| value.set(value.get() * x + coefficient(term)));
                    let is_before = (held.iter().fold(value.get(), |value, &c| value * x + c) * sign).gt(0);
                    left.set(select(is_before, middle, low));
                    right.set(select(is_before, high, middle));
                });
            });
            roots.store(place, ordered(right.get()).bitcast(F64));
        })
    }
}
