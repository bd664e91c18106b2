//! The CPU's polyphase filter. The outputs of one phase share their taps, so each tap is a plain loop over them.

use std::ops::{AddAssign, Mul};

use cupric::{Array, DType, Result};
use faer::{c32, c64};
use rayon::prelude::*;

use super::lines::Lines;
use crate::loops::{self, THREAD_WORK, widest};

/// Outputs of one phase that are added up together.
const BLOCK: usize = 512;

/// With fewer outputs of each phase, finding a tap's samples takes longer than adding them up.
const LEAST_RUN: usize = 16;

trait Sample: Copy + Default + Send + Sync + AddAssign + Mul<Output = Self> {}

impl<T: Copy + Default + Send + Sync + AddAssign + Mul<Output = T>> Sample for T {}

/// The arguments of [`upfirdn`](super::polyphase::upfirdn).
#[derive(Clone, Copy)]
pub(super) struct Rates {
    pub up: usize,
    pub down: usize,
    pub shift: usize,
    pub outputs: usize,
}

/// Fills `result`, unless this is no CPU or the lines do not suit. Returns whether it did.
pub(super) fn filter(taps: &Array, lines: &Lines, rates: Rates, result: &Array) -> Result<bool> {
    let [_, len, inner] = lines.shape;
    let run = match result.dtype() {
        _ if !loops::suit(result.device()) || inner > 1 || len == 0 => return Ok(false),
        _ if rates.outputs / rates.up < LEAST_RUN || lines.strides[1] != 1 => return Ok(false),
        DType::F32 => run::<f32>,
        DType::F64 => run::<f64>,
        DType::C64 => run::<c32>,
        DType::C128 => run::<c64>,
        _ => return Ok(false),
    };
    let (sizes, line_step) = ([taps.size(), len, result.size()], lines.array.strides()[0]);
    result.device().call_host("upfirdn", &[taps, &lines.array], &[result], move |reads, writes| {
        // SAFETY: the arrays are aligned and have these sizes, each line is contiguous, and the result is new.
        unsafe { run(rates, sizes, line_step, [reads[0], reads[1], writes[0]]) }
    })?;
    Ok(true)
}

/// # Safety
/// There are so many taps, samples in each line and results, and the lines are `line_step` bytes apart.
unsafe fn run<T: Sample>(rates: Rates, [taps, len, size]: [usize; 3], line_step: isize, addresses: [u64; 3]) {
    // SAFETY: the caller's promise.
    let (taps, results) =
        unsafe { (loops::elements::<T>(addresses[0], taps), loops::elements_mut::<T>(addresses[2], size)) };
    let span = (BLOCK * rates.up).min(rates.outputs);
    let per_thread =
        |outputs: usize| (THREAD_WORK * 16).div_ceil(outputs * taps.len().div_ceil(rates.up).max(1));
    let each_line = results.par_chunks_mut(rates.outputs).with_min_len(per_thread(rates.outputs));
    each_line.enumerate().for_each(|(line, results)| {
        // SAFETY: as above.
        let x = unsafe {
            loops::elements::<T>(addresses[1].wrapping_add_signed((line_step * line as isize) as i64), len)
        };
        results.par_chunks_mut(span).with_min_len(per_thread(span)).enumerate().for_each(
            |(part, results)| {
                add_up(taps, x, rates, part * span, results);
            },
        );
    });
}

widest! {
    /// Writes the outputs from the `first` on. Those that are `up` apart have one phase.
    fn add_up<T: Sample>(taps: &[T], x: &[T], rates: Rates, first: usize, results: &mut [T]) {
        let Rates { up, down, shift, .. } = rates;
        let (mut sums, mut gathered) = ([T::default(); BLOCK], Vec::new());
        for start in 0..up.min(results.len()) {
            let (time, sums) = ((first + start) * down + shift, &mut sums[..(results.len() - start).div_ceil(up)]);
            sums.fill(T::default());
            let phase = taps.iter().skip(time % up).step_by(up);
            // Sum `k` takes the sample `time / up + k * down - age`, if there is one. Taps whose ages are `down`
            // apart thus take the same samples, which are made contiguous unless one tap has them alone.
            for youngest in 0..down.min(phase.len()) {
                let taps = phase.clone().skip(youngest).step_by(down);
                let reach = youngest + (taps.len() - 1) * down;
                let missing = reach.saturating_sub(time / up).div_ceil(down);
                let rest = x.get(time / up + missing * down - reach..).unwrap_or_default();
                if let (1, Some(&tap), 2..) = (taps.len(), taps.clone().next(), down) {
                    let pairs = sums[missing..].iter_mut().zip(rest.chunks(down));
                    pairs.for_each(|(sum, samples)| *sum += samples[0] * tap);
                    continue;
                }
                let samples = if down == 1 {
                    rest
                } else {
                    let count = rest.len().div_ceil(down).min(sums.len() + taps.len() - 1 - missing);
                    gathered.clear();
                    gathered.extend((0..count).map(|nth| rest[nth * down]));
                    &gathered
                };
                for (older, &tap) in (0..taps.len()).rev().zip(taps) {
                    let sums = sums.get_mut(missing.saturating_sub(older)..).unwrap_or_default();
                    let samples = samples.get(older.saturating_sub(missing)..).unwrap_or_default();
                    sums.iter_mut().zip(samples).for_each(|(sum, &sample)| *sum += sample * tap);
                }
            }
            results[start..].iter_mut().step_by(up).zip(sums).for_each(|(result, sum)| *result = *sum);
        }
    }
}
