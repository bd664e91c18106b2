//! SciPy's routines for the GPU and the CPU, on the arrays of [`cupric`].

pub mod banded;
pub mod components;
pub mod krylov;
pub mod linalg;
mod loops;
pub mod ndimage;
pub mod neighbors;
pub mod points;
pub mod signal;
pub mod sparse;
pub mod special;
pub mod spline;
pub mod substitution;
