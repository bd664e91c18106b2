//! The CPU's searches, which find what the kernel does in the tree. Lanes in lockstep would each wait for the slowest.

use cupric::{Array, Result};

use super::walk::{Goal, Norm, Walk};
use crate::loops::{self, elements, elements_mut};

/// Roughly the time of one point's search, in additions.
const POINT_WORK: usize = 1 << 12;

/// A `SPACE` is this, or the dimensions of a Euclidean one without periods, for which loops are unrolled.
const ANY_SPACE: usize = 0;

/// Takes the kernel's arguments.
///
/// # Safety
/// The arrays are contiguous and aligned, have the shapes that the sizes give, and the written ones are new.
pub(super) unsafe fn search(
    walk: &Walk,
    read: [&Array; 7],
    written: [&Array; 2],
    sizes: [usize; 6],
    factors: [f64; 2],
) -> Result<()> {
    let search = match (walk.norm, walk.is_periodic, walk.unrolled) {
        (Norm::Two, false, Some(2)) => search_in::<2>,
        (Norm::Two, false, Some(3)) => search_in::<3>,
        _ => search_in::<ANY_SPACE>,
    };
    // SAFETY: the caller's promise.
    unsafe { search(walk, read, written, sizes, factors) }
}

/// # Safety
/// As for [`search`].
unsafe fn search_in<const SPACE: usize>(
    walk: &Walk,
    read: [&Array; 7],
    written: [&Array; 2],
    [count, dims, len, leaves, leaf_size, room]: [usize; 6],
    [power, slack]: [f64; 2],
) -> Result<()> {
    read[0].device().call_library(format_args!("tree_search"), &read, &written, |_, reads, writes| {
        // SAFETY: the caller's promise.
        let ([items, boxes, periods, points, limits], [axes, starts]) = unsafe {
            let floats = std::array::from_fn(|i| elements::<f64>(reads[i], read[i].size()));
            (floats, [5, 6].map(|i| elements::<i64>(reads[i], read[i].size())))
        };
        let periods = walk.is_periodic.then_some(periods);
        let tree =
            Tree::<SPACE> { items, boxes, periods, axes, len, leaves, leaf_size, norm: walk.norm, power };
        // SAFETY: the caller's promise. Callers stay within the size, and each point has places of its own.
        let found = |place: usize| unsafe { &mut elements_mut::<i64>(writes[0] + 8 * place as u64, 1)[0] };
        let put = |place: usize, item: usize, distance: f64| {
            *found(place) = item as i64;
            // SAFETY: likewise.
            unsafe { elements_mut::<f64>(writes[1] + 8 * place as u64, 1)[0] = distance };
        };
        let search = |heap: &mut Vec<(f64, usize)>, row: usize| {
            let point = &points[row * dims..][..dims];
            let limit = limits[if walk.goal == Goal::Simplex { 0 } else { row }];
            match walk.goal {
                Goal::Nearest => {
                    heap.clear();
                    heap.resize(room, (limit, len));
                    tree.walk(
                        point,
                        heap,
                        |heap, gap| gap * slack < heap[0].0,
                        |heap, item, distance| {
                            if distance < heap[0].0 {
                                replace_top(heap, (distance, item));
                            }
                        },
                    );
                    heap.iter()
                        .enumerate()
                        .for_each(|(slot, &(far, item))| put(slot * count + row, item, far));
                }
                Goal::Count => {
                    let admits = |_: &i64, gap| gap * slack <= limit;
                    *found(row) = 0;
                    tree.walk(point, found(row), admits, |total, _, far| *total += i64::from(far <= limit));
                }
                Goal::List => {
                    let end = starts.get(row + 1).map_or(room, |&next| room.min(next as usize));
                    let (mut next, admits) = (starts[row] as usize, |_: &usize, gap| gap * slack <= limit);
                    tree.walk(point, &mut next, admits, |next, item, distance| {
                        if distance <= limit && *next < end {
                            put(*next, item, distance);
                            *next += 1;
                        }
                    });
                }
                Goal::Simplex => {
                    let limit = if point.iter().all(|x| x.is_finite()) { limit } else { f64::NAN };
                    let (mut holder, admits) = (len, |&holder: &usize, gap| gap <= limit && holder == len);
                    tree.descend(point, 1, &mut holder, &admits, &|holder, item| {
                        if tree.is_in_simplex(point, item, slack) {
                            *holder = item;
                        }
                    });
                    *found(row) = starts.get(holder).copied().unwrap_or(-1);
                }
            }
        };
        loops::share(count, POINT_WORK, |rows| {
            let mut heap = Vec::new();
            rows.for_each(|row| search(&mut heap, row));
        });
        Ok(())
    })
}

