//! Dense algebra on the CPU.
//!
//! faer's routines are generic and slow to compile, so they are instantiated once, in this small crate.

use std::sync::OnceLock;

use cupric_ir::DType;
use faer::linalg::matmul::{dot, matmul};
use faer::traits::ComplexField;
use faer::{Accum, ColRef, Conj, MatMut, MatRef, Par, c32, c64};

/// A batch of matrices in host memory. Strides count elements, and may have any sign.
#[derive(Clone, Copy, Debug)]
pub struct Matrices {
    pub address: u64,
    pub row_stride: isize,
    pub column_stride: isize,
    pub batch_stride: isize,
}

impl Matrices {
    fn element<T>(self, matrix: usize, row: usize, column: usize) -> *mut T {
        let offset = matrix as isize * self.batch_stride
            + row as isize * self.row_stride
            + column as isize * self.column_stride;
        (self.address as *mut T).wrapping_offset(offset)
    }
}

/// Multiplications that make a task worth handing to another thread.
const TASK_WORK: usize = 1 << 20;

/// The least side of a piece of a product, so that packing its inputs stays cheap beside computing it.
const PIECE_SIDE: usize = 512;

/// A longer sum of products is taken in pieces, which threads can share and which keep its error small.
const DOT_PIECE: usize = 1 << 12;

/// `C = A·B` for each of `batch` products, where `A` is `m × k` and `B` is `k × n`.
///
/// The bits of the result depend on neither timing nor the number of threads.
///
/// # Safety
/// Every element must be aligned and valid to access. Those of `c` must overlap no others.
///
/// # Panics
/// Unless `dtype` is `F32`, `F64`, `C64` or `C128`.
#[expect(clippy::too_many_arguments, reason = "the signature follows BLAS")]
pub unsafe fn gemm(
    dtype: DType,
    batch: usize,
    m: usize,
    n: usize,
    k: usize,
    a: Matrices,
    b: Matrices,
    c: Matrices,
) {
    let multiply = match dtype {
        DType::F32 => multiply::<f32>,
        DType::F64 => multiply::<f64>,
        DType::C64 => multiply::<c32>,
        DType::C128 => multiply::<c64>,
        _ => panic!("gemm does not take {dtype}"),
    };
    if batch == 0 || m == 0 || n == 0 {
        return;
    }
    if batch * m * n == 1 && k > DOT_PIECE {
        let vectors = [(a.address, a.column_stride), (b.address, b.row_stride)];
        // SAFETY: the caller's promise.
        return unsafe { long_dot(dtype, k, vectors, Conj::No, c.address) };
    }
    let (rows, columns) = (piece_side(m, n, k), piece_side(n, m, k));
    let (down, across) = (m.div_ceil(rows), n.div_ceil(columns));
    let run = |task: usize| {
        let (matrix, row, column) =
            (task / (down * across), task / across % down * rows, task % across * columns);
        let piece = Piece { matrix, row, column, m: rows.min(m - row), n: columns.min(n - column), k };
        // SAFETY: the piece lies inside the caller's matrices, and no other task writes its part of `c`.
        unsafe { multiply(piece, a, b, c) }
    };
    let (tasks, grain) =
        (batch * down * across, TASK_WORK.div_ceil(rows * columns * k.max(1) * weight(m.min(n))));
    cupric_workers::share(tasks, tasks / grain, |queue| queue.tasks().for_each(run));
}

/// The relative time of a multiplication in a product with a side of `width`. With a vector, each reads a new element.
fn weight(width: usize) -> usize {
    if width == 1 { 16 } else { 1 }
}

/// How long the pieces are along a side of the result that is `len` long, when the other side is `width`.
fn piece_side(len: usize, width: usize, k: usize) -> usize {
    // A product with a vector streams the matrix once, which goes fastest in long runs.
    let longest = if width == 1 { 8 * PIECE_SIDE } else { PIECE_SIDE };
    let work_per_line = (width * k * weight(width)).max(1);
    let is_worth_halving = len >= width.max(128) && len * work_per_line >= 4 * TASK_WORK;
    let pieces = len.div_ceil(longest.max(TASK_WORK / work_per_line)).max(1 + usize::from(is_worth_halving));
    len.div_ceil(pieces).next_multiple_of(16).min(len)
}

