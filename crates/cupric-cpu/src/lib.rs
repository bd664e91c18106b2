//! Runs kernels on the CPU, with no compiler.
//!
//! A tile of a domain, or a block of a grid, runs in lockstep: each step of the kernel is one vectorised loop
//! over the lanes, with a mask for those that a branch left out. A value that is the same in every lane, or
//! an index that is linear in the lane's coordinates, is never spread over the lanes at all.

/// Compiles a function once for each width of vector, and calls the widest that the CPU has.
macro_rules! vectorised {
    ($function:item) => {
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512cd+avx512dq+avx512vl+avx2+fma",
            "x86_64+avx2+fma",
        ))]
        $function
    };
}

/// Evaluates `$body` with `$T` as the Rust type of `$dtype`, which must belong to the named family.
macro_rules! with_type {
    // The unsigned type of the same size, for whatever depends on bits alone.
    (bits $T:ident = $dtype:expr, $body:expr) => {
        with_type!([U8: u8, U16: u16, U32: u32, U64: u64] $T = $dtype.unsigned(), $body)
    };
    (integer $T:ident = $dtype:expr, $body:expr) => {
        with_type!(
            [Bool | U8: u8, U16: u16, U32: u32, U64: u64, I8: i8, I16: i16, I32: i32, I64: i64]
            $T = $dtype, $body
        )
    };
    (float $T:ident = $dtype:expr, $body:expr) => {
        with_type!([F32: f32, F64: f64] $T = $dtype, $body)
    };
    (number $T:ident = $dtype:expr, $body:expr) => {
        if $dtype.is_float() { with_type!(float $T = $dtype, $body) } else { with_type!(integer $T = $dtype, $body) }
    };
    ([$($($variant:ident)|+: $type:ty),*] $T:ident = $dtype:expr, $body:expr) => {
        match $dtype {
            $($(cupric_ir::DType::$variant)|+ => {
                type $T = $type;
                $body
            })*
            other => unreachable!("the IR does not define this operation on {other}"),
        }
    };
}

mod affine;
mod domain;
pub mod extremes;
mod grid;
mod machine;
mod mask;
mod ops;
mod plan;
mod prefetch;
mod repeated;
pub mod sort;
mod split;
mod transfer;
mod value;

use std::ops::Range;

pub use cupric_faer::{Matrices, gemm, vdot};
use cupric_ir::{Arg, Geometry, Kernel};
use cupric_workers as workers;
pub use grid::Fault;
pub use prefetch::prefetch;
use smallvec::SmallVec;

/// The most lanes that may take different paths, which is also the most threads in a block.
const LANES: usize = 1024;

/// The most lanes that run in lockstep.
const WIDE_LANES: usize = 4 * LANES;

/// An external function over the lanes from `begin` to `end`. `columns` has the elements of each input and then
/// of each output; a uniform input has only one.
pub type Entry = unsafe extern "C" fn(begin: usize, end: usize, columns: *const *mut u8);

/// A kernel that is ready to run.
pub struct Program(Box<plan::Plan>);

impl Program {
    pub fn compile(kernel: &Kernel) -> Program {
        Program::linked(kernel, &[])
    }

    /// `entries` are the functions of the kernel's library.
    pub fn linked(kernel: &Kernel, entries: &[Entry]) -> Program {
        Program(Box::new(plan::lower(kernel, entries)))
    }

    /// Runs the kernel once for each point of a domain, whose axis 0 varies fastest. No axes make one point.
    ///
    /// `work` estimates the loop iterations of each point, and decides only how threads share them.
    ///
    /// # Safety
    /// Every access must be valid, and no point may touch what another writes, except with atomics.
    ///
    /// # Panics
    /// Unless there is one argument for each parameter.
    pub unsafe fn run_domain(&self, extents: &[usize], work: usize, args: &[Arg]) {
        let bounds: SmallVec<[Range<usize>; 4]> = extents.iter().map(|&extent| 0..extent).collect();
        // SAFETY: the caller's promise is the same.
        unsafe { self.run_box(&bounds, work.max(1), args) }
    }

    /// Like [`Program::run_domain`], for a range of coordinates along each axis. If `work` is zero, this thread
    /// takes the points in order, and they may write the same address: the last one wins.
    ///
    /// # Safety
    /// As for [`Program::run_domain`].
    pub unsafe fn run_box(&self, bounds: &[Range<usize>], work: usize, args: &[Arg]) {
        // SAFETY: the caller's promise is the same.
        unsafe { domain::run(&self.0, bounds, work, args) }
    }

    /// Runs the kernel as a GPU would, but with all the threads of a block in lockstep.
    ///
    /// If `checked`, blocks run in a shuffled order, shared and local memory start as garbage, and these are
    /// faults: an access that is misaligned or out of bounds, a barrier or warp operation that only some
    /// threads reach, and a geometry that a GPU would refuse.
    ///
    /// # Safety
    /// If `checked`, the bounds of every address must be valid to access. Otherwise every access must be.
    pub unsafe fn run_grid(&self, geometry: Geometry, args: &[Arg], checked: bool) -> Result<(), Fault> {
        // SAFETY: the caller's promise is the same.
        unsafe { grid::run(&self.0, geometry, args, checked) }
    }
}