/// Keeps the farthest item on top.
fn replace_top(heap: &mut [(f64, usize)], new: (f64, usize)) {
    let mut hole = 0;
    while let Some(left) = heap.get(2 * hole + 1) {
        let child = 2 * hole + 1 + usize::from(heap.get(2 * hole + 2).is_some_and(|right| right.0 > left.0));
        if heap[child].0 <= new.0 {
            break;
        }
        (heap[hole], hole) = (heap[child], child);
    }
    heap[hole] = new;
}

struct Tree<'a, const SPACE: usize> {
    items: &'a [f64],
    boxes: &'a [f64],
    periods: Option<&'a [f64]>,
    axes: &'a [i64],
    len: usize,
    leaves: usize,
    leaf_size: usize,
    norm: Norm,
    power: f64,
}

impl<const SPACE: usize> Tree<'_, SPACE> {
    /// `point`, with a length that the compiler knows if it can.
    #[inline(always)]
    fn sized(point: &[f64]) -> &[f64] {
        if SPACE == ANY_SPACE { point } else { &point[..SPACE] }
    }

    /// The norm, before its root is taken, of the shorter of each pair of ways: direct, and less a period.
    #[inline(always)]
    fn measure(&self, ways: impl Iterator<Item = (f64, f64)>) -> f64 {
        let Some(periods) = self.periods.filter(|_| SPACE == ANY_SPACE) else {
            return self.total(ways.map(|way| way.0));
        };
        self.total(ways.zip(periods).map(|((direct, around), period)| direct.min(period + around)))
    }

    #[inline(always)]
    fn total(&self, sides: impl Iterator<Item = f64>) -> f64 {
        match if SPACE == ANY_SPACE { self.norm } else { Norm::Two } {
            Norm::One => sides.fold(0.0, |total, side| total + side),
            Norm::Two => sides.fold(0.0, |total, side| total + side * side),
            Norm::Max => sides.fold(0.0, f64::max),
            Norm::General => sides.fold(0.0, |total, side| total + side.powf(self.power)),
        }
    }

    fn is_in_simplex(&self, point: &[f64], item: usize, tolerance: f64) -> bool {
        let dims = point.len();
        let (transform, origin) = self.items[item * (dims + 1) * dims..].split_at(dims * dims);
        let mut last = 1.0;
        let is_inside = transform.chunks(dims).all(|row| {
            let weight: f64 =
                row.iter().zip(point).zip(origin).map(|((t, x), origin)| t * (x - origin)).sum();
            last -= weight;
            weight >= -tolerance
        });
        is_inside && last >= -tolerance
    }

    /// Descends from the root, and gives `visit` each item's distance too.
    fn walk<S>(
        &self,
        point: &[f64],
        state: &mut S,
        admits: impl Fn(&S, f64) -> bool,
        visit: impl Fn(&mut S, usize, f64),
    ) {
        self.descend(point, 1, state, &admits, &|state, item| {
            let point = Self::sized(point);
            let sides = point
                .iter()
                .zip(&self.items[item * point.len()..][..point.len()])
                .map(|(x, y)| (x - y).abs());
            visit(state, item, self.measure(sides.map(|side| (side, -side))));
        });
    }

    /// Visits the items of each leaf under `node` whose gap is admitted, nearer children first.
    fn descend<S>(
        &self,
        point: &[f64],
        node: usize,
        state: &mut S,
        admits: &impl Fn(&S, f64) -> bool,
        visit: &impl Fn(&mut S, usize),
    ) {
        let point = Self::sized(point);
        let dims = point.len();
        let first =
            ((node << (node.leading_zeros() - self.leaves.leading_zeros())) - self.leaves) * self.leaf_size;
        let (low, high) = self.boxes[2 * node * dims..][..2 * dims].split_at(dims);
        let gap = self.measure(point.iter().zip(low).zip(high).map(|((x, low), high)| {
            let (below, above) = (low - x, x - high);
            (below.max(above).max(0.0), below.min(above))
        }));
        if first >= self.len || !admits(state, gap) {
            return;
        }
        if node >= self.leaves {
            return (first..self.len.min(first + self.leaf_size)).for_each(|item| visit(state, item));
        }
        let axis = (self.axes[node] as usize).min(dims - 1);
        let near = 2 * node + usize::from(point[axis] > self.boxes[(4 * node + 1) * dims + axis]);
        self.descend(point, near, state, admits, visit);
        self.descend(point, near ^ 1, state, admits, visit);
    }
}