/// An `m × n` part of one result, which one thread computes whole.
#[derive(Clone, Copy)]
struct Piece {
    matrix: usize,
    row: usize,
    column: usize,
    m: usize,
    n: usize,
    k: usize,
}

unsafe fn multiply<T: ComplexField>(piece: Piece, a: Matrices, b: Matrices, c: Matrices) {
    let Piece { matrix, row, column, m, n, k } = piece;
    // SAFETY: `gemm`'s caller vouches for every element.
    let (a, b, c) = unsafe {
        (
            MatRef::<T>::from_raw_parts(a.element(matrix, row, 0), m, k, a.row_stride, a.column_stride),
            MatRef::<T>::from_raw_parts(b.element(matrix, 0, column), k, n, b.row_stride, b.column_stride),
            MatMut::<T>::from_raw_parts_mut(
                c.element(matrix, row, column),
                m,
                n,
                c.row_stride,
                c.column_stride,
            ),
        )
    };
    matmul(c, Accum::Replace, a, b, T::one_impl(), Par::Seq);
}

/// Stores the sum of the products of `len` conjugated elements at `a` and as many at `b`.
///
/// The bits of the result depend on neither timing nor the number of threads.
///
/// # Safety
/// The elements and `out` must be aligned and valid to access.
///
/// # Panics
/// Unless `dtype` is `F32`, `F64`, `C64` or `C128`.
pub unsafe fn vdot(dtype: DType, len: usize, addresses: [u64; 2], out: u64) {
    // SAFETY: the caller's promise.
    unsafe { long_dot(dtype, len, addresses.map(|address| (address, 1)), Conj::Yes, out) }
}

/// Each vector is an address and a stride. `conj` applies to the first.
unsafe fn long_dot(dtype: DType, len: usize, vectors: [(u64, isize); 2], conj: Conj, out: u64) {
    let sum = match dtype {
        DType::F32 => sum_products::<f32>,
        DType::F64 => sum_products::<f64>,
        DType::C64 => sum_products::<c32>,
        DType::C128 => sum_products::<c64>,
        _ => panic!("a dot product does not take {dtype}"),
    };
    // SAFETY: the caller vouches for every element.
    unsafe { sum(len, vectors, conj, out) }
}

unsafe fn sum_products<T: ComplexField + Copy>(len: usize, vectors: [(u64, isize); 2], conj: Conj, out: u64) {
    // SAFETY: the caller vouches for every element.
    let [a, b] = vectors.map(|(at, stride)| unsafe { ColRef::from_raw_parts(at as *const T, len, stride) });
    let sums = vec![OnceLock::new(); len.div_ceil(DOT_PIECE)];
    // Each multiplication reads two new elements, so it takes far longer than in a product of matrices.
    let threads = cupric_workers::threads_for(len.saturating_mul(2 * size_of::<T>()));
    cupric_workers::share(sums.len(), threads, |queue| {
        for piece in queue.tasks() {
            let [a, b] = [a, b].map(|x| x.subrows(piece * DOT_PIECE, DOT_PIECE.min(len - piece * DOT_PIECE)));
            sums[piece].get_or_init(|| dot::inner_prod(a.transpose(), conj, b, Conj::No));
        }
    });
    // SAFETY: likewise.
    unsafe { (out as *mut T).write(pairwise(&sums)) }
}

fn pairwise<T: ComplexField + Copy>(sums: &[OnceLock<T>]) -> T {
    match sums.split_at(sums.len() / 2) {
        ([], rest) => rest.first().and_then(OnceLock::get).copied().unwrap_or_else(T::zero_impl),
        (left, right) => pairwise(left) + pairwise(right),
    }
}
