//! Banded systems on the CPU, where bringing one row after another into a triangle takes linear time.

use cupric::launching::packed;
use cupric::{Array, DType, OrderRule, Result, bail};

use crate::loops::{self, elements, elements_mut};

/// Solves a tridiagonal system with a unit diagonal, which must need no pivoting, for each column of `right`. A
/// device that works in parallel gets `None`.
pub fn solve_tridiagonal(below: &Array, above: &Array, right: &Array) -> Result<Option<Array>> {
    if !loops::suit(right.device()) || right.size() == 0 {
        return Ok(None);
    }
    let (len, size) = (below.size(), right.size());
    let are_doubles = [below, above, right].iter().all(|array| array.dtype() == DType::F64);
    if !are_doubles || above.size() != len || right.shape().first() != Some(&len) {
        bail!(Value, "the diagonals {below:?} and {above:?} do not fit the right sides {right:?}");
    }
    let (above, solution) = (above.copy_in(OrderRule::C)?, right.copy_in(OrderRule::C)?);
    right.device().call_host("tridiagonal", &[&packed(below)?], &[&above, &solution], move |from, to| {
        // SAFETY: the arrays are dense with so many elements, and those that are written are new.
        unsafe { eliminate(elements(from[0], len), elements_mut(to[0], len), elements_mut(to[1], size)) }
    })?;
    Ok(Some(solution))
}

/// Thomas's algorithm, which leaves the solution in `rows`.
fn eliminate(below: &[f64], above: &mut [f64], rows: &mut [f64]) {
    let (len, sides) = (below.len(), rows.len() / below.len());
    for row in 1..len {
        let scale = 1.0 / (1.0 - below[row] * above[row - 1]);
        above[row] *= scale;
        for at in row * sides..(row + 1) * sides {
            rows[at] = (rows[at] - below[row] * rows[at - sides]) * scale;
        }
    }
    for row in (0..len - 1).rev() {
        for at in row * sides..(row + 1) * sides {
            rows[at] -= above[row] * rows[at + sides];
        }
    }
}

/// The matrix of `width` rows that comes nearest to solving the real equations, of which the `i`-th has the row
/// `entries[i]` in `columns[i]` and the right sides `right[i]`. A device that works in parallel gets `None`.
pub fn solve_band(columns: &Array, entries: &Array, right: &Array, width: usize) -> Result<Option<Array>> {
    if !loops::suit(right.device()) {
        return Ok(None);
    }
    let (terms, sides) = match (entries.shape(), right.shape()) {
        (&[rows, terms @ 1..=usize::MAX], &[same, sides])
            if rows == same && width <= rows && columns.shape() == entries.shape() =>
        {
            (terms, sides)
        }
        (entries, right) => {
            bail!(Value, "{width} unknowns do not fit entries of {entries:?} and sides of {right:?}")
        }
    };
    let (columns, entries, mut values) =
        (columns.to_vec::<i64>()?, entries.to_vec::<f64>()?, right.to_vec::<f64>()?);
    if columns.iter().any(|&column| column as usize >= width) {
        bail!(Value, "a banded system has a column outside its {width} unknowns");
    }
    let rows = columns.chunks(terms).zip(entries.chunks(terms)).map(|(columns, entries)| {
        columns
            .iter()
            .zip(entries)
            .filter(|term| *term.1 != 0.0)
            .map(|(&column, &entry)| (column as usize, entry))
    });
    let spans = Vec::from_iter(rows.clone().map(|row| {
        row.fold((width, 0), |(first, end), (column, _)| (first.min(column), end.max(column + 1)))
    }));
    let band = spans.iter().map(|&(first, end)| end.saturating_sub(first)).fold(1, usize::max);
    let mut triangle =
        Triangle { band, sides, upper: vec![0.0; width * band], known: vec![0.0; width * sides] };
    let mut window = vec![0.0; band];
    for (i, (row, (first, _))) in rows.zip(spans).enumerate() {
        window.fill(0.0);
        row.for_each(|(column, entry)| window[column - first] += entry);
        triangle.absorb(first, &mut window, &mut values[i * sides..][..sides]);
    }
    Array::from_slice_on(right.device(), &triangle.solve()?, &[width, sides]).map(Some)
}

/// Each row starts at its diagonal, and has its right sides in `known`.
struct Triangle {
    band: usize,
    sides: usize,
    upper: Vec<f64>,
    known: Vec<f64>,
}

impl Triangle {
    /// Rotates away an equation whose entries start in the column `first`.
    fn absorb(&mut self, first: usize, window: &mut [f64], values: &mut [f64]) {
        for (column, upper) in self.upper.chunks_mut(self.band).enumerate().skip(first) {
            let (own, new) = (upper[0], window[0]);
            if new != 0.0 {
                let squared = own * own + new * new;
                let length = if squared.is_normal() { squared.sqrt() } else { own.hypot(new) };
                let (cosine, sine) = (own / length, new / length);
                let known = &mut self.known[column * self.sides..][..self.sides];
                for (kept, rest) in
                    upper.iter_mut().zip(&mut *window).chain(known.iter_mut().zip(&mut *values))
                {
                    (*kept, *rest) = (cosine * *kept + sine * *rest, cosine * *rest - sine * *kept);
                }
                if own == 0.0 {
                    return;
                }
            }
            window.copy_within(1.., 0);
            window[self.band - 1] = 0.0;
            // After a NaN the solution is lost, and the rest of the row would never vanish.
            if new.is_nan() || window.iter().all(|&entry| entry == 0.0) {
                return;
            }
        }
    }

    fn solve(mut self) -> Result<Vec<f64>> {
        for (row, upper) in self.upper.chunks(self.band).enumerate().rev() {
            if upper[0] == 0.0 {
                bail!(LinAlg, "the matrix of the spline's equations is singular");
            }
            let (own, later) = self.known[row * self.sides..].split_at_mut(self.sides);
            for (side, value) in own.iter_mut().enumerate() {
                let terms = upper[1..].iter().zip(later.iter().skip(side).step_by(self.sides));
                *value = terms.fold(*value, |rest, (entry, x)| rest - entry * x) / upper[0];
            }
        }
        Ok(self.known)
    }
}
