//! The fast methods for long kernels, whose results cannot all be trusted.

use cupric_core::blas::Precision;
use cupric_core::build::select;
use cupric_core::{Array, Call, DType, DeviceKind, Function, Index, Input, Layout, Order, Result};

use super::complete::Estimates;
use super::{Sums, padded, stored, strided, windows_of};
use crate::fft::{Options, Transform};
use crate::linalg::matmul;
use crate::reduce::{Over, Reduce};

/// A transform covers about this many times the taps, so that little of it is overlap.
const SPAN: usize = 8;

/// Transforms of anything smaller may have lost digits to underflow.
const TINY: f64 = 1e-280;

/// The error of each sum is a few roundings of the largest sum of magnitudes in its transform. That may be
/// this many times a sum's own, in double or in single precision.
const DOUBLE_SLACK: f64 = 32.0;
const SINGLE_SLACK: f64 = (1_u64 << 27) as f64;

/// Up to this sum of magnitudes, the error is well under a half.
const EXACT_INTEGERS: f64 = (1_u64 << 46) as f64;

/// An element in plane zero, and its magnitude in plane one.
static PLANES: Function = Function {
    name: "convolve",
    cost: 4,
    body: |inputs, _| {
        let &[x, plane] = inputs else { unreachable!() };
        let magnitude = if x.dtype().is_complex() { x.re().hypot(x.im()).cast(x.dtype()) } else { x.abs() };
        select(plane.eq(0), x, magnitude)
    },
};

static VOUCH: Function = Function {
    name: "convolve",
    cost: 4,
    body: |inputs, _| {
        let &[sum, magnitude, largest] = inputs else { unreachable!() };
        select((largest.le(magnitude * DOUBLE_SLACK) & largest.gt(TINY)) | largest.eq(0), sum, f64::NAN)
    },
};

static ENERGY: Function =
    Function { name: "convolve", cost: 2, body: |x, _| x[0].re() * x[0].re() + x[0].im() * x[0].im() };

/// From the energies of a row and of the taps, which bound every sum of magnitudes. Variant one is for integers.
static FLOOR: Function = Function {
    name: "convolve",
    cost: 8,
    body: |energies, signature| {
        let largest = (energies[0] * energies[1]).sqrt();
        match signature.variant {
            0 => largest / SINGLE_SLACK,
            _ => select(largest.lt(EXACT_INTEGERS), largest.like(0), f64::INFINITY),
        }
    },
};

impl Sums {
    /// Rows of the signal times a matrix whose columns are shifted copies of the taps. Its zeros turn an
    /// infinity into NaN for the whole row.
    pub(super) fn by_matrix(&self) -> Result<Estimates> {
        let (dtype, taps) = (self.dtype.arithmetic(), self.taps.size());
        // The CPU's library reads overlapping rows in place, so they can be short and spare it most of the zeros.
        let copies_rows = self.signal.device().kind() != DeviceKind::Cpu;
        let columns = taps.next_multiple_of(32).min(if copies_rows { 512 } else { 64 });
        let width = (columns + taps - 1).next_multiple_of(8);
        let band = stored(padded(&self.taps.astype(dtype)?, columns - 1, columns - 1 + width)?)?;
        let step = band.strides()[0];
        let band = strided(&band.narrow(0, columns - 1, width)?, [width, columns], [step, -step])?;
        let rows = self.windows(self.len.div_ceil(columns), columns, width)?;
        let is_ready = !copies_rows && rows.dtype() == dtype && rows.strides()[1] == dtype.size() as isize;
        let rows = if is_ready { rows } else { dense(&rows, dtype)? };
        let matrix = Precision::FULL.scope(|| matmul(&rows, &dense(&band, dtype)?, None))?;
        Ok(Estimates { matrix: matrix.reshape(&[1, -1])?, skip: 0, floors: None })
    }

    /// Overlap-save in double precision. Narrower results have so many digits to spare that a rough bound on
    /// the error will do.
    pub(super) fn by_fourier(&self) -> Result<Estimates> {
        let skip = self.taps.size() - 1;
        let width = smooth((SPAN * self.taps.size()).min(self.len + skip));
        let dtype = if self.dtype.is_complex() { DType::C128 } else { DType::F64 };
        let step = width - skip;
        let count = self.len.div_ceil(step);
        let rows = windows_of(&padded(&self.signal, self.before, count * step + skip)?, count, step, width)?;
        let kernel = padded(&self.taps.flip(None)?, 0, width)?.reshape(&[1, -1])?;
        if self.dtype.real() == DType::F64 {
            return Ok(Estimates { matrix: vouched(&rows, &kernel, dtype)?, skip, floors: None });
        }
        let (rows, kernel) = (dense(&rows, dtype)?, dense(&kernel, dtype)?);
        let matrix = circular(&rows, &kernel)?;
        let energy = |x: &Array| Call::new(&ENERGY, &[x.into()], DType::F64).record()?.sum(Over::axes(&[1]));
        let floors = Call::new(&FLOOR, &[(&energy(&rows)?).into(), (&energy(&kernel)?).into()], DType::F64)
            .variant((!self.dtype.is_inexact()).into())
            .record()?;
        Ok(Estimates { matrix, skip, floors: Some(floors) })
    }
}

fn dense(array: &Array, dtype: DType) -> Result<Array> {
    array.copy_as(Layout::dense(array.shape(), dtype, Order::C)?, dtype)
}

/// [`circular`], with NaN where a direct sum would be more accurate. The magnitudes, which tell, share the
/// transforms.
fn vouched(rows: &Array, kernel: &Array, dtype: DType) -> Result<Array> {
    let plane = Array::ramp(rows.device(), &[2, 1, 1], 0, &[1, 0, 0])?;
    let planes = |matrix: &Array| {
        dense(&Call::new(&PLANES, &[Input::Array(matrix, dtype), (&plane).into()], dtype).record()?, dtype)
    };
    let both = circular(&planes(rows)?, &planes(kernel)?)?;
    let (sums, magnitudes) = (both.index(&[Index::At(0)])?, both.index(&[Index::At(1)])?.real()?);
    let largest = magnitudes.max(Over::axes(&[1]).keepdims())?;
    Call::new(&VOUCH, &[&sums, &magnitudes, &largest].map(Input::from), dtype).record()
}

/// The circular convolution of each row with the row of `kernel`.
fn circular(rows: &Array, kernel: &Array) -> Result<Array> {
    let (forward, inverse) = match rows.dtype().is_complex() {
        true => (Transform::Fft, Transform::Ifft),
        false => (Transform::Rfft, Transform::Irfft),
    };
    let apply = |how: Transform, array: &Array| {
        how.along(array, rows.shape().last().map(|&len| len as isize), -1, Options::default())
    };
    apply(inverse, &(apply(forward, rows)? * apply(forward, kernel)?)?)
}

/// The least length from `len` that is a power of two times one, three or five. There are few of those, so
/// their plans stay cached.
fn smooth(len: usize) -> usize {
    [1, 3, 5].into_iter().map(|odd| odd * len.div_ceil(odd).next_power_of_two()).fold(usize::MAX, usize::min)
}
